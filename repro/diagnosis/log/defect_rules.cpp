// The known defects that fit a log's failure.
#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/defects/defect_words.h"
#include "diagnosis/defects/matcher.h"
#include "diagnosis/log/job_versions.h"
#include "diagnosis/log/rule.h"

namespace gpurepro::inline diagnosis {
namespace {

using knowledge::Computation;
using knowledge::Symptom;

std::optional<ReleaseSpan> span_stated(const std::optional<logs::Cited<std::string>>& stated) {
  return stated ? span_of(stated->value) : std::nullopt;
}

// PyTorch and JAX bring their own CUDA, whichever toolkit the user says that the machine has.
std::optional<ReleaseSpan> toolkit_of_job(const logs::Facts& facts) {
  const bool brings_its_own = facts.framework() == Framework::pytorch || facts.framework() == Framework::jax;
  const auto typed = brings_its_own ? std::nullopt : span_stated(facts.setting.typed_cuda);
  const auto stated = span_stated(facts.setting.cuda);
  if (typed && (!stated || (stated->least <= typed->least && typed->most <= stated->most))) return typed;
  const auto known = cuda_of_job(facts);
  if (!known) return std::nullopt;
  return ReleaseSpan{known->least, span_of(fmt::format("{}.{}", known->most.major, known->most.minor))->most};
}

Platform platform_of_job(const logs::Facts& facts) {
  const logs::Setting& setting = facts.setting;
  Platform platform{.cudnn = span_stated(setting.cudnn),
                    .cublas = span_stated(setting.cublas),
                    .cuda = toolkit_of_job(facts),
                    .driver = span_stated(setting.driver),
                    .gpu = setting.gpu ? setting.gpu->value : ""};
  if (facts.framework() == Framework::pytorch) platform.pytorch = span_of(facts.version().value_or(""));
  if (const auto capability = capability_of_job(setting)) platform.capability = capability->least;
  return platform.relate_cublas_and_cuda();
}

// With no operation in the log, only the library that answered narrows the call.
SeenCall call_without_op(const LogCase& log) {
  using enum Computation;
  if (log.facts.unreplayable_call && log.failure.kind != FailureKind::device_fault) return {.kinds = {gemm}};
  if (log.status_has("CUBLAS")) return {.kinds = {gemm, grouped_gemm}};
  if (log.facts.find(logs::Sign::attention) != nullptr)
    return {.kinds = {attention_forward, attention_backward}};
  if (!log.status_has("CUDNN")) return {};
  return {.kinds = {conv_forward, conv_backward_data, conv_backward_filter, batch_norm, pooling, rnn,
                    attention_forward, attention_backward, graph}};
}

// Several, if the log does not say which pass failed.
std::vector<SeenCall> calls_that_failed(const LogCase& log) {
  std::vector<SeenCall> calls;
  for (size_t index = 0; index < log.scenario.ops.size(); ++index) {
    const Op op = log.scenario.resolved_op(index);
    if (op.role != Role::failed) continue;
    SeenCall& call = calls.emplace_back(replayed_call(op, op.named_algorithm()));
    call.is_replay = false;
    const auto logged = std::ranges::find(log.facts.ops, op.problem,
                                          [](const logs::LoggedOp& one) { return one.op.problem; });
    if (logged == log.facts.ops.end()) continue;
    call.assumed = logged->assumed;
    if (!logged->has_sizes) call.op.reset();
    // FP8 is guessed only for a call that takes narrow types alone.
    if (!logged->has_sizes || (std::ranges::count(call.assumed, "dtype") > 0 && !is_fp8(op.dtype)))
      call.dtype.reset();
  }
  if (calls.empty()) calls.push_back(call_without_op(log));
  // TensorFlow prints a descriptor that cuDNN refused, and its reader notes the number of elements.
  constexpr int64_t one_message = 8;  // lines, if it is wrapped
  const auto& refused = log.facts.refused_descriptor;
  calls.front().refused_huge_descriptor =
      refused && refused->value >= int64_t{1} << 31 &&
      std::abs(refused->where.line - log.failure.where.line) <= one_message;
  return calls;
}

bool divided_by_zero(const LogCase& log) {
  return std::ranges::any_of(
      std::array{"Floating point exception", "Floating-point exception", "SIGFPE", "trap divide error"},
      [&](const char* words) { return log.says(words); });
}

std::vector<Symptom> symptoms_in(const LogCase& log) {
  const logs::Sign sign = log.failure.sign;
  switch (log.failure.kind) {
    case FailureKind::launch: return {Symptom::call_failed};
    case FailureKind::no_algorithm: return {Symptom::no_algorithm};
    case FailureKind::handle: return {Symptom::no_handle};
    case FailureKind::wrong_result:
      return {sign == logs::Sign::overrun ? Symptom::bad_access : Symptom::wrong_result};
    case FailureKind::crash:
      return divided_by_zero(log) ? std::vector{Symptom::division_by_zero} : std::vector<Symptom>();
    case FailureKind::device_fault:
      if (sign == logs::Sign::watchdog) return {Symptom::hang};
      if (sign == logs::Sign::bad_access || sign == logs::Sign::overrun) return {Symptom::bad_access};
      return {};
    default: return {};
  }
}

SeenFailure failure_in(const LogCase& log) {
  SeenFailure failure{.symptoms = symptoms_in(log),
                      .status = log.failure.status,
                      .message = fmt::format("{} {} {}", log.failure.where.text, log.failure.wording,
                                             log.failure.status.value_or("")),
                      .names = log.failure.where.text};
  if (const auto* call = log.facts.named_call()) failure.names += " " + call->value;
  // These attention kernels do without cuDNN.
  if (const logs::Occurrence* attention = log.facts.find(logs::Sign::attention);
      attention != nullptr && !log.says("cudnn") && !log.says("cublas") &&
      (says(*attention, "flash_att") || says(*attention, "efficient_attention")))
    failure.owner = "another attention kernel";
  if (const logs::Culprit* culprit = log.facts.culprit()) {
    failure.names += fmt::format(" {} {}", culprit->name, culprit->where.text);
    // Python's own frames say nothing of the library that they called.
    if (culprit->is_kernel || !contains(culprit->where.text, "File \""))
      failure.owner = culprit->owner != nullptr ? culprit->owner->title : "";
    if (culprit->is_kernel && log.failure.kind == FailureKind::launch)
      failure.symptoms.push_back(Symptom::bad_access);
  }
  return failure;
}

struct FittingDefect {
  const knowledge::Defect* row;
  DefectMatch match;
  KnownDefect known;

  // Enough to come before the usual advice.
  bool leads() const {
    return known.fit == DefectFit::likely || row->rare || match.marked ||
           std::min(match.exposure(), match.operation) == Truth::holds;
  }
};

// The strongest first.
std::vector<FittingDefect> fitting_defects(const LogCase& log) {
  std::vector<FittingDefect> found;
  const SeenFailure failure = failure_in(log);
  if (failure.symptoms.empty()) return found;
  const Platform platform = platform_of_job(log.facts);
  for (const SeenCall& call : calls_that_failed(log)) {
    for (const knowledge::Defect& defect : knowledge::defects()) {
      const DefectMatch match = match_defect(defect, platform, call, failure);
      if (const auto fit = fit_to_failure(defect, match, false))
        found.push_back({&defect, match, describe(defect, platform, fit)});
    }
  }
  std::ranges::stable_sort(found, std::greater(),
                           [](const FittingDefect& one) { return std::pair(one.known.fit, one.leads()); });
  return found;
}

void cite_platform(const FittingDefect& defect, const logs::Facts& facts, Verdict& verdict) {
  const knowledge::Affected& affects = defect.row->affects;
  const logs::Setting& setting = facts.setting;
  if (const auto capability = capability_of_job(setting); capability && !affects.capability.empty())
    cite_once(verdict, capability->evidence);
  if (setting.cudnn && !affects.cudnn.empty())
    cite_once(verdict, read_from(setting.cudnn->where, "the log names cuDNN " + setting.cudnn->value));
  const bool is_of_cublas = defect.row->component == knowledge::Component::cublas;
  if (is_of_cublas && setting.cublas)
    cite_once(verdict, read_from(setting.cublas->where, "the log names cuBLAS " + setting.cublas->value));
  if (defect.match.release != Truth::holds) {
    verdict.assumptions.push_back(
        fmt::format("The job uses {}. The log names no other release.", defect.known.affects));
  } else if (const auto cuda = cuda_of_job(facts); is_of_cublas && !setting.cublas) {
    if (cuda) cite_once(verdict, cuda->evidence);
    verdict.assumptions.emplace_back("The job's cuBLAS is the one that came with its CUDA.");
  }
}

// A row for the log's message may name the same release already.
bool leads_with_its_fix(const Verdict& verdict, const KnownDefect& defect) {
  std::string first = verdict.next_steps.empty() ? "" : verdict.next_steps.front();
  if (!verdict.suspects.empty()) first = verdict.suspects.front().test;
  return std::ranges::any_of(defect.fixed_in,
                             [&](const std::string& release) { return contains(first, release); });
}

void add_as_suspect(const FittingDefect& defect, Verdict& verdict) {
  const Layer layer = layer_of(defect.row->component);
  if (defect.known.fit == DefectFit::exposed) {
    if (std::ranges::count(verdict.suspects, layer, &Suspect::layer) == 0)
      verdict.suspects.push_back(
          {layer, "See whether the job does what one of the known defects below needs."});
    return;
  }
  const std::vector<std::string> steps = defect.known.steps();
  const Suspect suspect{layer, fmt::format("It may be the known defect {}.{}", defect.known.id,
                                           steps.empty() ? "" : " " + steps.front())};
  verdict.suspects.insert(defect.leads() ? verdict.suspects.begin() : verdict.suspects.end(), suspect);
}

}  // namespace

std::optional<Verdict> blame_defect(const LogCase& log) {
  const std::vector<FittingDefect> found = fitting_defects(log);
  if (found.empty() || found.front().known.fit != DefectFit::likely) return std::nullopt;
  const FittingDefect& defect = found.front();
  const bool is_limit = numberings_of(*defect.row).front().ranges.empty();
  Verdict verdict =
      likely(layer_of(defect.row->component),
             fmt::format("This fits a known {}. {}", is_limit ? "limit" : "defect", defect.known.summary),
             defect.known.steps());
  cite_platform(defect, log.facts, verdict);
  if (const logs::Culprit* culprit = log.facts.culprit()) cite_once(verdict, quoted(culprit->where));
  return verdict;
}

void mention_defects(const LogCase& log, Verdict& verdict) {
  const bool decided = verdict.layer != Layer::unknown;
  for (const FittingDefect& defect : fitting_defects(log)) {
    if (decided &&
        (verdict.layer != layer_of(defect.row->component) || defect.known.fit == DefectFit::exposed))
      continue;
    const bool is_news = verdict.defects.empty() && !leads_with_its_fix(verdict, defect.known);
    if (is_news && !decided) add_as_suspect(defect, verdict);
    if (is_news && decided && defect.leads()) lead_with(defect.known.steps(), verdict);
    add_defect(verdict.defects, defect.known);
  }
}

}  // namespace gpurepro::inline diagnosis
