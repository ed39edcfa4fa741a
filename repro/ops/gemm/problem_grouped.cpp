#include <fmt/format.h>

#include <algorithm>

#include "ops/field_list.h"
#include "ops/gemm/problem_parts.h"
#include "ops/layer_use.h"
#include "ops/shrinking.h"
#include "ops/validation.h"
#include "text/quantities.h"

namespace gpurepro::inline gemm {
namespace {

constexpr int64_t most_groups = 4096;

// As many of a list of sizes as the groups use.
std::span<const int64_t> used_sizes(const Dims& sizes, int64_t groups) {
  return std::span(sizes).first(std::clamp<int64_t>(groups, 0, std::ssize(sizes)));
}

int64_t largest_of(const Dims& sizes, int64_t groups) {
  return used_sizes(sizes, groups).empty() ? 0 : std::ranges::max(used_sizes(sizes, groups));
}

// "64", or "0..128"
std::string range_words(const Dims& sizes, int64_t groups) {
  const int64_t most = largest_of(sizes, groups);
  const int64_t least = used_sizes(sizes, groups).empty() ? 0 : std::ranges::min(used_sizes(sizes, groups));
  return least == most ? std::to_string(most) : fmt::format("{}..{}", least, most);
}

class GroupedGemmProblem final : public ProblemOf<GroupedGemm> {
 public:
  using ProblemOf::ProblemOf;

  const Family& family() const override { return gemm_family; }
  std::string_view kind() const override { return "grouped_gemm"; }

  void list_fields(FieldList& fields) override {
    fields.usual("groups", groups);
    fields.required("m", m);
    fields.required("n", n);
    fields.required("k", k);
    fields.usual("transpose_a", each.transpose_a);
    fields.usual("transpose_b", each.transpose_b);
    fields.optional("alpha", each.alpha, 1);
    fields.optional("beta", each.beta);
    fields.optional("b_type", each.b_type);
    fields.optional("out_type", each.out_type);
    fields.optional("a_scaling", each.a_scaling);
  }

  void complete(const FieldList& fields, DataType type) override {
    if (!fields.find("groups")->was_given) groups = std::max({std::ssize(m), std::ssize(n), std::ssize(k)});
    if (!each.a_scaling && is_fp8(type)) each.a_scaling = Gemm::Scaling::tensor;
  }

  bool takes(DataType type) const override { return is_wide_float(type) || is_fp8(type); }

  void inspect(Inspection& check, const Op& op) const override {
    check.require(groups >= 1 && groups <= most_groups, "groups", "must be from 1 to 4,096");
    for (const auto& [field, list] : {std::pair("m", &m), {"n", &n}, {"k", &k}}) {
      check.require(!list->empty(), field, "must have at least one size");
      for (const int64_t size : *list) {
        check.size(field, size, 0);
        check.require(size >= 0, field, "must not be negative");
      }
    }
    if (check.flaw()) return;
    check.require(any_group([](auto sizes) { return sizes[0] > 0 && sizes[1] > 0; }), "m",
                  "leaves every group empty");
    check.require(scaling_of_a(each) <= Gemm::Scaling::tensor, "a_scaling", "is none or tensor for a group");
    check.require(is_wide_float(types_of(each, op.dtype).out), "out_type", "has 16 bits or more for a group");
    check.require(op.blas_api() != BlasApi::classic || !is_half(op.dtype), "dtype",
                  "cuBLAS has no classic routine for groups of it; use blas_api = \"ex\"");
    if (op.blas_api() == BlasApi::lt) inspect_alignment(check, op.dtype);
    check.expect(op.misalign % 16 == 0, "misalign", "must be a multiple of 16 for a group");
    inspect_gemm(check, as_batch(sizes()), op);
  }

  std::string words(DataType type) const override {
    return fmt::format("{0} {1} of [{2},{3}]{5} x [{3},{4}]{6}{7}", name_of(type), groups,
                       range_words(m, groups), range_words(k, groups), range_words(n, groups),
                       each.transpose_a ? "t" : "", each.transpose_b ? "t" : "", option_words(each));
  }

  std::vector<Tensor> tensors(DataType type) const override { return tensors_of(as_batch(sizes()), type); }

  double flops() const override {
    double total = 0;
    any_group([&](auto sizes) {
      total += 2 * static_cast<double>(product({sizes[0], sizes[1], sizes[2]}));
      return false;
    });
    return total;
  }

  std::vector<Feature> features(DataType /*type*/) const override {
    return {{"empty_sum", any_group([](auto sizes) { return sizes[2] == 0; })}, {"size_arrays", true}};
  }

  // In steps that keep the rows of any type aligned.
  std::vector<Dimension> dimensions() override {
    std::vector<Dimension> all{{"groups", &groups}};
    add_axes(all, "m", m);
    add_axes(all, "n", n);
    add_axes(all, "k", k);
    for (Dimension& size : std::span(all).subspan(1)) size.least = *size.value % 16 == 0 ? 16 : 1;
    return all;
  }

  std::vector<SimplerProblem> simpler() const override {
    const auto with = [&](const char* description, void (*change)(GroupedGemm&)) {
      return changed(description, sizes(), change);
    };
    return {
        with("one m", [](GroupedGemm& all) { all.m = {largest_of(all.m, all.groups)}; }),
        with("one n", [](GroupedGemm& all) { all.n = {largest_of(all.n, all.groups)}; }),
        with("one k", [](GroupedGemm& all) { all.k = {largest_of(all.k, all.groups)}; }),
        with("alpha = 1", [](GroupedGemm& all) { all.each.alpha = 1; }),
        with("beta = 0", [](GroupedGemm& all) { all.each.beta = 0; }),
        with("the usual types", [](GroupedGemm& all) { all.each.b_type = all.each.out_type = std::nullopt; }),
        with("transpose_a = false", [](GroupedGemm& all) { all.each.transpose_a = false; }),
        with("transpose_b = false", [](GroupedGemm& all) { all.each.transpose_b = false; })};
  }

  // How a job's batch is dealt out to the groups is not known.
  int64_t* batch_size() override { return nullptr; }

  LayerUse layer_use() const override {
    const auto [a, b, c] = shapes_of(as_batch(sizes()));
    return {.identity = sizes(),
            .input = {a.span(groups)},
            .output = {c.span(groups)},
            .weights = b.span(groups)};
  }

  std::vector<Op> training_passes(const Op& /*op*/, const std::vector<Op>& /*job*/) const override {
    return {};
  }

 private:
  bool any_group(const std::function<bool(std::array<int64_t, 3>)>& holds) const {
    if (m.empty() || n.empty() || k.empty()) return false;
    for (int64_t group = 0; group < std::min(groups, most_groups); ++group) {
      if (holds(sizes_of(group))) return true;
    }
    return false;
  }

  // cuBLASLt gets the sizes on the GPU, so it cannot refuse those that its kernels would fault on.
  void inspect_alignment(Inspection& check, DataType type) const {
    const auto rows_of = [&](const char* field, const Dims& list, DataType stored) {
      const int64_t step = 16 / bytes_per_element(stored);
      check.expect(std::ranges::all_of(list, [&](int64_t size) { return size % step == 0; }), field,
                   fmt::format("must be multiples of {} for cuBLASLt", step));
    };
    rows_of(each.transpose_a ? "m" : "k", each.transpose_a ? m : k, type);
    rows_of(each.transpose_b ? "k" : "n", each.transpose_b ? k : n, type);
    rows_of("n", n, types_of(each, type).out);
  }
};

}  // namespace

// Every group has the leading dimensions of the largest, and starts on a multiple of 16 bytes.
Gemm as_batch(const Problem& problem) {
  if (problem.is<Gemm>()) return problem.as<Gemm>();
  const auto& grouped = problem.as<GroupedGemm>();
  Gemm gemm = grouped.each;
  gemm.batch = grouped.groups;
  gemm.m = largest_of(grouped.m, gemm.batch);
  gemm.n = largest_of(grouped.n, gemm.batch);
  gemm.k = largest_of(grouped.k, gemm.batch);
  if (gemm.k == 0) gemm.k = 16;
  const auto [a, b, c] = shapes_of(gemm);
  gemm.stride_a = round_up(a.batch_stride(), 16);
  gemm.stride_b = round_up(b.batch_stride(), 16);
  gemm.stride_c = round_up(c.batch_stride(), 16);
  return gemm;
}

std::unique_ptr<ProblemBase> make_problem(const GroupedGemm& sizes) {
  return std::make_unique<GroupedGemmProblem>(sizes);
}

}  // namespace gpurepro::inline gemm
