// Every row of knowledge/ wins its own example: alone, mangled, and in the middle of a long log.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <re2/re2.h>

#include <algorithm>

#include "diagnosis/compatibility.h"
#include "diagnosis/log/advice.h"
#include "diagnosis/log/suspect_calls.h"
#include "diagnosis/triage.h"
#include "knowledge/cause.h"
#include "logs/course.h"
#include "logs/input/literal_search.h"
#include "logs/pattern.h"
#include "logs/read_log.h"
#include "logs/xids.h"
#include "support/mangling.h"

namespace gpurepro::knowledge {
namespace {

// Says what is amiss in a log's reading, or nothing if the row won it.
using Check = std::function<std::string(const logs::Facts&)>;

struct Row {
  const Provenance& provenance;
  Check check;
};

// The placeholders differ from log to log.
bool has_words_of(Text row, const std::string& text) {
  static const RE2 placeholder(R"(\{\w+\}|[{}])");
  std::string pieces(row);
  RE2::GlobalReplace(&pieces, placeholder, "\n");
  return std::ranges::all_of(split(pieces, '\n'), [&](Text piece) { return contains(text, piece); });
}

std::string check_explanation(const Explanation& row, const logs::Facts& facts) {
  if (row.summary.empty() && row.fix.empty()) return "";
  const Verdict verdict = triage_log(facts, "job.log").verdict;
  std::string report = fmt::format("{}\n{}", verdict.summary, fmt::join(verdict.next_steps, "\n"));
  for (const Suspect& suspect : verdict.suspects) report += "\n" + suspect.test;
  const auto is_there = [&](Text text) { return has_words_of(text, report); };
  const bool won = (row.summary.empty() || verdict.layer == row.layer) && is_there(row.summary) &&
                   std::ranges::all_of(row.fix, is_there) &&
                   std::ranges::all_of(row.suspects, is_there, &SuspectRow::test);
  return won ? "" : fmt::format("the verdict is {}: {}", name_of(verdict.layer), report);
}

std::string check_message(const Message& row, const logs::Facts& facts) {
  if (std::ranges::count(facts.occurrences, &row, &logs::Occurrence::message) == 0) {
    std::string others;
    for (const logs::Occurrence& other : facts.occurrences)
      others += other.message != nullptr ? fmt::format(" {}", other.message->provenance.place) : "";
    return "it is not seen; seen are:" + others;
  }
  const auto failure = logs::trace_course(facts).failure;
  if (row.weight >= Weight::weak && !failure) return "it is seen, but gives no failure";
  if (row.weight == Weight::harmless && failure)
    return "it is harmless, yet this fails: " + failure->where.text;
  return check_explanation(row.explanation, facts);
}

std::string check_advice(const Advice& row, const logs::Facts& facts) {
  const std::string given = advice(row.remedy, facts);
  return given == row.text ? "" : "the advice is: " + given;
}

std::string check_program(const Program& row, const logs::Facts& facts) {
  return facts.setting.programs.contains(&row) ? "" : "no mark is seen";
}

std::string check_owner(const Owner& row, const logs::Facts& facts) {
  const logs::Culprit* culprit = facts.culprit();
  if (culprit == nullptr || culprit->owner == nullptr) return "no owner is found";
  const std::string summary = triage_log(facts, "job.log").verdict.summary;
  return culprit->owner == &row && contains(summary, row.title) ? "" : "the summary is: " + summary;
}

std::string check_opening(const NumberOpening& row, const logs::Facts& facts) {
  const auto failure = logs::trace_course(facts).failure;
  return failure && failure->status.value_or("").starts_with(row.prefix) ? "" : "no such status is read";
}

std::string check_xid(const Xid& row, const logs::Facts& facts) {
  const auto failure = logs::trace_course(facts).failure;
  if (!failure || logs::read_xid(*failure).row != &row) return "its line is not read as this row";
  if ((row.layer == Layer::unknown) == row.suspects.empty()) return "it needs either a layer or suspects";
  const Verdict verdict = triage_log(facts, "job.log").verdict;
  const bool won = verdict.layer == row.layer && contains(verdict.summary, row.meaning) &&
                   verdict.next_steps.front() == row.action.front();
  return won ? "" : "the summary is: " + verdict.summary;
}

std::vector<Row> rows_with_logs() {
  std::vector<Row> rows;
  const auto add = [&](auto table, auto check) {
    for (const auto& row : table)
      rows.push_back({row.provenance, [&row, check](const logs::Facts& facts) { return check(row, facts); }});
  };
  add(messages(), check_message);
  add(causes(),
      [](const Cause& row, const logs::Facts& facts) { return check_explanation(row.explanation, facts); });
  add(advice_rows(), check_advice);
  add(programs(), check_program);
  add(owners(), check_owner);
  add(xids(), check_xid);
  add(number_openings(), check_opening);
  return rows;
}

std::string file_of(const Row& row) {
  return std::string(row.provenance.place.substr(0, row.provenance.place.find(':')));
}

std::set<std::string> knowledge_files() {
  std::set<std::string> files;
  for (const Row& row : rows_with_logs()) files.insert(file_of(row));
  return files;
}

// More than is read of a log's two ends, and of what surrounds a known phrase.
std::string amid_a_long_log(Text example) {
  const auto filler = [](size_t bytes) {
    std::string text;
    while (text.size() < bytes) text += std::string(2000, '-') + "\n";
    return text;
  };
  static const std::string head = filler(280 * KiB);
  static const std::string tail = filler(80 * KiB);
  return fmt::format("{}{}\n{}", head, example, tail);
}

std::string fault_in(const Row& row, std::mt19937& random) {
  const Text counterexample = row.provenance.counterexample;
  std::string example(row.provenance.example);
  // An owner's example may be just the line with its kernel.
  if (example.starts_with("=========     at"))
    example.insert(0, "========= Invalid __global__ read of size 4 bytes\n");
  const auto read = [&](const std::string& text) { return row.check(logs::read_log_text(text)); };
  if (example.empty()) return "it has no example";
  if (const std::string fault = read(example + "\n"); !fault.empty()) return fault;
  if (!counterexample.empty() && read(std::string(counterexample) + "\n").empty())
    return "it wins its counterexample";
  if (const std::string fault = read(amid_a_long_log(example)); !fault.empty())
    return "in a long log, " + fault;
  // Each row takes a few of the manglings, and the seed makes them the same ones every time.
  for (int turn = 0; turn < 4; ++turn) {
    const auto& [name, mangle] =
        gpurepro::testing::manglings().at(random() % gpurepro::testing::manglings().size());
    const std::string text =
        gpurepro::testing::text_of_paste(mangle(gpurepro::testing::as_pasted(example), random));
    if (const std::string fault = read(text); !fault.empty())
      return fmt::format("{}, {}\n{}", name, fault, text);
  }
  return "";
}

class KnowledgeFile : public ::testing::TestWithParam<std::string> {};

TEST_P(KnowledgeFile, EachRowWinsItsExample) {
  for (const Row& row : rows_with_logs()) {
    if (file_of(row) != GetParam()) continue;
    std::seed_seq seed(row.provenance.example.begin(), row.provenance.example.end());
    std::mt19937 random(seed);
    if (const std::string fault = fault_in(row, random); !fault.empty())
      ADD_FAILURE() << "knowledge/" << row.provenance.place << ": " << fault;
  }
}

INSTANTIATE_TEST_SUITE_P(Knowledge, KnowledgeFile, ::testing::ValuesIn(knowledge_files()),
                         [](const auto& file) {
                           std::string name = file.param.substr(0, file.param.find('.'));
                           std::ranges::replace(name, '/', '_');
                           return name;
                         });

void expect_whole(const Explanation& row, Text place) {
  const bool decides = row.layer != Layer::unknown;
  EXPECT_EQ(!row.summary.empty(), decides || !row.suspects.empty())
      << place << ": a summary goes with a layer or suspects";
  EXPECT_TRUE(!decides || (row.suspects.empty() && !row.fix.empty()))
      << place << ": a layer has a fix and no suspects";
}

void expect_searchable(List<Text> phrases, Text place) {
  for (const Text phrase : phrases)
    EXPECT_GE(phrase.size(), logs::LiteralSearch::shortest_phrase)
        << place << ": too short for a long log: " << phrase;
}

void expect_known_programs(List<Text> wanted, Text place) {
  for (const Text name : wanted) {
    EXPECT_TRUE(from_name<Framework>(name) || std::ranges::count(programs(), name, &Program::name) == 1)
        << place << ": no one program is called " << name;
  }
}

TEST(Knowledge, EveryRowIsWellFormed) {
  for (const Message& row : messages()) {
    EXPECT_NO_THROW(logs::Pattern(row.phrase, row.then).compile()) << row.provenance.place;
    expect_searchable({row.landmark.empty() ? &row.phrase : &row.landmark, 1}, row.provenance.place);
    expect_whole(row.explanation, row.provenance.place);
  }
  for (const auto& [when, explanation, provenance] : causes()) {
    expect_whole(explanation, provenance.place);
    expect_searchable(when.seen, provenance.place);
    expect_known_programs(when.program, provenance.place);
    for (const Text range : {when.version, when.capability, when.driver, when.cuda, when.cudnn})
      EXPECT_NO_THROW(in_range({}, range.empty() ? "0" : range)) << provenance.place;
  }
  for (const Program& row : programs()) expect_searchable(row.marks, row.provenance.place);
  for (const Advice& row : advice_rows())
    expect_known_programs({&row.program, row.program.empty() ? 0U : 1U}, row.provenance.place);
}

TEST(Knowledge, EveryRemedyHasAdviceForAnyProgram) {
  for (const Text name : names(Remedy{})) EXPECT_NE(advice(parse_name<Remedy>(name), {}), "") << name;
}

TEST(Knowledge, EveryStatusIsReadByItsName) {
  for (const StatusFamily& family : status_families()) {
    for (const Text name : family.names) {
      const std::string status = std::string(family.prefix).append(name);
      const auto failure = logs::trace_course(logs::read_log_text("CUDA error: " + status + "\n")).failure;
      EXPECT_EQ(failure ? failure->status : std::nullopt, status) << family.provenance.place;
    }
  }
}

TEST(Knowledge, EachCapabilityWinsTheNameOfItsCard) {
  for (const CardSupport& row : card_supports())
    EXPECT_EQ(capability_of_gpu(row.provenance.example), row.capability) << row.provenance.place;
}

TEST(KernelUses, EachFitsItsExampleInACoreDump) {
  for (const KernelUse& row : kernel_uses()) {
    const logs::Facts facts = logs::read_log_text(
        fmt::format("coredump: Detected an exception of type CUDBG_EXCEPTION_WARP_ILLEGAL_ADDRESS "
                    "(14)\ncoredump:   #0\t0x7f0012345670\t{}\n",
                    row.provenance.example));
    ASSERT_NE(facts.culprit(), nullptr) << row.provenance.place;
    EXPECT_EQ(use_of_kernel(*facts.culprit()), &row) << row.provenance.place;
  }
}

}  // namespace
}  // namespace gpurepro::knowledge
