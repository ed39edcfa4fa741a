// What the kinds' export.cpp files share. Each defines `Json export_data(const Op&)`, the data of its
// templates:
//
//   folder         where they are, and the name of the function in export.py.in
//   needs          the optional parts of the shared templates that this operation needs
//   sizes          the variables of export.cpp.in; of type `size_type`, or int
//   keywords       the arguments of the Python function, besides `dtype` and `math`
//   cpp_objection  why there is no C++ for it, if there is none
//   on_host, strided, given_api   it uses no GPU; its tensors have gaps; the cuDNN interface that it asks for
//
// The templates also get `op`, the operation's own JSON, and any other key that the kind adds.
#pragma once

#include "ops/window.h"
#include "scenario/scenario.h"

namespace gpurepro::inline report {

void add_needs(Json& data, std::initializer_list<std::pair<std::string_view, bool>> parts);

// Adds the window's `sizes` and `keywords`, and `window`, which spells its variables for C++.
// `size` and `padding` are as the scenario gives them.
void add_window_data(Json& data, const Window& window, const Dims& size, const Padding& padding);

// A tensor's shape in Python. `spatial` may have a leading axis of 1 that `size` lacks.
Dims python_shape(int64_t first, int64_t second, const Dims& spatial, const Dims& size);

// "eng23{k2=1}" as arguments in C++. Throws BadInput for any other name.
Json exported_engine(const std::string& algorithm);

// In bytes, up to `most`.
uint64_t operand_alignment(const Op& op, uint64_t most);

}  // namespace gpurepro::inline report
