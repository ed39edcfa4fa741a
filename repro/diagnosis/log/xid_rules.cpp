// What the kernel's Xid lines and nvidia-smi say about a failure.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "diagnosis/log/rule.h"
#include "logs/xids.h"

namespace gpurepro::inline diagnosis {
namespace {

using knowledge::Gravity;
using logs::XidBurst;

std::string xid_name(int64_t code) {
  return fmt::format("{} {}", logs::is_sxid(code) ? "SXid" : "Xid", code);
}

struct SeenXid : logs::XidReading {
  const logs::Occurrence* occurrence = nullptr;

  std::string in_words() const { return fmt::format("{}: {}", xid_name(code), row->meaning); }
};

// Those that a row knows, the gravest first.
std::vector<SeenXid> known_xids(const logs::Facts& facts) {
  std::vector<SeenXid> seen;
  for (const logs::Occurrence& occurrence : facts.occurrences) {
    if (const auto reading = logs::read_xid(occurrence); reading.row != nullptr)
      seen.push_back({reading, &occurrence});
  }
  std::ranges::stable_sort(
      seen, {}, [](const SeenXid& one) { return std::tuple(one.row->gravity, one.row, one.is_pointed_at); });
  return seen;
}

void add_steps_once(knowledge::List<knowledge::Text> steps, Verdict& verdict) {
  for (const knowledge::Text step : steps) {
    if (std::ranges::count(verdict.next_steps, step) == 0) verdict.next_steps.emplace_back(step);
  }
}

void suspect_first(Suspect suspect, Verdict& verdict) {
  std::erase_if(verdict.suspects, [&](const Suspect& other) { return other.layer == suspect.layer; });
  verdict.suspects.insert(verdict.suspects.begin(), std::move(suspect));
}

void tell_other_xids(const std::vector<SeenXid>& xids, Verdict& verdict) {
  constexpr size_t most_rows = 5;
  const SeenXid& gravest = xids.front();
  std::set<std::pair<int64_t, const knowledge::Xid*>> told = {{gravest.code, gravest.row}};
  for (const SeenXid& other : xids) {
    const auto& address = other.occurrence->pci_bus_id;
    const bool is_same_gpu = address == gravest.occurrence->pci_bus_id;
    if (told.size() == most_rows || !told.emplace(other.code, other.row).second) continue;
    cite_once(verdict, read_from(other.occurrence->where,
                                 (is_same_gpu || !address ? "also " : "on GPU " + *address + ", ") +
                                     other.in_words()));
    if (is_same_gpu && other.row->adds_action) add_steps_once(other.row->action, verdict);
  }
}

// The kernel names a port and not the GPU behind it, so this is told only of a GPU that is lost anyway.
void tell_link_errors(const logs::Facts& facts, Verdict& verdict) {
  const logs::Occurrence* link = facts.find(logs::Sign::link_error);
  const bool is_lost = std::ranges::any_of(facts.occurrences, [](const logs::Occurrence& one) {
    return says(one, "fallen off the bus") || says(one, "GPU is lost");
  });
  if (link == nullptr || !is_lost) return;
  cite_once(verdict, quoted(link->where));
  add_steps_once(link->message->explanation.fix, verdict);
}

// NVIDIA's workflows for Xids 13 and 31: faults that stay in one place may be the card's, and faults that
// move are the software's. A faulty program that is run again may also hit one place, so this only orders
// suspects.
void weigh_repeats(const logs::Facts& facts, const SeenXid& xid, Verdict& verdict) {
  std::vector<const XidBurst*> own;
  std::set<std::string> gpus;
  std::set<std::string> units;
  std::set<std::string> programs;
  for (const XidBurst& burst : facts.xid_bursts) {
    if (burst.code != xid.code) continue;
    gpus.insert(burst.pci_bus_id);
    if (burst.pci_bus_id != xid.occurrence->pci_bus_id) continue;
    own.push_back(&burst);
    units.insert(burst.units.begin(), burst.units.end());
    if (!burst.program.empty()) programs.insert(burst.program);
  }
  const auto placed = std::ranges::count_if(own, [](const XidBurst* burst) { return !burst->units.empty(); });
  const std::string name = xid_name(xid.code);
  const Suspect card = {
      Layer::hardware,
      "Run the job on another GPU, and test this one with `gpurepro stress --duration 10m` and "
      "`dcgmi diag -r 3`. A fault that stays with the GPU is hardware."};
  if (gpus.size() > 1) {
    verdict.summary += fmt::format(" {} came on {} GPUs, which points at the software.", name, gpus.size());
  } else if (units.size() > 1) {
    verdict.summary +=
        fmt::format(" {} came in several units of the GPU, which points at the software.", name);
  } else if (placed > 1) {
    verdict.summary += fmt::format(" {} came {} times in one unit ({}), which points at the card.", name,
                                   placed, *units.begin());
    suspect_first(card, verdict);
  } else if (own.size() > 1 && programs.size() > 1) {
    verdict.summary +=
        fmt::format(" {} came in {} programs on this one GPU, which points at the card or the driver.", name,
                    programs.size());
    suspect_first(card, verdict);
  } else if (own.size() > 1) {
    verdict.summary +=
        fmt::format(" {} came {} times on this one GPU; another GPU would show whether it is the card.", name,
                    own.size());
  }
  if (own.size() > 1) cite_once(verdict, quoted(own.front()->where));
  if (own.size() > 1) cite_once(verdict, quoted(own.back()->where));
}

Verdict doubt_unknown_xid(const LogCase& log, int64_t code) {
  return undecided(log, fmt::format("The driver reported {}, which gpurepro does not know.", xid_name(code)),
                   {Layer::driver, Layer::hardware, Layer::application},
                   {"Look the code up in NVIDIA's Xid catalog, which says whether the GPU needs a reset."});
}

Verdict verdict_of_xid(const LogCase& log, const std::vector<SeenXid>& xids) {
  const SeenXid& xid = xids.front();
  const knowledge::Xid& row = *xid.row;
  std::string summary = fmt::format("The driver reported {}.", xid.in_words());
  if (xid.is_pointed_at)
    summary += fmt::format(" The Xid {} that names it is only its consequence.", xid.occurrence->detail);
  if (row.layer == Layer::unknown && row.gravity != Gravity::notice)
    summary += " The code does not say whose fault that is.";
  Verdict verdict = row.layer == Layer::unknown
                        ? undecided(log, summary, {row.suspects.begin(), row.suspects.end()}, {})
                        : likely(row.layer, summary, {});
  verdict.evidence.push_back(quoted(xid.occurrence->where));
  verdict.reported_by_driver = row.layer == Layer::hardware;
  add_steps_once(row.action, verdict);
  tell_other_xids(xids, verdict);
  tell_link_errors(log.facts, verdict);
  if (row.gravity <= Gravity::halted) {
    verdict.next_steps.emplace_back(
        "Before the GPU goes back to work, test it: `gpurepro stress --duration 10m`.");
  } else if (log.facts.framework() == Framework::unknown) {
    verdict.next_steps.emplace_back(
        "Triage the job's own log together with this one: `gpurepro triage job.log xid.txt`.");
  }
  return verdict;
}

}  // namespace

std::optional<Verdict> blame_xid(const LogCase& log) {
  const std::vector<SeenXid> xids = known_xids(log.facts);
  const bool is_the_failure = log.failure.sign == logs::Sign::xid;
  if (xids.empty() || xids.front().row->layer == Layer::unknown) {
    if (!is_the_failure || log.facts.find(logs::Sign::hardware_error) != nullptr) return std::nullopt;
    const logs::XidReading own = logs::read_xid(log.failure);
    if (own.row == nullptr && (xids.empty() || xids.front().row->gravity >= Gravity::aftermath))
      return doubt_unknown_xid(log, own.code);
    return verdict_of_xid(log, xids);
  }
  if (!logs::may_be_an_echo(log.failure)) return std::nullopt;
  Verdict verdict = verdict_of_xid(log, xids);
  const logs::Occurrence& blamed = *xids.front().occurrence;
  if (!is_the_failure) {
    if (!blamed.is_matched)
      verdict.assumptions.emplace_back(
          "The Xid is from the job's GPU and the time of the failure. Nothing contradicts it, but the "
          "logs lack the address or the time that would show it.");
  } else if (blamed.pci_bus_id && log.failure.pci_bus_id && blamed.pci_bus_id != log.failure.pci_bus_id) {
    verdict.summary +=
        fmt::format(" The first Xid, on line {}, is from another GPU and may have another cause.",
                    log.failure.where.line);
  }
  return verdict;
}

bool reports_a_broken_gpu(const logs::Occurrence& report) {
  const knowledge::Xid* row = logs::read_xid(report).row;
  return report.sign == logs::Sign::hardware_error || (row != nullptr && row->layer == Layer::hardware);
}

std::string report_in_words(const logs::Occurrence& report) {
  const SeenXid xid{logs::read_xid(report), &report};
  if (xid.row != nullptr) return xid.in_words();
  return report.is_state && report.pci_bus_id
             ? fmt::format("GPU {}: {}", *report.pci_bus_id, report.where.text)
             : report.where.text;
}

void mention_gpu_faults(const LogCase& log, Verdict& verdict) {
  const std::vector<SeenXid> xids = known_xids(log.facts);
  const SeenXid* xid = xids.empty() ? nullptr : &xids.front();
  const logs::Occurrence* fault = log.facts.find(logs::Sign::hardware_error);
  if (xid != nullptr && log.failure.sign != logs::Sign::xid)
    cite_once(verdict, read_from(xid->occurrence->where, "the driver reported " + xid->in_words()));
  if (xid != nullptr && verdict.layer == Layer::unknown && logs::may_be_an_echo(log.failure)) {
    weigh_repeats(log.facts, *xid, verdict);
    if (xid->row->gravity == Gravity::halted && log.failure.sign != logs::Sign::xid) {
      verdict.summary += fmt::format(" The driver reported {}.", xid->in_words());
      const Layer layer = xid->row->suspects.front();
      suspect_first({layer, usual_test(layer, log)}, verdict);
      add_steps_once(xid->row->action, verdict);
    }
  }
  if (verdict.layer == Layer::hardware) tell_link_errors(log.facts, verdict);
  const bool is_broken = fault != nullptr || (xid != nullptr && xid->row->layer == Layer::hardware);
  if (!is_broken || verdict.layer == Layer::hardware) return;
  if (fault != nullptr) cite_once(verdict, quoted(fault->where));
  verdict.summary += " Apart from this failure, the log shows a hardware fault of a GPU.";
  verdict.next_steps.push_back(log.advise(Remedy::check_hardware));
}

void mention_gpu_states(const logs::Facts& facts, Verdict& verdict) {
  constexpr int most_cited = 6;
  const bool rests_on_state = verdict.layer == Layer::hardware &&
                              std::ranges::none_of(facts.occurrences, [](const logs::Occurrence& one) {
                                return !one.is_state && reports_a_broken_gpu(one);
                              });
  const bool has_job = std::ranges::any_of(facts.occurrences, [](const logs::Occurrence& one) {
    return one.is_complaint() && !one.is_machines();
  });
  if (const logs::Occurrence* fault = facts.find(logs::Sign::hardware_error);
      rests_on_state && fault != nullptr) {
    if (fault->pci_bus_id) verdict.summary += fmt::format(" It is the GPU at {}.", *fault->pci_bus_id);
    if (has_job)
      verdict.assumptions.emplace_back(
          "That GPU was the job's, and the error is as recent as the failure. nvidia-smi does not say when "
          "it came.");
  }
  int cited = 0;
  for (const logs::Occurrence& state : facts.occurrences) {
    if (!state.is_state || state.weight == logs::Weight::harmless || ++cited > most_cited) continue;
    const bool is_past = state.weight == logs::Weight::note;
    cite_once(verdict, read_from(state.where, (is_past ? "background, from any time in its life: " : "") +
                                                  report_in_words(state)));
    if (!is_past) add_steps_once(state.message->explanation.fix, verdict);
  }
}

}  // namespace gpurepro::inline diagnosis
