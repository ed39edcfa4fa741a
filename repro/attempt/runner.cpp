#include "attempt/runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "attempt/interrupt.h"
#include "attempt/worker_process.h"
#include "ops/op.h"
#include "text/bad_input.h"
#include "text/json.h"

namespace gpurepro::inline attempt {
namespace {

// Tensors or a pool this large would starve another job as surely as ballast.
bool takes_most_of(const std::optional<Gpu>& gpu, const Attempt& attempt) {
  if (!gpu || !gpu->free_bytes) return false;
  const std::vector<int64_t>& holes = attempt.memory.holes;
  const double bytes = holes.empty() ? static_cast<double>(operand_bytes(attempt.op))
                                     : std::accumulate(holes.begin(), holes.end(), 0.0);
  return bytes > static_cast<double>(std::max(*gpu->free_bytes / 2, 64 * MiB));
}

}  // namespace

Runner::Runner(RunnerOptions options)
    : options_(std::move(options)), environment_{.stack = options_.stack.given} {
  if (!options_.stack.chosen_as.empty()) environment_.stack_chosen_as = options_.stack.chosen_as;
}
Runner::Runner(Runner&&) noexcept = default;
Runner::~Runner() = default;

Fallible<Json> Runner::ask(std::string_view request, const Json& arguments, std::optional<Seconds> timeout) {
  catch_interrupts();
  if (interrupted()) return Failure{.outcome = Outcome::skipped, .detail = "interrupted"};
  if (!worker_) {
    worker_ = std::make_unique<WorkerProcess>(options_with_mps_share(), limit_);
    worker_is_cold_ = true;
    ++workers_started_;
  }
  worker_is_cold_ = worker_is_cold_ && request == "survey";

  const Json message = {{"request", std::string(request)}, {"arguments", arguments}};
  const auto line = worker_->exchange(json_text(message, -1), timeout.value_or(options_.timeout));
  if (!line) {
    retire_worker();
    return line.failure();
  }
  Json answer = Json::parse(*line);
  if (answer.contains("error"))
    throw std::runtime_error("in a worker: " + answer["error"].get<std::string>());
  if (answer.contains("environment")) remember(answer["environment"].get<Environment>());
  if (!answer.at("clean").get<bool>()) retire_worker();
  return std::move(answer.at("reply"));
}

template <class Reply>
Reply Runner::ask_for(std::string_view request, const Json& arguments) {
  const auto answer = ask(request, arguments);
  return answer ? answer->template get<Reply>() : Reply{.failure = answer.failure()};
}

Fallible<std::vector<Algorithm>> Runner::ask_for_algorithms(std::string_view request, const Op& op,
                                                            Json arguments) {
  survey();
  limit_for(op);
  arguments["op"] = op;
  const auto answer = ask(request, arguments);
  if (!answer) return answer.failure();
  if (answer->contains("failure")) return answer->at("failure").get<Failure>();
  return answer->at("algorithms").get<std::vector<Algorithm>>();
}

void Runner::remember(const Environment& reported) {
  if (reported.cudnn) environment_.cudnn = reported.cudnn;
  if (reported.cublas) environment_.cublas = reported.cublas;
  if (reported.host_reference) environment_.host_reference = reported.host_reference;
  if (reported.plain_checks) environment_.plain_checks = reported.plain_checks;
  const auto add_new = [&](auto list) {
    for (const auto& item : reported.*list) {
      if (std::ranges::count(environment_.*list, item) == 0) (environment_.*list).push_back(item);
    }
  };
  add_new(&Environment::mapped);
  add_new(&Environment::mixed_installs);
  add_new(&Environment::multiprocessor_limits);
}

// Only a client of MPS sees a smaller GPU, which is what some defects need. With no server the variable is
// ignored.
RunnerOptions Runner::options_with_mps_share() const {
  RunnerOptions options = options_;
  if (limit_.multiprocessors == 0 || limit_.multiprocessors >= limit_.out_of) return options;
  const double own_share = mps_percentage_in(environment_.mps_variables).value_or(100);
  options.variables[std::string(mps_share_variable)] =
      fmt::format("{}", std::ceil(own_share * static_cast<double>(limit_.multiprocessors) /
                                  static_cast<double>(limit_.out_of)));
  return options;
}

void Runner::limit_for(const Op& op) {
  WorkerLimit limit;
  if (op.call.multiprocessors && op.library() != CalledLibrary::none)
    limit = {*op.call.multiprocessors, environment_.gpu ? environment_.gpu->multiprocessors : 0};
  if (limit.out_of > 0 && limit.multiprocessors >= limit.out_of) limit = {};
  if (std::exchange(limit_, limit) != limit) retire_worker();
}

void Runner::retire_worker() { worker_.reset(); }

const Survey& Runner::survey() {
  if (survey_) return *survey_;
  Survey survey;
  if (const auto answer = ask("survey", Json::object())) {
    answer->get_to(survey);
  } else if (answer.failure().outcome == Outcome::skipped) {
    survey.reason = answer.failure().detail;
  } else {
    survey = {DriverState::broken, "the driver does not initialise: " + gpurepro::describe(answer.failure())};
  }
  environment_.driver = survey.driver;
  environment_.mps_variables = survey.mps_variables;
  environment_.gpu_count = std::ssize(survey.gpus);
  if (survey.state == DriverState::ready) {
    if (options_.device >= std::ssize(survey.gpus)) {
      throw BadInput(fmt::format("--device {}: this machine has {}, numbered from 0", options_.device,
                                 counted(std::ssize(survey.gpus), "GPU")));
    }
    environment_.gpu = survey.gpus.at(options_.device);
  }
  return survey_.emplace(std::move(survey));
}

std::optional<std::string> Runner::why_not_take_memory() {
  survey();
  if (options_.force || !environment_.gpu) return std::nullopt;
  const auto job = other_job(*environment_.gpu);
  if (!job) return std::nullopt;
  return *job + ", and taking free memory away could harm it; --force does so anyway";
}

DriverCheck Runner::check_driver() {
  survey();
  return ask_for<DriverCheck>("check_driver", Json::object());
}

StackCheck Runner::check_stack(const StackRequest& request) {
  if (request.create_handles) survey();
  return ask_for<StackCheck>("check_stack", request);
}

Description Runner::describe(const DescribeRequest& request) {
  limit_for(request.op);
  return ask_for<Description>("describe", request);
}

Fallible<Card> Runner::describe_card() {
  const auto answer = ask("describe_card", Json::object());
  if (!answer) return answer.failure();
  if (answer->contains("failure")) return answer->at("failure").get<Failure>();
  return answer->at("card").get<Card>();
}

Offers Runner::plan_on(const Card& card, const Op& op) {
  limit_for(op);
  return ask_for<Offers>("plan_on", {{"card", card.properties}, {"op", op}});
}

Fallible<std::vector<Algorithm>> Runner::algorithms(const Op& op) {
  return ask_for_algorithms("algorithms", op, Json::object());
}

Fallible<std::vector<Algorithm>> Runner::unoffered_algorithms(const Op& op, uint64_t seed, int64_t count) {
  return ask_for_algorithms("unoffered_algorithms", op, {{"seed", seed}, {"count", count}});
}

AttemptResult Runner::attempt(const Attempt& attempt) {
  survey();
  limit_for(attempt.op);
  AttemptResult result;
  const bool harmful = attempt.memory.takes_free_memory() || takes_most_of(environment_.gpu, attempt);
  if (const auto reason = harmful ? why_not_take_memory() : std::nullopt) {
    result.failure = Failure{.outcome = Outcome::skipped, .detail = *reason};
  } else if (!attempt.memory.takes_free_memory()) {
    result = ask_for<AttemptResult>("attempt", attempt);
  } else {
    // A library that has run before already holds the memory that it would otherwise fail to get.
    if (!worker_is_cold_) retire_worker();
    result = ask_for<AttemptResult>("attempt", attempt);
    if (result.failure) retire_worker();
  }
  // The library's call had finished, or not begun: it is our own reference that was slow.
  if (result.outcome() == Outcome::timeout && result.failure->stage == Stage::check) {
    result.failure = Failure{Outcome::skipped, Stage::check, "", "",
                             "our reference missed the deadline; raise it with --timeout"};
  }
  if (result.algorithm.name.empty()) {
    result.algorithm.name = attempt.op.call.algorithm.value_or(std::string(default_algorithm));
  }
  return result;
}

Sensors Runner::sensors() {
  const auto answer = ask("sensors", Json::object());
  return answer ? answer->get<Sensors>() : Sensors{};
}

}  // namespace gpurepro::inline attempt
