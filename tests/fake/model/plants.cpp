#include "fake/model/plants.h"

#include <fnmatch.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <sstream>
#include <stdexcept>

#include "fake/model/gpu.h"
#include "fake/model/installation.h"
#include "fake/model/refusal.h"

namespace gpurepro::fake {
namespace {

// "batch>=64". A size that the call lacks meets no condition.
bool meets(const Call& call, const std::string& condition) {
  const size_t sign = condition.find_first_of("<>=!");
  const size_t number = condition.find_first_not_of("<>=!", sign);
  if (number == std::string::npos) throw std::invalid_argument("a plant's condition is like batch>=64");
  const std::string relation = condition.substr(sign, number - sign);
  const int64_t bound = std::stoll(condition.substr(number));
  auto sizes = call.sizes;
  if (find_gpu() != nullptr) sizes.emplace_back("multiprocessors", find_gpu()->multiprocessors());
  for (const auto& [name, size] : sizes) {
    if (name != condition.substr(0, sign)) continue;
    if (relation == "!=") return size != bound;
    return size == bound ? relation.ends_with('=') : relation.starts_with(size < bound ? '<' : '>');
  }
  return false;
}

bool names_call(const std::string& glob, const Call& call) {
  if (glob.empty()) return call.computes;
  const auto fits = [&](const std::string& name) { return fnmatch(glob.c_str(), name.c_str(), 0) == 0; };
  return fits(call.function) || fits(call.function.substr(0, call.function.find("_v"))) || fits(call.kind);
}

bool concerns(const Plant& plant, const Call& call) {
  if (!names_call(plant.call, call)) return false;
  if (!plant.algorithm.empty() && plant.algorithm != call.algorithm) return false;
  if (plant.device >= 0) {
    if (find_gpu() == nullptr || plant.device != call.device.value_or(find_gpu()->device())) return false;
  }
  std::istringstream conditions(plant.when);
  for (std::string condition; conditions >> condition;) {
    if (!meets(call, condition)) return false;
  }
  return true;
}

bool is_due(const Plant& plant) {
  static auto* const counts = new std::atomic<int64_t>[settings().plants.size()]();
  const size_t index = &plant - settings().plants.data();
  const int64_t count = plant.across_processes ? count_shared(Counter::plants, 2 * index) : ++counts[index];
  if ((plant.nth > 0 && count != plant.nth) || count < plant.from) return false;
  if (plant.every > 0 && count % plant.every != 0) return false;
  if (plant.probability < 1 && draw() >= plant.probability) return false;
  return plant.times == 0 || count_shared(Counter::plants, (2 * index) + 1) <= plant.times;
}

void crash() {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  raise(SIGSEGV);
}

void keep_allocating(double seconds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  while (std::chrono::steady_clock::now() < end) {
    munmap(mmap(nullptr, MiB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), MiB);
    usleep(5000);
  }
}

}  // namespace

std::optional<double> Strikes::amount(Fault fault, double usual) const {
  for (const Plant* plant : plants) {
    if (plant->fault == fault) return plant->amount != 0 ? plant->amount : usual;
  }
  return std::nullopt;
}

Strikes traits(const Call& call) {
  Strikes found;
  for (const Plant& plant : settings().plants) {
    if (concerns(plant, call)) found.plants.push_back(&plant);
  }
  return found;
}

Strikes strike_in_graph(const Call& call) {
  Strikes strikes = traits(call);
  std::erase_if(strikes.plants, [](const Plant* plant) { return !is_due(*plant); });
  if (strikes.amount(Fault::crash)) crash();
  while (const auto spins = strikes.amount(Fault::hang)) *spins == 0 ? pause() : getppid();
  if (const auto seconds = strikes.amount(Fault::slow_start, 1)) keep_allocating(*seconds);
  if (strikes.amount(Fault::sticky_error) && find_gpu() != nullptr) find_gpu()->fault();
  if (const auto bytes = strikes.amount(Fault::leak, 2 * MiB); bytes && find_gpu() != nullptr)
    find_gpu()->take(static_cast<int64_t>(*bytes));
  return strikes;
}

Strikes strike(const Call& call) {
  Strikes strikes = strike_in_graph(call);
  for (const Plant* plant : strikes.plants) {
    if (plant->fault == Fault::status) throw Refusal{plant->status, ""};
  }
  return strikes;
}

}  // namespace gpurepro::fake
