// Whose code a kernel or a frame of a native backtrace is.
#pragma once

#include "knowledge/layer.h"
#include "knowledge/row.h"

namespace gpurepro::knowledge {

struct Owner {
  Text title;
  Layer layer;
  List<Text> kernels = {};  // parts of their names, once demangled
  List<Text> frames = {};   // parts of the names of its files and functions on the host
  Text test = {};           // what shows whether it is at fault, or steps around it
  Inline<Provenance> provenance;
};

List<Owner> owners();  // [[owner]]

// Which calls launch a kernel of cuDNN's. The first row that fits counts.
struct KernelUse {
  List<Text> parts;  // of its name
  List<Text> kinds;  // a scenario's `kind`, the most likely first
  Inline<Provenance> provenance;
};

List<KernelUse> kernel_uses();  // [[kernel]]

}  // namespace gpurepro::knowledge
