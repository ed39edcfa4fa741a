#include "cli/parser.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "cli/messages.h"
#include "cli/output_files.h"
#include "cli/usage_error.h"
#include "text/bad_input.h"
#include "text/version.h"

namespace gpurepro::inline cli {
namespace {

struct NamedFiles {
  std::vector<std::filesystem::path> inputs;
  std::vector<NamedOutput> outputs;
};

void add_argument(CLI::App& app, const Argument& argument, NamedFiles& files) {
  const bool positional = !argument.name.starts_with('-');
  const auto take = [&argument, &files, positional](const CLI::results_t& values) {
    const std::string flag(split(argument.name, ',').back());
    for (const std::string& value : values) {
      try {
        argument.take(value);
      } catch (const BadInput& error) {
        throw BadInput(fmt::format("{}: {}", flag, error.what()));
      }
      if (positional) files.inputs.emplace_back(value);
      if (argument.output) files.outputs.push_back({flag, *argument.output, value});
    }
    return true;
  };
  if (argument.placeholder.empty() && !positional) {
    app.add_flag_callback(argument.name, [&argument] { argument.take(""); }, argument.help);
    return;
  }
  const std::string choices =
      argument.choices.empty() ? "" : fmt::format(": {}", fmt::join(argument.choices, ", "));
  CLI::Option* option =
      app.add_option(argument.name, take, argument.help + choices)->required(argument.required);
  // The last one wins, so that a flag can be added to a printed command.
  if (!positional) option->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  if (argument.repeats) option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (argument.repeats && positional) option->expected(1, -1)->allow_extra_args();
  option->option_text(positional ? " " : argument.placeholder);
}

std::string examples_text(const std::vector<std::string>& examples) {
  return fmt::format("Example{}:\n  {}", examples.size() == 1 ? "" : "s", fmt::join(examples, "\n  "));
}

// "sweep" for "sweep memory", made on first use.
CLI::App& family_of(CLI::App& root, const Command& command, std::map<std::string, CLI::App*>& families) {
  const size_t space = command.name.find(' ');
  if (space == std::string::npos) return root;
  const std::string name = command.name.substr(0, space);
  if (!families.contains(name)) {
    std::vector<std::string> examples;
    for (const Command& member : commands()) {
      if (!member.name.starts_with(name + " ")) continue;
      examples.push_back(member.examples.at(0));
    }
    families[name] = root.add_subcommand(
        name, "Find the largest batch that fits, the best workspace limit, or the memory to leave free");
    families[name]->require_subcommand(1)->footer(examples_text(examples));
  }
  return *families[name];
}

// CLI11 reads "[a,b]" as a list, so another program's command line, after "--", goes around it.
void take_foreign_command(std::vector<std::string>& words) {
  const auto dashes = std::ranges::find(words, "--");
  for (const Command& command : commands()) {
    if (dashes == words.end() || command.name != words.front()) continue;
    for (const Argument& argument : command.arguments.all()) {
      if (argument.placeholder != "COMMAND") continue;
      std::for_each(dashes + 1, words.end(), argument.take);
      words.erase(dashes, words.end());
      return;
    }
  }
}

// `help run` and `version`, as other tools spell them.
void accept_bare_words(std::vector<std::string>& words) {
  if (words.empty() || (words.front() != "help" && words.front() != "version")) return;
  words.push_back("--" + words.front());
  words.erase(words.begin());
}

using Leaves = std::vector<std::pair<const CLI::App*, const Command*>>;

[[noreturn]] void reject_line(const CLI::ParseError& error, const Leaves& leaves,
                              const std::vector<std::string>& words) {
  std::vector<std::string> family;
  for (const auto& [app, command] : leaves) {
    if (command->name.starts_with(words.front() + " ")) family.push_back("`gpurepro " + command->name + "`");
    if (!app->parsed()) continue;
    std::string cause;
    if (!app->remaining().empty()) {
      cause = unexpected_words_text(*command, app->remaining());
    } else if (dynamic_cast<const CLI::RequiredError*>(&error) != nullptr) {
      cause = missing_argument_text(*command);
    } else if (dynamic_cast<const CLI::ArgumentMismatch*>(&error) != nullptr) {
      cause = missing_value_text(*command, words.back());
    }
    throw BadInput(
        fmt::format("{}; see `gpurepro {} --help`", cause.empty() ? error.what() : cause, command->name));
  }
  if (!family.empty()) throw BadInput(fmt::format("use one of {}", fmt::join(family, ", ")));
  throw BadInput(fmt::format("{}; see `gpurepro --help`", error.what()));
}

}  // namespace

const Command* parse_command_line(std::vector<std::string> words) {
  accept_bare_words(words);
  if (!words.empty() && !words.front().starts_with('-')) require_known_command(words.front());
  take_foreign_command(words);

  CLI::App root("Reads a GPU crash log, replays its cuDNN and cuBLAS calls, and names the layer at fault.",
                "gpurepro");
  root.set_version_flag("--version", fmt::format("gpurepro {}", product_version()),
                        "Print the version and exit");
  root.require_subcommand(0, 1);
  root.footer(
      "Example:\n  gpurepro triage train.log\n\n"
      "Exit codes: 0 done and no fault here, 1 a fault showed, 2 bad usage or input, 3 could not test.");

  NamedFiles files;
  std::map<std::string, CLI::App*> families;
  Leaves leaves;
  for (const Command& command : commands()) {
    const std::string word(split(command.name, ' ').back());
    CLI::App* app = family_of(root, command, families).add_subcommand(word, command.summary);
    app->group(command.position == 0 ? "" : "Commands")->footer(examples_text(command.examples));
    for (const Argument& argument : command.arguments.all()) add_argument(*app, argument, files);
    leaves.emplace_back(app, &command);
  }
  for (const auto& [name, family] : families) family->group("Commands");

  try {
    root.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    root.exit(request, text);
    print_result(text.str());
    return nullptr;
  } catch (const CLI::ParseError& error) {
    reject_line(error, leaves, words);
  }
  protect_inputs(files.inputs);
  require_usable(files.outputs);
  for (const auto& [app, command] : leaves) {
    if (app->parsed()) return command;
  }
  throw BadInput("no command given\n\n" + root.help());
}

}  // namespace gpurepro::inline cli
