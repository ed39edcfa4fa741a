#include "cli/usage_error.h"

#include <fmt/format.h>

#include <algorithm>

#include "text/bad_input.h"

namespace gpurepro::inline cli {
namespace {

const Argument* option_called(const Command& command, std::string_view flag) {
  for (const Argument& argument : command.arguments.all()) {
    if (std::ranges::count(split(argument.name, ','), flag) > 0) return &argument;
  }
  return nullptr;
}

std::string unknown_option_text(const Command& command, std::string_view flag) {
  if (option_called(command, "COMMAND") != nullptr && option_called(command, "LOG") == nullptr) {
    return fmt::format("put -- before the program, as in `{}`", command.examples.at(0));
  }
  std::string refusal = fmt::format("`{}` takes no {}", command.name, flag);
  if (std::ranges::any_of(commands(),
                          [&](const Command& other) { return option_called(other, flag) != nullptr; }))
    return refusal;
  std::vector<std::string_view> known;
  for (const Argument& argument : command.arguments.all()) {
    const std::string_view name = split(argument.name, ',').back();
    if (name.starts_with("--")) known.push_back(name.substr(2));
  }
  const auto guess = nearest(flag.substr(std::min(flag.find_first_not_of('-'), flag.size())), known);
  return guess ? fmt::format("{} (did you mean --{}?)", refusal, *guess) : refusal;
}

}  // namespace

void require_known_command(std::string_view word) {
  std::vector<std::string_view> known;
  for (const Command& command : commands()) {
    const std::string_view name = split(command.name, ' ').front();
    if (name == word) return;
    if (command.position > 0) known.push_back(name);
  }
  // As in `gpurepro batch`, or a question that has the word in it.
  const std::string asked = lower_case(word);
  for (const Command& command : commands()) {
    const auto parts = split(command.name, ' ');
    if (parts.size() > 1 && !contains(asked, ".") && !contains(asked, "/") && contains(asked, parts.back())) {
      throw BadInput(fmt::format("{:?} is not a command; did you mean `gpurepro {}`? {}, as in `{}`", word,
                                 command.name, command.summary, command.examples.at(0)));
    }
  }
  const auto guess = nearest(word, known);
  throw BadInput(
      fmt::format("{:?} is not a command; {}", word,
                  guess ? fmt::format("did you mean `gpurepro {}`?", *guess)
                        : "for a crash log, run `gpurepro triage LOG`; `gpurepro --help` lists the rest"));
}

std::string unexpected_words_text(const Command& command, const std::vector<std::string>& words) {
  for (const std::string& word : words) {
    if (word.size() > 1 && word.starts_with('-') && word != "--")
      return unknown_option_text(command, split(word, '=').front());
  }
  return fmt::format("`{}` has no place for {:?}", command.name, words.back());
}

std::string missing_argument_text(const Command& command) {
  const Argument& wanted = *std::ranges::find(command.arguments.all(), true, &Argument::required);
  return fmt::format("{} is missing. {}. For example, `{}`", wanted.name, wanted.help,
                     command.examples.at(0));
}

std::string missing_value_text(const Command& command, std::string_view option) {
  const Argument* argument = option_called(command, option);
  return argument == nullptr ? "" : fmt::format("{0} needs a value: {0} {1}", option, argument->placeholder);
}

}  // namespace gpurepro::inline cli
