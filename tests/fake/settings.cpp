#include "fake/settings.h"

#include <algorithm>
#include <array>
#include <sstream>
#include <stdexcept>
#include <string_view>

namespace gpurepro::fake {
namespace {

constexpr std::array<std::string_view, 17> fault_names = {"status",
                                                          "wrong_element",
                                                          "flipped_bit",
                                                          "larger_error",
                                                          "nondeterminism",
                                                          "unwritten_output",
                                                          "write_past_workspace",
                                                          "write_past_output",
                                                          "sticky_error",
                                                          "crash",
                                                          "hang",
                                                          "slow_start",
                                                          "slowdown",
                                                          "workspace_grown",
                                                          "algorithm_gone",
                                                          "ranked_first",
                                                          "leak"};

#define FIELD(name) visit(#name, fields.name)
void each_field(Plant& fields, const auto& visit) {
  FIELD(fault), FIELD(call), FIELD(algorithm), FIELD(when), FIELD(device), FIELD(nth), FIELD(from);
  FIELD(every), FIELD(across_processes), FIELD(probability), FIELD(times), FIELD(status), FIELD(amount);
  FIELD(place), FIELD(on_reals);
}

void each_field(Settings& fields, const auto& visit) {
  FIELD(cudnn), FIELD(cublas), FIELD(library_cuda), FIELD(driver), FIELD(driver_cuda), FIELD(nvml);
  FIELD(kernels_load), FIELD(virtual_memory), FIELD(graphs), FIELD(gpus), FIELD(gpu_name),
      FIELD(compute_capability);
  FIELD(memory_bytes), FIELD(mig), FIELD(compute_mode), FIELD(troubled_device), FIELD(other_job_bytes),
      FIELD(other_job_hidden);
  FIELD(green_contexts), FIELD(mps), FIELD(multiprocessors);
  FIELD(display_bytes), FIELD(ecc_corrected), FIELD(ecc_uncorrected), FIELD(ecc_from_reading);
  FIELD(repair_pending), FIELD(repair_failed), FIELD(throttle_reasons), FIELD(throttle_every);
  FIELD(temperature_celsius), FIELD(time_noise), FIELD(seed), FIELD(record_calls), FIELD(record_waits);
}
#undef FIELD

void write_value(std::ostream& out, const auto& value) { out << value; }
void write_value(std::ostream& out, Fault fault) { out << fault_names.at(static_cast<size_t>(fault)); }

bool read_value(const std::string& text, auto& value) {
  std::istringstream in(text);
  return (in >> value) && in.eof();
}

bool read_value(const std::string& text, std::string& value) {
  value = text;
  return true;
}

bool read_value(const std::string& text, Fault& fault) {
  const auto* found = std::ranges::find(fault_names, text);
  fault = static_cast<Fault>(found - fault_names.begin());
  return found != fault_names.end();
}

}  // namespace

std::string settings_text(Settings settings) {
  std::ostringstream out;
  out.precision(17);
  const auto write = [&](const char* name, const auto& value) {
    write_value(out << name << '=', value);
    out << '\n';
  };
  each_field(settings, write);
  for (Plant& plant : settings.plants) {
    out << "[plant]\n";
    each_field(plant, write);
  }
  return out.str();
}

Settings parse_settings(const std::string& text) {
  Settings settings;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) {
    if (line == "[plant]") settings.plants.emplace_back();
    if (line.empty() || line == "[plant]") continue;
    bool understood = false;
    const auto read = [&](const std::string& name, auto& value) {
      if (line.starts_with(name + '=')) understood = read_value(line.substr(name.size() + 1), value);
    };
    each_field(settings, read);
    if (!settings.plants.empty()) each_field(settings.plants.back(), read);
    if (!understood) throw std::invalid_argument("the fake stack does not understand the setting " + line);
  }
  return settings;
}

}  // namespace gpurepro::fake
