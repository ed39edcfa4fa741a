#include "logs/input/api_feed.h"

#include "logs/api/functions.h"
#include "logs/input/literal_search.h"
#include "text/quantities.h"
#include "text/words.h"

namespace gpurepro::logs {
namespace {

constexpr size_t longest_api_line = MiB;

// Each phrase starts with a character that is rare in logs, which makes the search fast.
bool may_hold_record(std::string_view text) {
  return contains(text, "! CuDNN (v") || contains(text, "! cuBLAS (v") || contains(text, "Lt][") ||
         contains(text, "Log: type=json") || api_log::may_hold_claimed_line(text);
}

}  // namespace

void ApiFeed::hold(std::string_view part) {
  unfinished_line_ += part.substr(0, longest_api_line - unfinished_line_.size());
}

void ApiFeed::add(std::string_view block) {
  if (!reader_ && may_hold_record(block)) reader_.emplace();
  if (const size_t last = block.rfind('\n'); !reader_ && last != std::string_view::npos) {
    line_ += count_newlines(block);
    unfinished_line_.clear();
    block.remove_prefix(last + 1);
  }
  for (size_t end = block.find('\n'); end != std::string_view::npos; end = block.find('\n')) {
    std::string_view line = block.substr(0, std::min(end, longest_api_line));
    if (!unfinished_line_.empty()) {
      hold(line);
      line = unfinished_line_;
    }
    if (line.ends_with('\r')) line.remove_suffix(1);
    reader_->add_line(line, line_++);
    unfinished_line_.clear();
    block.remove_prefix(end + 1);
  }
  hold(block);
}

std::optional<api_log::ApiLog> ApiFeed::finish() {
  if (!reader_) return std::nullopt;
  if (!unfinished_line_.empty()) reader_->add_line(unfinished_line_, line_);
  api_log::ApiLog log = reader_->finish();
  return log.records > 0 ? std::optional(std::move(log)) : std::nullopt;
}

}  // namespace gpurepro::logs
