#include "report/machine_report.h"

#include <fmt/format.h>

#include "results/gpu_record.h"
#include "text/quantities.h"

namespace gpurepro::inline report {

std::string environment_text(const Environment& environment) {
  const Setup setup{.gpu = environment.gpu ? environment.gpu->name : "",
                    .driver = environment.driver ? environment.driver->version.value_or("") : "",
                    .cudnn = environment.cudnn ? environment.cudnn->version : "",
                    .cublas = environment.cublas ? environment.cublas->version : ""};
  return setup == Setup{} ? "" : describe(setup);
}

std::string origin_text(const Origin& origin) {
  std::vector<std::string> parts;
  if (origin.framework != Framework::unknown)
    parts.push_back(std::string(name_of(origin.framework)) + (origin.version ? " " + *origin.version : ""));
  if (origin.gpu) parts.push_back(*origin.gpu);
  if (origin.driver) parts.push_back("driver " + *origin.driver);
  if (origin.cuda) parts.push_back("CUDA " + *origin.cuda);
  if (origin.cudnn) parts.push_back("cuDNN " + *origin.cudnn);
  if (origin.mps_percentage) parts.push_back(fmt::format("an MPS share of {}%", *origin.mps_percentage));
  if (origin.status) parts.push_back(*origin.status);
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::vector<std::string> machine_sentences(const Environment& environment) {
  std::vector<std::string> sentences;
  if (const std::string setup = environment_text(environment); !setup.empty())
    sentences.push_back(
        fmt::format("{} {}{}.", environment.gpu ? "On" : "With", setup,
                    environment.stack_chosen_as ? ", from " + *environment.stack_chosen_as : ""));
  if (const auto& reason = environment.host_reference)
    sentences.push_back("The host computed the references, since " + *reason + ".");
  if (const auto& reason = environment.plain_checks)
    sentences.push_back("The plain checking kernels took over from the fast ones, since " + *reason + ".");
  if (!environment.mps_variables.empty()) {
    sentences.push_back(
        fmt::format("With {}{}.", fmt::join(environment.mps_variables, ", "),
                    environment.gpu && environment.gpu->mps ? "" : "; the driver reports no MPS server"));
  }
  for (const MultiprocessorGrant& grant : environment.multiprocessor_limits)
    sentences.push_back("Under " + describe(grant) + ".");
  for (const std::string& mixed : environment.mixed_installs) sentences.push_back("Mixed install: " + mixed);
  return sentences;
}

Labelled machine_facts(const Environment& environment) {
  Labelled facts;
  if (const auto& gpu = environment.gpu) {
    facts.add("GPU", fmt::format("{}, compute capability {}, {}", gpu->name, gpu->compute_capability,
                                 format_bytes(gpu->total_bytes)));
  }
  if (const auto& driver = environment.driver) facts.add("driver", driver->version.value_or("unknown"));
  if (const auto& cudnn = environment.cudnn) facts.add("cuDNN", cudnn->version);
  if (const auto& cublas = environment.cublas) facts.add("cuBLAS", cublas->version);
  facts.add_all("MPS", environment.mps_variables);
  facts.add_all("mapped", environment.mapped).add_all("mixed install", environment.mixed_installs);
  return facts;
}

Folded machine_details(const Environment& environment) {
  return {"Machine and libraries", {machine_facts(environment)}};
}

}  // namespace gpurepro::inline report
