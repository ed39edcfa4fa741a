#include "ops/allocate/problem.h"

#include <fmt/ranges.h>

#include "ops/field_list.h"
#include "ops/layer_use.h"
#include "ops/shrinking.h"
#include "ops/validation.h"
#include "text/quantities.h"

namespace gpurepro::inline allocate {
namespace {

class AllocationProblem final : public ProblemOf<Allocation> {
 public:
  using ProblemOf::ProblemOf;

  const Family& family() const override {
    static constexpr Family family{
        .name = "allocate", .noun = "allocation", .uncounted = "the scenario's `allocate` operations"};
    return family;
  }

  void list_fields(FieldList& fields) override {
    fields.byte_count("bytes", bytes);
    fields.optional("shape", shape);
    fields.optional("host", host);
  }

  void complete(const FieldList& fields, DataType type) override {
    if (shape && !fields.find("bytes")->was_given)
      bytes = product({product(*shape), bytes_per_element(type)});
  }

  void inspect(Inspection& check, const Op& /*op*/) const override {
    for (const int64_t size : shape.value_or(Dims{})) {
      check.expect(size > 0, "shape", fmt::format("must be at least 1, not {}", size));
    }
    check.require(bytes >= 0, "bytes", "must not be negative");
    check.expect(bytes > 0, "bytes", "must be at least 1");
  }

  std::string words(DataType type) const override {
    return (shape ? fmt::format("{} [{}] ", name_of(type), fmt::join(*shape, ",")) : "") +
           format_bytes(bytes) + (host ? " on the host" : "");
  }

  // One byte an element, since a framework rounds its request up from the shape.
  std::vector<Tensor> tensors(DataType /*type*/) const override {
    return {{"memory", Tensor::Role::output, DataType::u8, row_major_shape({bytes}), bytes, host}};
  }

  std::vector<Dimension> dimensions() override { return {{"bytes", &bytes}}; }

  std::vector<SimplerProblem> simpler() const override {
    return {changed("no shape", sizes(), [](Allocation& one) { one.shape.reset(); })};
  }

  int64_t* batch_size() override { return nullptr; }

  LayerUse layer_use() const override {
    return {.identity = sizes(), .has_input = false, .has_output = false};
  }

  std::vector<Op> training_passes(const Op& /*op*/, const std::vector<Op>& /*job*/) const override {
    return {};
  }
};

}  // namespace

std::unique_ptr<ProblemBase> make_problem(const Allocation& sizes) {
  return std::make_unique<AllocationProblem>(sizes);
}

std::vector<Problem> blanks() { return {Allocation{}}; }

}  // namespace gpurepro::inline allocate
