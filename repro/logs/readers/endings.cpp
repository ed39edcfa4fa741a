#include "logs/readers/endings.h"

#include <re2/re2.h>

#include <algorithm>

#include "logs/first_and_last.h"
#include "logs/input/progress.h"
#include "logs/readers/tone.h"
#include "text/words.h"

namespace gpurepro::logs {
namespace {

constexpr const char* server_shutdown = "Finished server process";  // Uvicorn's

struct EndingWording {
  Pattern pattern;
  EndingKind kind;
  bool is_whole_line = false;
};

// As the programs' sources and public reports show them. Of those that match on one line, the first wins.
const std::vector<EndingWording>& ending_wordings() {
  using enum EndingKind;
  constexpr std::string_view from_outside = "(?:2|9|15)(?:[^0-9]|$)";  // SIGINT, SIGKILL, SIGTERM
  constexpr std::string_view killed_status = "1(?:30|37|43)";          // the same, as a shell numbers them
  constexpr std::string_view well = "finished|complete|done|ended";
  static const std::vector<EndingWording> wordings = {
      // torchrun, torch.multiprocessing, DeepSpeed, Open MPI and Slurm.
      {{"failed (exitcode: -", from_outside}, stopped},
      {"failed (exitcode: -", crash},
      {"failed (exitcode:", exit_status},
      {"gpurepro: the job was interrupted", stopped},
      {"will restart worker group", exit_status},
      {"death signal, shutting down workers", stopped},
      {{"terminated with signal", "SIG(?:KILL|TERM|INT)"}, stopped},
      {{"terminated with signal", "SIG"}, crash},
      {{"exits with return code = -", from_outside}, stopped},
      {"exits with return code = -", crash},
      {{"exits with return code =", "[1-9]"}, exit_status},
      {{"exited on signal", from_outside}, stopped},
      {{"exited on signal", R"(\d)"}, crash},
      {{"Exited with exit code", "[1-9]"}, exit_status},
      {{"CANCELLED AT", R"(\d{4}-)"}, stopped},
      {{"srun: error:", R"([\w.\[\],-]+: tasks? [\d,-]+: (?:Killed|Terminated|Out Of Memory))"}, stopped},
      // PyCharm, Docker Compose, systemd, Jupyter and trtexec.
      {{"finished with exit code", killed_status}, stopped},
      {{"finished with exit code", "-?[1-9]"}, exit_status},
      {{"exited with code", killed_status}, stopped},
      {{"exited with code", "[1-9]"}, exit_status},
      {"Main process exited, code=dumped", crash},
      {"appears to have died. It will restart", exit_status},
      {"&&&& FAILED", exit_status},
      // Shells, Python and the C++ runtime.
      {"Segmentation fault", crash},
      {"(core dumped)", crash},
      {"Fatal Python error:", crash},
      {"terminate called after throwing", crash},
      {"terminate called without an active", crash},
      {"Bus error", crash, true},
      {"Aborted", crash, true},
      {"Killed", stopped, true},
      {"Terminated", stopped, true},
      {"KeyboardInterrupt", stopped, true},
      // Transformers, Lightning, and the words that scripts use.
      {{"train_runtime", R"([:=]\d)"}, finished},
      {"Trainer.fit stopped:", finished},
      {{"Training ", well}, finished},
      {{"Training is", well}, finished},
      {{"Training has", well}, finished},
      {{"Inference", well}, finished},
      {"Finished training", finished},
      {server_shutdown, finished},
      {"Job finished", finished},
      {"Job complete", finished},
      {"completed successfully", finished},
      {"finished successfully", finished},
      {{"exited with code", "0(?:[^x]|$)"}, finished},
      {{"exit code", ":?0(?:[^x]|$)"}, finished},
      {"Done", finished, true},
      {"Done.", finished, true},
      {"Done!", finished, true},
      {"All done.", finished, true},
  };
  return wordings;
}

Hit from_line_start(Hit hit) {
  hit.begin = hit.passage->line_start(hit.begin);
  return hit;
}

Ending ending_at(const Hit& hit, EndingKind kind) {
  const auto time = timestamp_in(hit.passage->line_at(hit.begin).raw);
  return {.kind = kind, .where = hit.cite(), .first_line = hit.line(), .moment = {time, time}};
}

bool is_ending(const EndingWording& wording, const Hit& hit) {
  const size_t start = hit.passage->line_start(hit.begin);
  const size_t end = hit.passage->line_end(hit.begin);
  if (wording.is_whole_line) return hit.begin == start && hit.end == end;
  if (is_models_text(hit)) return false;
  if (wording.kind != EndingKind::finished) return true;
  // Not a line of source code, the end of one stage, or a line that trouble follows.
  static const RE2 doubt(
      R"(print\(|logger\.|epoch\d|error|fail|not|until|when|after|before|load|init|checkpoint|build|install|compil)",
      RE2::Latin1);
  static const RE2 trouble("error|fail|fatal|abort", RE2::Latin1);
  // A server also shuts down in good order when its engine has died.
  if (wording.pattern.phrase() == server_shutdown && RE2::PartialMatch(hit.text_before(800), trouble))
    return false;
  constexpr size_t longest_line = 400;
  const std::string_view line = hit.passage->squeezed().substr(start, end - start);
  return hit.end <= end + 1 && line.size() < longest_line &&
         !RE2::PartialMatch(hit.text_after(2000), trouble) &&
         (!RE2::PartialMatch(line, doubt) || contains(line, "donotforget") || contains(line, "trainer.fit"));
}

// ComfyUI prints the traceback of a custom node that it cannot import, and starts without the node.
int64_t line_that_catches(const Hit& exception) {
  static const Pattern words("module for custom nodes:");
  static const Pattern traceback("Traceback (most recent");
  constexpr size_t longest_message = 2000;
  const auto caught = exception.next(words, longest_message);
  return caught && !exception.next(traceback, caught->begin - exception.end) ? caught->line() : 0;
}

bool is_raised_in_gpu_code(const Hit& exception) {
  static const RE2 file(R"(-packages/[\w/]*(?:cuda|cudnn|cpp_extension|triton|flash_attn)[\w/]*$)",
                        RE2::Latin1);
  const std::string_view frames = exception.text_before(600);
  const size_t innermost = frames.rfind(".py,line");
  return innermost != std::string_view::npos && RE2::PartialMatch(frames.substr(0, innermost), file);
}

void read_recovery(const Hit& hit, Facts& facts) {
  constexpr size_t most_recoveries = 4096;
  if (facts.work.size() == most_recoveries) facts.work.erase(facts.work.begin() + (most_recoveries / 2));
  facts.work.push_back({hit.line(), hit.passage->line_at(hit.begin).writer, one_step});
}

void read_error_level(const Hit& hit, Facts& facts) {
  facts.last_error_line = std::max(facts.last_error_line, hit.line());
}

}  // namespace

std::vector<Reader> course_readers() {
  std::vector<Reader> readers = {
      // A job that says how it goes on is at work.
      {"failed, trying batch size", read_recovery},       // Lightning
      {"attempting to recover from OOM", read_recovery},  // fairseq
      {"retrying without", read_recovery},                // llama.cpp
      {"Application startup complete", read_recovery},    // Uvicorn
      {"[E]", read_error_level, Search::near_others},
      {"[ERROR]", read_error_level, Search::near_others},
      {"Error:", read_error_level, Search::near_others},
      landmark("Traceback (most recent"),
      landmark(".py\", line"),  // the exception follows the last frame, however deep the stack
      landmark("cannot open shared object"),
      landmark("RuntimeError"),
      landmark("KeyError:"),
      landmark("HTTP/1.1\" 200"),
  };
  // The prefilter knows the lines that are too short for its search.
  for (const EndingWording& wording : ending_wordings())
    readers.push_back({wording.pattern, nullptr, Search::to_the_last});
  return readers;
}

void EndingCollector::keep(Ending ending) {
  constexpr size_t most_wordings = 64;
  constexpr size_t kept_at_each_end = 4;
  std::string wording =
      without_digits(ending.where.text.substr(0, std::min<size_t>(ending.where.text.find(':'), 48)));
  if (kept_.size() >= most_wordings && !kept_.contains(wording)) wording.clear();
  keep_first_and_last(kept_[wording], std::move(ending), kept_at_each_end);
}

void EndingCollector::open_traceback(const Hit& hit) {
  // What a destructor, an exit handler, a thread or the logging module raises does not end the process.
  static const RE2 aside("exceptionignored|exceptioninthread|---loggingerror---", RE2::Latin1);
  constexpr size_t most_open = 1024;
  const size_t start = hit.passage->line_start(hit.begin);
  const size_t line_before = start == 0 ? 0 : hit.passage->line_start(start - 1);
  const std::string_view before = hit.text_before(std::min<size_t>(hit.begin - line_before, 400));
  OpenTraceback opened{ending_at(hit, EndingKind::exception), RE2::PartialMatch(before, aside)};
  // Nor does one that glog prints as a warning, as when Dynamo gives up on a frame.
  static const RE2 warning(R"(\bW\d{4} \d\d:\d\d:)", RE2::Latin1);
  opened.ends_nothing |= RE2::PartialMatch(hit.passage->line_at(hit.begin).raw, warning);
  opened.ending.is_chained = before.ends_with("anotherexceptionoccurred:") ||
                             before.ends_with("thefollowingexception:") || before.ends_with("original");
  // PyTorch's sys.excepthook adds this prefix.
  opened.ending.is_uncaught = contains(hit.passage->line_at(hit.begin).raw, "[rank");

  const auto earlier = open_.size() < most_open ? open_.find(opened.ending.where.writer) : open_.begin();
  if (earlier != open_.end()) {
    if (!earlier->second.ends_nothing) keep(std::move(earlier->second.ending));
    open_.erase(earlier);
  }
  const std::string writer = opened.ending.where.writer;
  open_[writer] = std::move(opened);
}

void EndingCollector::read_exception(const Hit& hit) {
  static const RE2 python_class(R"([\w.]*(?:Error|Exception)(?: \(see above for traceback\))?(:)?)",
                                RE2::Latin1);
  // A launcher's own exception says only that a child failed.
  static const RE2 from_launcher("ChildFailed|CalledProcess|ProcessExited|SignalException", RE2::Latin1);
  constexpr size_t longest_class = 100;
  const Hit line = from_line_start(hit);
  if (hit.begin - line.begin > longest_class) return;
  const std::string opening = hit.passage->written(line.begin, hit.end);
  std::string colon;
  if (!RE2::FullMatch(opening, python_class, &colon) || is_in_a_prompts_lines(hit)) return;
  const auto traceback = open_.find(hit.passage->line_at(hit.begin).writer);
  if (colon.empty() && (traceback == open_.end() || hit.end != hit.passage->line_end(hit.begin))) return;

  const bool is_launchers = RE2::PartialMatch(opening, from_launcher);
  Ending ending = ending_at(line, !is_launchers                 ? EndingKind::exception
                                  : contains(opening, "Signal") ? EndingKind::stopped
                                                                : EndingKind::exit_status);
  if (traceback != open_.end()) {
    const OpenTraceback opened = std::move(open_.extract(traceback).mapped());
    if (opened.ends_nothing) return;
    ending.first_line = opened.ending.first_line;
    ending.is_chained = opened.ending.is_chained;
    ending.is_uncaught = opened.ending.is_uncaught;
    ending.caught_line = line_that_catches(hit);
    ending.is_in_gpu_code = is_raised_in_gpu_code(hit);
  }
  // torch.multiprocessing prints the child's own traceback after this.
  if (!contains(opening, "ProcessRaised")) keep(std::move(ending));
}

void EndingCollector::read(const Passage& passage) {
  static const Pattern traceback("Traceback (most recent");
  static const std::vector<Pattern> exceptions = {{"Error", R"((?:\(see above for traceback\))?:?)"},
                                                  {"Exception", ":?"}};
  struct Found {
    Hit hit;
    const EndingWording* wording = nullptr;
    bool is_traceback = false;
  };
  std::vector<Found> all;
  for (const EndingWording& wording : ending_wordings()) {
    for (Hit& hit : wording.pattern.find_all(passage)) {
      if (is_ending(wording, hit)) all.push_back({std::move(hit), &wording});
    }
  }
  for (Hit& hit : traceback.find_all(passage)) {
    if (!is_models_text(hit)) all.push_back({std::move(hit), nullptr, true});
  }
  for (const Pattern& exception : exceptions) {
    for (Hit& hit : exception.find_all(passage)) all.push_back({std::move(hit)});
  }
  std::ranges::stable_sort(all, {}, [](const Found& found) { return found.hit.line(); });

  int64_t worded_line = 0;
  for (const auto& [hit, wording, is_traceback] : all) {
    if (is_traceback) {
      open_traceback(hit);
    } else if (hit.line() == worded_line) {
      continue;
    } else if (wording == nullptr) {
      read_exception(hit);
    } else {
      // KeyboardInterrupt and a launcher's word of a signal close a traceback.
      if (wording->kind == EndingKind::stopped) open_.erase(passage.line_at(hit.begin).writer);
      worded_line = hit.line();
      keep(ending_at(hit, wording->kind));
    }
  }
}

void EndingCollector::finish(Facts& facts) {
  for (auto& [writer, opened] : open_) {
    if (!opened.ends_nothing) keep(std::move(opened.ending));
  }
  for (auto& [wording, endings] : kept_) std::ranges::move(endings, std::back_inserter(facts.endings));
  std::ranges::stable_sort(facts.endings, {}, [](const Ending& ending) { return ending.where.line; });
  for (auto link = facts.endings.rbegin(); link != facts.endings.rend(); ++link) {
    if (link->is_chained && link->caught_line > 0 && std::next(link) != facts.endings.rend())
      std::next(link)->caught_line = link->caught_line;
  }
}

}  // namespace gpurepro::logs
