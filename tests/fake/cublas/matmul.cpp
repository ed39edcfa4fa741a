#include "fake/arithmetic/product.h"
#include "fake/cublas/library.h"
#include "fake/model/refusal.h"

namespace gpurepro::fake {
namespace {

// FP4 has two values to a byte.
int64_t bytes_for(const Array& matrix, int64_t values) {
  return matrix.type == Element::e2m1 ? values / 2 : values * element_bytes(matrix.type);
}

// False if the operand's table cannot be read.
bool add_extents(const Matmul::Operand& operand, int64_t batch, std::vector<Extent>& extents) {
  REQUIRE(INVALID_VALUE, operand.data != nullptr || operand.matrix.count() == 0);
  if (operand.is_table) {
    extents.push_back({operand.data, batch * 8});
    if (!find_gpu()->holds(operand.data, batch * 8)) return false;
  }
  for (int64_t item = 0; item < batch; item += operand.is_table || batch == 1 ? 1 : batch - 1) {
    const void* data = item_of(operand, item);
    REQUIRE(NOT_SUPPORTED, reinterpret_cast<intptr_t>(data) % element_bytes(operand.matrix.type) == 0);
    extents.push_back({data, bytes_for(operand.matrix, operand.matrix.span())});
  }
  return true;
}

Array transposed(const Array& matrix) {
  return {matrix.type, {matrix.dims[1], matrix.dims[0]}, {matrix.strides[1], matrix.strides[0]}};
}

// It works on the transposes, whose rows are contiguous.
template <class Real>
void multiply_items(const Matmul& product, double alpha, double beta) {
  const auto& [a, b, c, d, batch, tf32, fusion] = product;
  const int64_t m = d.matrix.dims[0];
  const int64_t n = d.matrix.dims[1];
  const int64_t k = a.matrix.dims[1];
  for (int64_t item = 0; item < batch; ++item) {
    auto right = scaled_factor<Real>(product, true, item_of(a, item));
    auto left = scaled_factor<Real>(product, false, item_of(b, item));
    if (tf32) round_to_tf32(right), round_to_tf32(left);
    std::vector<Real> sums(m * n);
    add_product<Real>(n, m, k, {left.data(), k}, {right.data(), m}, sums.data(), m);
    if (alpha != 1 || beta != 0) {
      const auto old =
          beta != 0 ? gather<Real>(transposed(c.matrix), item_of(c, item)) : std::vector<Real>(m * n);
      for (int64_t i = 0; i < m * n; ++i) sums[i] = static_cast<Real>((alpha * sums[i]) + (beta * old[i]));
    }
    finish_item(product, item, std::move(sums), item_of(d, item));
  }
}

// Checks the operands, and says where faults strike. A table that cannot be read gives the sticky error
// later.
void add_to_work(const Matmul& product, bool reads_c, Work& work) {
  const auto& [a, b, c, d, batch, tf32, fusion] = product;
  add_extents(a, batch, work.operands);
  add_extents(b, batch, work.operands);
  if (reads_c) add_extents(c, batch, work.operands);
  add_fusion_extents(product, work.operands);
  if (!add_extents(d, batch, work.operands)) return;
  work.output = d.matrix.at(item_of(d, d.is_table ? batch - 1 : 0));
  if (!d.is_table) work.output.count += (batch - 1) * d.stride;
  if (d.matrix.type == Element::e2m1) work.output.count /= 2;
}

void multiply(Matmul product, double alpha, double beta) {
  product.fusion = as_planted(product.fusion);
  const bool wide = product.a.matrix.type == Element::f64 || product.a.matrix.type == Element::i8;
  (wide ? multiply_items<double> : multiply_items<float>)(product, alpha,
                                                          beta * product.fusion.c.at(0, 0, 1, 1));
}

}  // namespace

void* item_of(const Matmul::Operand& operand, int64_t item) {
  auto* data = const_cast<void*>(operand.data);
  if (operand.is_table) return static_cast<void**>(data)[item];
  return static_cast<char*>(data) + bytes_for(operand.matrix, item * operand.stride);
}

Call Matmul::call(const char* function, std::string algorithm) const {
  return {.function = function,
          .kind = "gemm",
          .algorithm = std::move(algorithm),
          .sizes = {{"m", d.matrix.dims[1]},
                    {"n", d.matrix.dims[0]},
                    {"k", a.matrix.dims[1]},
                    {"batch", batch},
                    {"element_bytes", element_bytes(a.matrix.type)},
                    {"tf32", tf32 ? 1 : 0}},
          .computes = true};
}

// It has the sizes of its first group.
Call grouped_call(const std::vector<Matmul>& groups, const char* function, std::string algorithm) {
  Call call = groups.front().call(function, std::move(algorithm));
  call.kind = "grouped_gemm";
  call.sizes.emplace_back("groups", std::ssize(groups));
  return call;
}

double Matmul::microseconds() const {
  const double wide_rate = tf32 ? 175e6 : 25e6;  // multiply-adds a microsecond
  const double rate = element_bytes(a.matrix.type) <= 2
                          ? 700e6 / static_cast<double>(element_bytes(a.matrix.type))
                          : wide_rate;
  return 2.65 +
         (static_cast<double>(batch * d.matrix.count()) * static_cast<double>(a.matrix.dims[1]) / rate);
}

void Matmul::run(Work work, const void* alpha, const void* beta, Element scale_type) const {
  REQUIRE(INVALID_VALUE, batch >= 0);
  run_groups({*this}, std::move(work), alpha, beta, scale_type);
}

void run_groups(const std::vector<Matmul>& groups, Work work, const void* alpha, const void* beta,
                Element scale_type) {
  REQUIRE(INVALID_VALUE, alpha != nullptr && beta != nullptr);
  const double scale = kernels::load(alpha, scale_type, 0);
  const double old_scale = kernels::load(beta, scale_type, 0);
  std::vector<Matmul> filled = groups;
  std::erase_if(filled, [](const Matmul& one) { return one.batch == 0 || one.d.matrix.count() == 0; });
  if (filled.empty()) return;
  for (const Matmul& product : filled) add_to_work(product, old_scale != 0, work);
  perform(std::move(work), [=] {
    for (const Matmul& product : filled) multiply(product, scale, old_scale);
  });
}

}  // namespace gpurepro::fake
