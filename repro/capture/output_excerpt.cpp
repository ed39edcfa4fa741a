#include "capture/output_excerpt.h"

#include <fmt/format.h>

#include <cstring>

#include "logs/input/literal_search.h"
#include "text/quantities.h"
#include "text/words.h"

namespace gpurepro::inline capture {
namespace {

constexpr int64_t stretch_bytes = 256 * KiB;  // at the beginning, and after an error
constexpr size_t ending_bytes = MiB;          // at the end, and before an error; up to twice as much

}  // namespace

OutputExcerpt::OutputExcerpt()
    : awaited_{"coredump: Detected", "CUDA error",     "CUDA_ERROR_",
               "CUDNN_STATUS_",      "CUBLAS_STATUS_", "Traceback (most"},
      room_(stretch_bytes) {}

std::string OutputExcerpt::gap() const {
  return lines_in_gap_ == 0 ? "" : fmt::format("[gpurepro left out {}]\n", counted(lines_in_gap_, "line"));
}

void OutputExcerpt::add(std::string_view lines) {
  const auto is_here = [&](std::string_view phrase) {
    return memmem(lines.data(), lines.size(), phrase.data(), phrase.size()) != nullptr;
  };
  if (std::erase_if(awaited_, is_here) > 0) {
    kept_ += gap() + recent_;
    recent_.clear();
    lines_in_gap_ = 0;
    room_ = std::ssize(lines) + stretch_bytes;
  }
  if (room_ > 0) {
    kept_ += lines;
    room_ -= std::ssize(lines);
    return;
  }
  recent_ += lines;
  if (recent_.size() <= 2 * ending_bytes) return;
  const size_t cut = recent_.find('\n', recent_.size() - ending_bytes) + 1;
  const int64_t dropped = logs::count_newlines(std::string_view(recent_).substr(0, cut));
  lines_in_gap_ += dropped;
  lines_left_out_ += dropped;
  recent_.erase(0, cut);
}

}  // namespace gpurepro::inline capture
