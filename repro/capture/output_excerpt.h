// As much of a job's output as its triage needs, in bounded memory: the beginning, the end, and what
// surrounds the first error of each sort.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpurepro::inline capture {

class OutputExcerpt {
 public:
  OutputExcerpt();

  // Whole lines, with their ends.
  void add(std::string_view lines);

  // A line of ours stands for each stretch that is left out.
  std::string text() const { return kept_ + gap() + recent_; }
  int64_t lines_left_out() const { return lines_left_out_; }

 private:
  std::string gap() const;

  std::vector<std::string_view> awaited_;
  std::string kept_;
  std::string recent_;
  int64_t room_;  // in `kept_`
  int64_t lines_in_gap_ = 0;
  int64_t lines_left_out_ = 0;
};

}  // namespace gpurepro::inline capture
