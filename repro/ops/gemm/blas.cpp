#include "ops/gemm/blas.h"

#include "ops/gemm/arguments.h"
#include "ops/gemm/plan.h"
#include "ops/gemm/reference.h"
#include "ops/gemm/support.h"
#include "worker/calls/single_algorithm.h"

namespace gpurepro::inline gemm {
namespace {

// The header overloads each Ex routine for C++. This picks the one that the library exports.
template <class... Arguments>
using Routine = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                               const void*, Arguments..., cublasComputeType_t, cublasGemmAlgo_t);
using PlainEx = Routine<const void*, cudaDataType, int, const void*, cudaDataType, int, const void*, void*,
                        cudaDataType, int>;
using PointerArrayEx = Routine<const void* const*, cudaDataType, int, const void* const*, cudaDataType, int,
                               const void*, void* const*, cudaDataType, int, int>;
using StridedEx = Routine<const void*, cudaDataType, int, long long, const void*, cudaDataType, int,
                          long long, const void*, void*, cudaDataType, int, long long, int>;
static_assert(requires(PlainEx* plain, PointerArrayEx* arrays, StridedEx* strided) {
  plain = cublasGemmEx;
  arrays = cublasGemmBatchedEx;
  strided = cublasGemmStridedBatchedEx;
});

// The classic routines of the three types differ only in their names and their element type.
template <class Value>
struct ClassicRoutines {
  template <class... Arguments>
  using Typed = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                               const Value*, Arguments...);
  using Plain = Typed<const Value*, int, const Value*, int, const Value*, Value*, int>;
  using PointerArray =
      Typed<const Value* const*, int, const Value* const*, int, const Value*, Value* const*, int, int>;
  using Strided = Typed<const Value*, int, long long, const Value*, int, long long, const Value*, Value*, int,
                        long long, int>;

  const char* plain;
  const char* pointer_array;
  const char* strided;
};
static_assert(std::is_same_v<ClassicRoutines<float>::Plain, decltype(cublasSgemm)>);
static_assert(std::is_same_v<ClassicRoutines<double>::PointerArray, decltype(cublasDgemmBatched)>);
static_assert(std::is_same_v<ClassicRoutines<__half>::Strided, decltype(cublasHgemmStridedBatched)>);

constexpr ClassicRoutines<float> single_routines{"cublasSgemm_v2", "cublasSgemmBatched",
                                                 "cublasSgemmStridedBatched"};
constexpr ClassicRoutines<double> double_routines{"cublasDgemm_v2", "cublasDgemmBatched",
                                                  "cublasDgemmStridedBatched"};
constexpr ClassicRoutines<__half> half_routines{"cublasHgemm", "cublasHgemmBatched",
                                                "cublasHgemmStridedBatched"};

// The arrays on the host that describe a group, in which every product is a group of one.
struct GroupArrays {
  std::vector<cublasOperation_t> first_operations;
  std::vector<cublasOperation_t> second_operations;
  std::vector<int> m, n, k, first_leading, second_leading, result_leading, ones;
  std::vector<std::byte> alphas, betas;
};

class BlasGemm : public SingleAlgorithmCall {
 public:
  BlasGemm(Op op, const Handles& handles) : op_(std::move(op)), handles_(handles) {}

  MaybeFailure describe() override {
    RETURN_IF_FAILED(find_lack(op_, handles_));
    compute_type_ = cublas_compute_type(op_);
    math_mode_ = cublas_math_mode(op_.dtype, op_.math());
    if (op_.problem.is<GroupedGemm>()) describe_groups();
    // cuBLAS cannot see addresses that are on the GPU, so its manual makes their alignment the caller's duty.
    const bool assumes_alignment = op_.blas_api() == BlasApi::ex || op_.math() != Math::fma;
    if (takes_arrays() && assumes_alignment && op_.misalign * bytes_per_element(op_.dtype) % 16 != 0 &&
        !op_.as_logged) {
      return failure_here(Outcome::skipped,
                          "cuBLAS needs the addresses in these pointer arrays aligned to 16 bytes; "
                          "set as_logged = true to send them misaligned all the same");
    }
    return {};
  }

  std::string needs_gpu_for() const override {
    return "of a matrix product, all but its types: cuBLAS has no descriptors to build";
  }

  void call_without_handle() override { multiply(placeholder_addresses(op_)); }

  Fallible<Reference> reference(Values values, uint64_t seed) override {
    return gemm_reference(op_.problem, op_.dtype, values, seed);
  }

 private:
  Algorithm only_algorithm() const override {
    const bool sums_in_f16 = op_.dtype == DataType::f16 && op_.blas_api() == BlasApi::classic;
    const bool reduced = sums_in_f16 || cublas_may_round_inputs(op_.dtype, op_.math());
    return default_of(reduced ? NumericalClass::reduced : NumericalClass::direct);
  }

  std::unique_ptr<Plan> make_plan(Algorithm algorithm) override {
    return std::make_unique<GemmPlan>(std::move(algorithm), op_, handles_, [this](const GemmAddresses& at) {
      // The math mode is the handle's, which other operations share.
      const MaybeFailure failure = CUBLAS_CALL(cublasSetMathMode, handles_.cublas(), math_mode_);
      return failure ? failure : multiply(at);
    });
  }

  bool takes_arrays() const { return takes_pointer_arrays(op_); }

  void describe_groups() {
    const auto add_scalar = [&](std::vector<std::byte>& all, const Scalar& one) {
      std::copy_n(one.address<std::byte>(), bytes_per_element(scalar_type_), std::back_inserter(all));
    };
    for (const ColumnMajorGemm& group : column_major_groups(op_)) {
      groups_.first_operations.push_back(group.first.operation);
      groups_.second_operations.push_back(group.second.operation);
      groups_.m.push_back(group.m);
      groups_.n.push_back(group.n);
      groups_.k.push_back(group.k);
      groups_.first_leading.push_back(group.first.leading);
      groups_.second_leading.push_back(group.second.leading);
      groups_.result_leading.push_back(group.result.leading);
      groups_.ones.push_back(1);
      add_scalar(groups_.alphas, alpha_);
      add_scalar(groups_.betas, beta_);
    }
  }

  // Every routine starts with the same arguments.
  template <class Function>
  MaybeFailure call(const char* name, auto... rest) const {
    return cublas_library().call<Function>(name, handles_.cublas(), sizes_.first.operation,
                                           sizes_.second.operation, sizes_.m, sizes_.n, sizes_.k, rest...);
  }

  MaybeFailure multiply(const GemmAddresses& at) const {
    if (op_.problem.is<GroupedGemm>()) return multiply_groups(at);
    if (op_.blas_api() == BlasApi::ex) return multiply_ex(at);
    if (op_.dtype == DataType::f16) return multiply_classic(half_routines, at);
    if (op_.dtype == DataType::f64) return multiply_classic(double_routines, at);
    return multiply_classic(single_routines, at);
  }

  template <class Value>
  MaybeFailure multiply_classic(const ClassicRoutines<Value>& routines, const GemmAddresses& at) const {
    using Types = ClassicRoutines<Value>;
    const auto& [m, n, k, batch, a, b, addend, c] = sizes_;
    const auto* alpha = alpha_.address<Value>();
    const auto* beta = beta_.address<Value>();
    if (takes_arrays()) {
      return call<typename Types::PointerArray>(routines.pointer_array, alpha, static_cast<Value**>(at.b),
                                                a.leading, static_cast<Value**>(at.a), b.leading, beta,
                                                static_cast<Value**>(at.result), c.leading, batch);
    }
    auto* first = static_cast<Value*>(at.b);
    auto* second = static_cast<Value*>(at.a);
    auto* result = static_cast<Value*>(at.result);
    if (batch == 1) {
      return call<typename Types::Plain>(routines.plain, alpha, first, a.leading, second, b.leading, beta,
                                         result, c.leading);
    }
    return call<typename Types::Strided>(routines.strided, alpha, first, a.leading, a.batch_stride, second,
                                         b.leading, b.batch_stride, beta, result, c.leading, c.batch_stride,
                                         batch);
  }

  MaybeFailure multiply_ex(const GemmAddresses& at) const {
    const auto& [m, n, k, batch, a, b, addend, c] = sizes_;
    const void* alpha = alpha_.address();
    const void* beta = beta_.address();
    // With f32, this choice would itself allow conversion to f16, which is not what tf32 means.
    const bool tensor_op = op_.math() == Math::tensor_op && op_.dtype != DataType::f64;
    const cublasGemmAlgo_t choice = tensor_op ? CUBLAS_GEMM_DEFAULT_TENSOR_OP : CUBLAS_GEMM_DEFAULT;
    if (takes_arrays()) {
      return call<PointerArrayEx>("cublasGemmBatchedEx", alpha, static_cast<void**>(at.b), a.type, a.leading,
                                  static_cast<void**>(at.a), b.type, b.leading, beta,
                                  static_cast<void**>(at.result), c.type, c.leading, batch, compute_type_,
                                  choice);
    }
    if (batch == 1) {
      return call<PlainEx>("cublasGemmEx", alpha, at.b, a.type, a.leading, at.a, b.type, b.leading, beta,
                           at.result, c.type, c.leading, compute_type_, choice);
    }
    return call<StridedEx>("cublasGemmStridedBatchedEx", alpha, at.b, a.type, a.leading, a.batch_stride, at.a,
                           b.type, b.leading, b.batch_stride, beta, at.result, c.type, c.leading,
                           c.batch_stride, batch, compute_type_, choice);
  }

  template <class Function>
  MaybeFailure call_for_groups(const char* name, auto... rest) const {
    return cublas_library().call<Function>(name, handles_.cublas(), groups_.first_operations.data(),
                                           groups_.second_operations.data(), groups_.m.data(),
                                           groups_.n.data(), groups_.k.data(), rest...);
  }

  template <class Value, class Function>
  MaybeFailure multiply_classic_groups(const char* name, const GemmAddresses& at) const {
    return call_for_groups<Function>(
        name, reinterpret_cast<const Value*>(groups_.alphas.data()), static_cast<Value**>(at.b),
        groups_.first_leading.data(), static_cast<Value**>(at.a), groups_.second_leading.data(),
        reinterpret_cast<const Value*>(groups_.betas.data()), static_cast<Value**>(at.result),
        groups_.result_leading.data(), sizes_.batch, groups_.ones.data());
  }

  MaybeFailure multiply_groups(const GemmAddresses& at) const {
    if (op_.blas_api() == BlasApi::ex) {
      return call_for_groups<decltype(cublasGemmGroupedBatchedEx)>(
          "cublasGemmGroupedBatchedEx", groups_.alphas.data(), static_cast<void**>(at.b), sizes_.first.type,
          groups_.first_leading.data(), static_cast<void**>(at.a), sizes_.second.type,
          groups_.second_leading.data(), groups_.betas.data(), static_cast<void**>(at.result),
          sizes_.result.type, groups_.result_leading.data(), sizes_.batch, groups_.ones.data(),
          compute_type_);
    }
    if (op_.dtype == DataType::f64)
      return multiply_classic_groups<double, decltype(cublasDgemmGroupedBatched)>("cublasDgemmGroupedBatched",
                                                                                  at);
    return multiply_classic_groups<float, decltype(cublasSgemmGroupedBatched)>("cublasSgemmGroupedBatched",
                                                                               at);
  }

  Op op_;
  const Handles& handles_;
  Gemm gemm_ = as_batch(op_.problem);
  ColumnMajorGemm sizes_ = column_major(gemm_, op_.dtype);
  DataType scalar_type_ = op_.blas_api() == BlasApi::classic ? op_.dtype : scalar_type(op_);
  Scalar alpha_{gemm_.alpha, scalar_type_};
  Scalar beta_{gemm_.beta, scalar_type_};
  GroupArrays groups_;
  cublasComputeType_t compute_type_ = CUBLAS_COMPUTE_32F;
  cublasMath_t math_mode_ = CUBLAS_DEFAULT_MATH;
};

}  // namespace

std::unique_ptr<LibraryCall> make_blas_gemm(const Op& op, const Handles& handles) {
  return std::make_unique<BlasGemm>(op, handles);
}

}  // namespace gpurepro::inline gemm
