#include "experiments/sweep/workspace_answer.h"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/shortage.h"
#include "experiments/sweep/settings.h"
#include "results/frontier.h"

namespace gpurepro::inline experiments {
namespace {

constexpr double gain_worth_a_word = 1.03;

bool is_as_written(const Configuration& each) { return each.as_written; }

// "1.7 times", "4%"
std::string margin_text(double ratio) {
  return ratio < 1.15 ? fmt::format("{:.0f}%", std::max(1.0, 100 * (ratio - 1)))
                      : fmt::format("{:.1f} times", ratio);
}

std::string workspace_text(int64_t bytes) { return bytes == 0 ? "no workspace" : format_bytes(bytes); }

// Whether a larger workspace had its chance: several algorithms were on offer, and memory held none back.
bool has_seen_the_rest(const WorkspaceSweep& sweep) {
  const auto had_rivals = [](const OpSweep& op) { return op.configurations.size() > 1; };
  const auto was_starved = [](const OpSweep& op) {
    return std::ranges::count(op.configurations, Outcome::out_of_memory, &Configuration::outcome) > 0;
  };
  return sweep.complete && std::ranges::any_of(sweep.ops, had_rivals) &&
         std::ranges::none_of(sweep.ops, was_starved);
}

// The sentences differ by whether a point is one configuration or a total.
class Wording {
 public:
  explicit Wording(const WorkspaceSweep& sweep) : sweep_(sweep) {}

  std::string main_answer(const FrontierPoint& chosen, const FrontierPoint& best) const {
    const std::string limit = format_bytes(sweep_.limit_bytes.value_or(chosen.workspace_bytes));
    std::string text;
    if (!chosen.configuration) {
      text = fmt::format(
          "Under one limit of {} {} calls take {}", limit,
          sweep_.complete && std::ranges::all_of(sweep_.ops, has_ranked) ? "all the" : "the verified",
          format_microseconds(chosen.time_us));
    } else {
      text = (sweep_.limit_bytes ? "Under " + limit + " use " : "Use ") + figures(chosen);
    }
    if (chosen.workspace_bytes == best.workspace_bytes)
      return text + (has_seen_the_rest(sweep_) ? ". More workspace buys nothing." : ".");
    return text + fmt::format(", {} slower than the best, {}which needs {}{}.",
                              margin_text(chosen.time_us / best.time_us),
                              best.configuration ? name(best) + ", " : "", format_bytes(best.workspace_bytes),
                              change_of_class(chosen, best));
  }

  std::string with_less(const Curve& curve, const FrontierPoint& chosen) const {
    const auto next = fastest_within(curve, chosen.workspace_bytes - 1);
    if (!next) return "";
    const auto step = [&](const FrontierPoint& point) {
      return fmt::format("{} {} slower with {}", point.configuration ? name(point) + " is" : "the total is",
                         margin_text(point.time_us / chosen.time_us), workspace_text(point.workspace_bytes));
    };
    // A total has hundreds of small steps, of which the next says nothing.
    const auto middle = chosen.configuration ? next : fastest_within(curve, chosen.workspace_bytes / 4);
    const bool two_steps = middle && middle->workspace_bytes != curve.front().workspace_bytes;
    return "Less workspace costs time: " + (two_steps ? step(*middle) + ", and " : "") + step(curve.front()) +
           ".";
  }

  // Empty unless `faster` is worth a word.
  std::string alternative(std::string_view lead, const std::optional<FrontierPoint>& faster,
                          const std::optional<FrontierPoint>& usual, std::string_view rival) const {
    if (!faster || (usual && usual->time_us < gain_worth_a_word * faster->time_us)) return "";
    const std::string subject =
        faster->configuration ? figures(*faster) : "a total of " + format_microseconds(faster->time_us);
    if (!usual) return fmt::format("{} {}, which fits.", lead, subject);
    return fmt::format("{} {}, {} faster than {}{}{}.", lead, subject,
                       margin_text(usual->time_us / faster->time_us), rival,
                       sweep_.limit_bytes ? " under the limit" : "", change_of_class(*usual, *faster));
  }

  const Configuration& at(const FrontierPoint& point) const {
    return sweep_.ops.front().configurations.at(*point.configuration);
  }

 private:
  std::string name(const FrontierPoint& point) const { return "`" + at(point).label() + "`"; }

  std::string figures(const FrontierPoint& point) const {
    return fmt::format("{} ({}, {})", name(point), format_microseconds(point.time_us),
                       workspace_text(point.workspace_bytes));
  }

  // A comparison across classes says so, with what it costs in precision.
  std::string change_of_class(const FrontierPoint& from, const FrontierPoint& to) const {
    if (!from.configuration || at(from).numerical_class == at(to).numerical_class) return "";
    const std::string errors =
        at(from).precision && at(to).precision
            ? fmt::format(": error {:.1e} against {:.1e}", at(to).precision->relative_error,
                          at(from).precision->relative_error)
            : "";
    return fmt::format(" (it is of the {} class{})", name_of(at(to).numerical_class), errors);
  }

  const WorkspaceSweep& sweep_;
};

// What another interface, TF32 and --deep would each add.
std::vector<std::string> alternatives(const WorkspaceSweep& sweep) {
  const Wording wording(sweep);
  const auto fastest = [&](const Admits& admits) {
    return fastest_within(total_curve(sweep.ops, admits), sweep.limit_bytes);
  };
  const bool tf32_allowed =
      std::ranges::any_of(sweep.ops, [](const OpSweep& each) { return each.op.math() == Math::tf32; });
  const auto same_math = [&](const Configuration& each) { return tf32_allowed || each.math != Math::tf32; };
  const auto written = fastest(is_as_written);
  const auto offered =
      fastest([&](const Configuration& each) { return each.deep.empty() && same_math(each); });
  const auto any_math = fastest([](const Configuration& each) { return each.deep.empty(); });
  std::vector<std::string> lines = {
      wording.alternative("The library's other interface gives", offered, written, "the scenario's"),
      wording.alternative("Allowing TF32 gives", any_math, offered, "the best without it")};
  if (!sweep.deep_budget_seconds) return lines;

  // A find must not win by being less precise than what it is compared with.
  NumericalClass least_precise = NumericalClass::direct;
  for (const OpSweep& op : sweep.ops) {
    const auto admits = [&](const Configuration& each) { return each.deep.empty() && same_math(each); };
    if (const auto point = fastest_within(frontier_curve(op.configurations, admits), sweep.limit_bytes)) {
      least_precise = std::max(least_precise, op.configurations[*point->configuration].numerical_class);
    }
  }
  const auto as_precise = [&](const Configuration& each) {
    return same_math(each) && (each.deep.empty() || each.numerical_class <= least_precise);
  };
  const auto found = fastest(as_precise);
  const auto in_own_layout =
      fastest([&](const Configuration& each) { return as_precise(each) && !each.other_layout; });
  const std::string line = wording.alternative("Beyond what a framework would pick, --deep found", found,
                                               offered, "the library's best");
  lines.push_back(line.empty() ? "--deep found nothing faster that is as precise." : line);
  if (in_own_layout && in_own_layout->time_us > found->time_us) {
    lines.push_back(wording.alternative("Without changing the layout, --deep found", in_own_layout, offered,
                                        "the library's best"));
  }
  return lines;
}

std::vector<std::string> measurement_caveats(const WorkspaceSweep& sweep) {
  const auto count = [&](const Admits& is) {
    int64_t found = 0;
    for (const OpSweep& op : sweep.ops) {
      found += std::ranges::count_if(op.configurations,
                                     [&](const Configuration& each) { return each.is_ranked() && is(each); });
    }
    return found;
  };
  std::vector<std::string> caveats;
  const auto add = [&](int64_t found, std::string_view noun, std::string_view text) {
    if (found > 0) caveats.push_back(fmt::format("{} ({}).", text, counted(found, noun)));
  };
  add(count([](const Configuration& each) { return each.timing->includes_launch; }), "configuration",
      "The stream could not be held, so times include the cost of launching");
  add(count([](const Configuration& each) { return each.timing->throttled; }), "configuration",
      "The GPU throttled throughout, so times may be too long");
  add(count([](const Configuration& each) { return !each.timing->cut_short && each.timing->noise > 0.05; }),
      "configuration", "The noise is above 5%; a longer --sample-time steadies the median");
  add(count([](const Configuration& each) { return each.other_layout.has_value(); }), "configuration",
      "Times in the other layout assume that the whole network uses it: converting is not counted");
  if (const auto& gpu = sweep.environment.gpu; gpu && !sweep.not_run && visible_job(*gpu)) {
    caveats.push_back("Times may be disturbed: " + *visible_job(*gpu) + ".");
  }
  return caveats;
}

std::vector<std::string> unmeasured_in(const WorkspaceSweep& sweep) {
  std::vector<std::string> gaps;
  for (const OpSweep& op : sweep.ops) {
    // One that the library could not plan has no workspace, and was never a candidate.
    const auto skipped = std::ranges::find_if(op.configurations, [](const Configuration& each) {
      return each.outcome == Outcome::skipped && each.failure && each.workspace_bytes && each.deep.empty();
    });
    if (skipped != op.configurations.end()) {
      gaps.push_back(fmt::format("op {}, `{}`: {}", op.index, skipped->label(), describe(*skipped->failure)));
    } else if (op.complete && !has_ranked(op)) {
      gaps.push_back(
          fmt::format("op {} has no verified configuration, and is left out of any total", op.index));
    }
  }
  return gaps;
}

void recommend_for_each_op(WorkspaceSweep& sweep) {
  for (OpSweep& op : sweep.ops) {
    op.frontiers = class_frontiers(op.configurations);
    const Curve curve = frontier_curve(op.configurations, is_as_written);
    const auto index_within = [&](std::optional<int64_t> limit) {
      return fastest_within(curve, limit).value_or(FrontierPoint{}).configuration;
    };
    op.best = index_within(std::nullopt);
    op.recommended = index_within(sweep.recommended ? sweep.recommended->workspace_bytes : sweep.limit_bytes);
  }
}

// The libraries for which a cap on workspace would change anything.
Libraries libraries_with_a_choice(const WorkspaceSweep& sweep) {
  Libraries libraries;
  for (const OpSweep& each : sweep.ops) {
    if (!each.best || each.configurations[*each.best].workspace_bytes == 0) continue;
    libraries.cudnn |= each.op.has_engines();
    libraries.cublas |= each.op.library() == CalledLibrary::cublas;
  }
  return libraries;
}

// A framework verifies nothing, so it may choose whatever a cap admits.
bool admits_a_fault(const WorkspaceSweep& sweep, int64_t cap_bytes) {
  return std::ranges::any_of(sweep.ops, [&](const OpSweep& op) {
    return std::ranges::any_of(op.configurations, [&](const Configuration& each) {
      return is_fault(each.outcome) && each.as_written && each.workspace_bytes <= cap_bytes;
    });
  });
}

}  // namespace

void conclude(WorkspaceSweep& sweep, const Origin& origin) {
  const Curve curve = total_curve(sweep.ops, is_as_written);
  sweep.best = fastest_within(curve, std::nullopt);
  sweep.recommended = sweep.limit_bytes ? fastest_within(curve, sweep.limit_bytes) : knee_of(curve);
  recommend_for_each_op(sweep);
  if (sweep.ops.size() > 1) sweep.totals = class_totals(sweep.ops);
  sweep.caveats = measurement_caveats(sweep);
  sweep.untested = unmeasured_in(sweep);
  sweep.answer.clear();
  sweep.settings.clear();
  if (std::ranges::none_of(sweep.ops, has_ranked)) return;

  if (sweep.recommended) {
    const Wording wording(sweep);
    sweep.answer = {wording.main_answer(*sweep.recommended, *sweep.best),
                    wording.with_less(curve, *sweep.recommended)};
    const int64_t cap =
        std::max(sweep.recommended->workspace_bytes, sweep.limit_bytes.value_or(0) / MiB * MiB);
    if (admits_a_fault(sweep, round_up(cap, MiB))) {
      sweep.caveats.emplace_back(
          "No setting is given: under this cap a framework could still choose a faulty algorithm.");
    } else {
      sweep.settings = workspace_settings(cap, libraries_with_a_choice(sweep), origin);
    }
    if (!sweep.settings.empty() && sweep.limit_bytes && round_up(cap, MiB) > *sweep.limit_bytes) {
      sweep.caveats.emplace_back("A setting in whole MiB is rounded up, and so allows more than the limit.");
    }
  } else if (curve.empty()) {
    sweep.answer = {"Not every operation was verified on the scenario's own interface."};
  } else {
    sweep.answer = {fmt::format("Nothing fits under {}: the least workspace that works is {}.",
                                format_bytes(*sweep.limit_bytes),
                                format_bytes(curve.front().workspace_bytes))};
  }
  std::ranges::move(alternatives(sweep), std::back_inserter(sweep.answer));
  std::erase(sweep.answer, "");
}

}  // namespace gpurepro::inline experiments
