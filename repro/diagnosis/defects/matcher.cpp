#include "diagnosis/defects/matcher.h"

#include <algorithm>
#include <span>

#include "logs/passage.h"
#include "scenario/tuned_name.h"

namespace gpurepro::inline diagnosis {
namespace {

using knowledge::Component;
using knowledge::Computation;
using knowledge::Defect;
using knowledge::List;
using knowledge::Text;

// Holds if there are no items, since the row then sets no condition.
template <class Item>
Truth any_item(List<Item> items, auto test) {
  Truth best = items.empty() ? Truth::holds : Truth::contradicted;
  for (const Item& item : items) best = std::max(best, test(item));
  return best;
}

Truth all_or_none(int64_t fitting, int64_t count) {
  return count > 0 && (fitting == 0 || fitting == count) ? truth_of(fitting > 0) : Truth::not_known;
}

// The answer can change only at a bound, so the span's ends and the bounds within it tell all.
Truth lies_in_ranges(const std::optional<ReleaseSpan>& span, List<Text> ranges) {
  if (ranges.empty()) return Truth::holds;
  if (!span) return Truth::not_known;
  std::vector<Version> samples = {span->least, span->most};
  for (const Text range : ranges) {
    for (const Text bound : split(range, ',')) {
      const auto at = parse_version(bound.substr(bound.find_first_not_of("<>= ")));
      if (span->least < at && at < span->most) samples.push_back(*at);
    }
  }
  const auto is_inside = [&](Version sample) {
    return std::ranges::any_of(ranges, [&](Text range) { return in_range(sample, range); });
  };
  return all_or_none(std::ranges::count_if(samples, is_inside), std::ssize(samples));
}

// "H20" is in "NVIDIA H20-3e", and not in "NVIDIA H200".
bool names_model(std::string gpu, Text model) {
  std::ranges::replace(gpu, '-', ' ');
  return std::ranges::any_of(split(gpu, ' '), [&](Text word) { return equal_ignoring_case(word, model); });
}

Truth card_fits(const knowledge::Affected& affects, const Platform& platform) {
  const auto& capability = platform.capability;
  const auto is_named = [&](Text model) {
    return names_model(platform.gpu, model) ? Truth::holds : Truth::not_known;
  };
  return std::min(
      lies_in_ranges(capability ? std::optional(ReleaseSpan{*capability, *capability}) : std::nullopt,
                     affects.capability),
      any_item(affects.seen_on, is_named));
}

Truth sizes_fit(const knowledge::Trigger& when, const SeenCall& call) {
  const auto fits = [&](Text condition, std::string_view key) {
    if (condition.empty()) return Truth::holds;
    const bool is_known = call.op && std::ranges::count(call.assumed, key) == 0;
    const auto size = is_known ? size_named(call.op->problem, key) : std::nullopt;
    if (!size) return Truth::not_known;
    const bool is_bound = condition.starts_with('>');
    const int64_t number = parse_integer(condition.substr(is_bound ? 1 : 0)).value();
    return truth_of(is_bound ? *size > number : *size == number);
  };
  return std::min({fits(when.m, "m"), fits(when.n, "n"), fits(when.k, "k"), fits(when.batch, "batch")});
}

// A call through an older interface does not show which engine or cuBLASLt algorithm served it.
Truth algorithm_fits(Text wanted, const SeenCall& call) {
  if (!call.algorithm) return Truth::not_known;
  for (const char* prefix : {"eng", "algo"}) {
    const auto sought = parse_tuned_name(prefix, wanted);
    const auto used = parse_tuned_name(prefix, *call.algorithm);
    if (!sought) continue;
    if (!used) return Truth::not_known;
    const auto is_used = [&](const TunedName::Setting& one) {
      return std::ranges::count(used->settings, one) > 0;
    };
    return truth_of(sought->number == used->number && std::ranges::all_of(sought->settings, is_used));
  }
  const auto used = call.op ? legacy_algorithm_number(call.op->problem, *call.algorithm) : std::nullopt;
  return used ? truth_of(used == legacy_algorithm_number(call.op->problem, wanted)) : Truth::not_known;
}

void match_call(const knowledge::Trigger& when, const SeenCall& call, DefectMatch& match) {
  const auto is_wanted = [&](Computation kind) { return std::ranges::count(when.kind, kind) > 0; };
  const auto has_dtype = [&](knowledge::Element dtype) {
    return call.dtype ? truth_of(call.dtype == dtype) : Truth::not_known;
  };
  match.told = std::min(
      {when.kind.empty() ? Truth::holds
                         : all_or_none(std::ranges::count_if(call.kinds, is_wanted), std::ssize(call.kinds)),
       any_item(when.dtype, has_dtype), sizes_fit(when, call),
       any_item(when.algorithm, [&](Text name) { return algorithm_fits(name, call); })});
  match.operation = Truth::holds;
  for (const Text trait : when.holds) {
    Truth& part = trait == "untold" ? match.operation : match.told;
    part = std::min(part, has_trait(call, trait));
  }
  // With no condition on the call, nothing about it speaks for the defect.
  if (when.kind.empty() && match.operation != Truth::holds)
    match.told = std::min(match.told, Truth::not_known);
  match.operation = std::min(match.operation, match.told);
}

void match_failure(const Defect& defect, const SeenFailure& failure, DefectMatch& match) {
  if (failure.symptoms.empty()) return;
  const auto has_words = [](const std::string& text, Text words) {
    return contains(logs::squeeze(text), logs::squeeze(words));
  };
  const auto shows = [&](knowledge::Symptom one) {
    return truth_of(std::ranges::count(failure.symptoms, one) > 0);
  };
  match.symptom = any_item(defect.symptom, shows);
  if (match.symptom == Truth::contradicted) return;
  const auto has_status = [&](Text part) {
    return failure.status ? truth_of(contains(*failure.status, part)) : Truth::not_known;
  };
  const auto is_said = [&](Text words) {
    return truth_of(!failure.message || has_words(*failure.message, words));
  };
  match.symptom = std::min(any_item(defect.status, has_status), any_item(defect.says, is_said));

  match.marked = std::ranges::any_of(defect.marks, [&](Text mark) { return has_words(failure.names, mark); });
  if (match.marked && match.operation != Truth::contradicted) {
    match.told = match.operation = Truth::holds;
  } else if (failure.owner &&
             (defect.component == Component::cudnn || defect.component == Component::cublas) &&
             !has_words(*failure.owner, name_of(defect.component))) {
    match.told = match.operation = Truth::contradicted;
  }
}

}  // namespace

SeenCall replayed_call(const Op& op, std::optional<std::string> algorithm) {
  using enum knowledge::Element;
  return {.kinds = {parse_name<Computation>(op.problem->kind())},
          .dtype = std::array{f32, f16, bf16, f64, fp8, fp8}.at(static_cast<size_t>(op.dtype)),
          .op = op,
          .algorithm = std::move(algorithm),
          .is_replay = true};
}

std::vector<Numbering> numberings_of(const Defect& defect) {
  const knowledge::Affected& affects = defect.affects;
  // In the order of Component.
  std::vector<Numbering> all = {{"cuDNN", affects.cudnn, &Platform::cudnn},
                                {"cuBLAS", affects.cublas, &Platform::cublas},
                                {"driver", affects.driver, &Platform::driver},
                                {"PyTorch", affects.pytorch, &Platform::pytorch},
                                {"CUDA", affects.cuda, &Platform::cuda}};
  const bool by_toolkit = defect.component == Component::cublas && affects.cublas.empty();
  std::swap(all.front(), by_toolkit ? all.back() : all.at(static_cast<size_t>(defect.component)));
  return all;
}

DefectMatch match_defect(const Defect& defect, const Platform& platform, const SeenCall& call,
                         const SeenFailure& failure) {
  DefectMatch match{.company = Truth::holds, .card = card_fits(defect.affects, platform)};
  const std::vector<Numbering> numberings = numberings_of(defect);
  match.release = lies_in_ranges(platform.*numberings.front().release, numberings.front().ranges);
  if (const auto& span = platform.*numberings.front().release; span && defect.affects.perhaps_earlier) {
    const Text first = numberings.front().ranges.front();
    if (span->most < parse_version(first.substr(first.find_first_not_of(">="))))
      match.release = Truth::not_known;
  }
  for (const Numbering& other : std::span(numberings).subspan(1))
    match.company = std::min(match.company, lies_in_ranges(platform.*other.release, other.ranges));
  match_call(defect.when, call, match);
  match_failure(defect, failure, match);
  return match;
}

std::optional<DefectFit> fit_to_failure(const Defect& defect, const DefectMatch& match, bool is_replay) {
  const Truth whole = std::min({match.exposure(), match.operation, match.symptom});
  if (whole == Truth::contradicted) return std::nullopt;
  const auto holds = [&](knowledge::Aspect aspect) {
    return std::array{match.release, match.card, match.operation, match.symptom}.at(
               static_cast<size_t>(aspect)) == Truth::holds;
  };
  if (is_replay ? whole == Truth::holds
                : !defect.likely_if.empty() && std::ranges::all_of(defect.likely_if, holds))
    return DefectFit::likely;
  if (match.symptom != Truth::holds) return std::nullopt;
  const bool is_exposed = match.exposure() == Truth::holds;
  const bool is_particular =
      !defect.when.holds.empty() || !defect.when.batch.empty() || !defect.when.k.empty();
  if (defect.rare || match.marked || (match.told == Truth::holds && is_exposed) ||
      (match.operation == Truth::holds && is_particular))
    return DefectFit::possible;
  if (is_exposed && !numberings_of(defect).front().ranges.empty()) return DefectFit::exposed;
  return std::nullopt;
}

}  // namespace gpurepro::inline diagnosis
