#include "report/export/export_data.h"

#include <fmt/format.h>

#include <algorithm>

#include "scenario/tuned_name.h"
#include "text/bad_input.h"
#include "text/json.h"

namespace gpurepro::inline report {
namespace {

// A Window has a leading axis of 1 where the scenario has only one.
Dims own_axes(const Dims& values, const Dims& size) {
  return {values.end() - std::ssize(size), values.end()};
}

// A framework takes the input as the scenario gives it, so uneven padding stays uneven.
Json window_keywords(const Window& window, const Dims& size, const Padding& padding) {
  const Dims grown = own_axes(window.input, size);
  const Dims even = own_axes(window.padding, size);
  std::vector<Dims> sides(size.size());
  for (size_t axis = 0; axis < size.size(); ++axis) {
    sides[axis] = padding.rule == Padding::Rule::given
                      ? Dims{padding.before[axis], padding.after[axis]}
                      : Dims{even[axis], even[axis] + grown[axis] - size[axis]};
  }
  const char* rule = std::ranges::count(sides, Dims{0, 0}) == std::ssize(sides) ? "VALID" : "EXPLICIT";
  return {{"window", own_axes(window.extent, size)},
          {"stride", own_axes(window.stride, size)},
          {"dilation", own_axes(window.dilation, size)},
          {"padding", sides},
          {"rule", padding.rule == Padding::Rule::same ? "SAME" : rule}};
}

}  // namespace

void add_needs(Json& data, std::initializer_list<std::pair<std::string_view, bool>> parts) {
  for (const auto& [part, needed] : parts) {
    if (needed) data["needs"].push_back(part);
  }
}

void add_window_data(Json& data, const Window& window, const Dims& size, const Padding& padding) {
  data["keywords"].update(window_keywords(window, size, padding));
  const size_t axes = window.input.size();
  const auto add = [&](const char* key, const Dims& values, std::string_view prefix,
                       std::string_view letters) {
    // A stride or dilation of 1 is written out, and gets no variable.
    const bool unit =
        (prefix == "stride_" || prefix == "dilation_") && std::ranges::count(values, 1) == std::ssize(values);
    std::vector<std::string> names(axes, "1");
    for (size_t axis = 0; axis < axes; ++axis) {
      if (!unit) {
        names[axis] = fmt::format("{}{}", prefix, letters[axis + 3 - axes]);
        data["sizes"][names[axis]] = values[axis];
      }
      data["window"]["axes"][axis][key] = names[axis];
    }
    data["window"][key] = fmt::format("{}", fmt::join(names, ", "));
  };
  // The letters of cuDNN's documentation.
  add("input", window.input, "", "DHW");
  add("extent", window.extent, "", "TRS");
  add("output", window.output, "", "OPQ");
  add("padding", window.padding, "pad_", "dhw");
  add("stride", window.stride, "stride_", "dhw");
  add("dilation", window.dilation, "dilation_", "dhw");
}

Dims python_shape(int64_t first, int64_t second, const Dims& spatial, const Dims& size) {
  Dims shape = own_axes(spatial, size);
  shape.insert(shape.begin(), {first, second});
  return shape;
}

Json exported_engine(const std::string& algorithm) {
  const auto name = parse_tuned_name("eng", algorithm);
  const auto objection = [&](std::string_view expected) {
    return BadInput(fmt::format("the algorithm {:?} is not an engine, {}", algorithm, expected));
  };
  if (!name) throw objection("such as eng23{k2=1}");
  std::vector<std::string> knobs;
  for (const auto& [key, value] : name->settings) {
    const auto knob = key.starts_with('k') ? parse_integer(key.substr(1)) : std::nullopt;
    if (!knob) throw objection("whose knobs are k0, k1 and so on");
    knobs.push_back(fmt::format("{{{}, {}}}", *knob, value));
  }
  return fmt::format("/*engine=*/{}, /*knobs=*/{{{}}}", name->number, fmt::join(knobs, ", "));
}

uint64_t operand_alignment(const Op& op, uint64_t most) {
  const uint64_t shift = static_cast<uint64_t>(op.misalign * bytes_per_element(op.dtype)) | most;
  return shift & -shift;
}

}  // namespace gpurepro::inline report
