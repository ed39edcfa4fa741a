#include "ops/validation.h"

#include <fmt/format.h>

#include <limits>

#include "text/quantities.h"
#include "text/words.h"

namespace gpurepro::inline ops {
namespace {

// The libraries take each size as an int.
constexpr int64_t largest_size = std::numeric_limits<int32_t>::max();
constexpr int64_t largest_operand_bytes = int64_t{1} << 56;

std::optional<Invalid> find_flaw(const Op& op, bool strict) {
  Inspection check(strict);
  check.require(op.problem->takes(op.dtype), "dtype",
                fmt::format("{} is not a type for {}", name_of(op.dtype), op.problem->kind()));
  op.problem->inspect(check, op);
  check.require(op.count >= 1, "count", "must be at least 1");
  check.require(op.misalign >= 0 && op.misalign < 256, "misalign", "must be from 0 to 255");
  const int64_t multiprocessors = op.call.multiprocessors.value_or(1);
  check.require(multiprocessors >= 1 && multiprocessors <= 65536, "multiprocessors",
                "must be from 1 to 65,536");
  if (check.flaw()) return check.flaw();
  // An absurd allocation is exactly what some logs show, and the driver refuses it unharmed.
  const bool is_allocation = op.library() == CalledLibrary::none;
  check.require(operand_bytes(op) <= (is_allocation ? int64_t{1} << 62 : largest_operand_bytes),
                is_allocation ? "bytes" : "batch", "the sizes overflow: no memory could hold these tensors");
  return check.flaw();
}

}  // namespace

void Inspection::require(bool holds, std::string_view field, std::string_view cause) {
  if (!holds && !flaw_) flaw_ = Invalid{std::string(field), std::string(cause)};
}

void Inspection::expect(bool holds, std::string_view field, std::string_view cause) {
  require(holds || !strict_, field, cause);
}

void Inspection::size(std::string_view field, int64_t value, int64_t least) {
  require(value <= largest_size && value >= -largest_size, field,
          fmt::format("{} is beyond the limit of {}", value, with_commas(largest_size)));
  expect(value >= least, field, fmt::format("must be at least {}, not {}", least, value));
}

void Inspection::axes(std::string_view field, const Dims& values, size_t count, int64_t least) {
  require(values.size() == count, field,
          fmt::format("has {}, but size has {}", counted(std::ssize(values), "number"), count));
  for (const int64_t value : values) size(field, value, least);
}

void Inspection::spatial(const Dims& values) {
  require(!values.empty() && values.size() <= 3, "size",
          "must have one to three numbers: the spatial sizes only, as in [height, width]");
  axes("size", values, values.size());
}

void Inspection::padding(const Padding& padding, size_t count) {
  if (padding.rule != Padding::Rule::given) return;
  axes("padding", padding.before, count, 0);
  axes("padding", padding.after, count, 0);
}

void Inspection::window(std::string_view field, const Window& window) {
  for (size_t axis = 0; axis < window.input.size(); ++axis) {
    require(window.input[axis] <= largest_size && std::abs(window.padding[axis]) <= largest_size &&
                window.output[axis] <= largest_size,
            "padding", "makes the input too large");
    expect(window.output[axis] > 0, field,
           fmt::format("spans {}, which is larger than the padded input's {}",
                       ((window.extent[axis] - 1) * window.dilation[axis]) + 1,
                       window.input[axis] + (2 * window.padding[axis])));
  }
}

std::optional<Invalid> find_malformed(const Op& op) { return find_flaw(op, false); }

std::optional<Invalid> find_invalid(const Op& op) { return find_flaw(op, true); }

}  // namespace gpurepro::inline ops
