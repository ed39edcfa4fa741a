#include "process/process_table.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "text/words.h"

namespace gpurepro::inline process {
namespace {

// A process may end while its folder is being read, and a range-for would then throw.
std::vector<int> numbered_entries(const std::string& folder) {
  std::vector<int> numbers;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (const auto number = parse_integer(entry->path().filename().string()))
      numbers.push_back(static_cast<int>(*number));
  }
  return numbers;
}

}  // namespace

std::map<pid_t, pid_t> living_processes() {
  std::map<pid_t, pid_t> parents;
  for (const pid_t pid : numbered_entries("/proc")) {
    std::string stat;  // "PID (NAME) STATE PARENT ...", and the name may hold anything
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), stat, '\0');
    const auto words = split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
    if (words.size() > 2 && words[1] != "Z")
      parents[pid] = static_cast<pid_t>(parse_integer(words[2]).value_or(0));
  }
  return parents;
}

std::set<pid_t> families_of(const std::set<pid_t>& roots) {
  std::multimap<pid_t, pid_t> children;
  std::vector<pid_t> found;
  for (const auto& [pid, parent] : living_processes()) {
    children.emplace(parent, pid);
    if (roots.contains(pid)) found.push_back(pid);
  }
  for (size_t next = 0; next < found.size(); ++next) {
    const auto [first, last] = children.equal_range(found[next]);
    for (auto child = first; child != last; ++child) found.push_back(child->second);
    children.erase(first, last);
  }
  return {found.begin(), found.end()};
}

std::vector<std::string> variables_of(pid_t pid) {
  std::vector<std::string> entries;
  std::ifstream file(fmt::format("/proc/{}/environ", pid));
  for (std::string entry; std::getline(file, entry, '\0');) entries.push_back(entry);
  return entries;
}

std::string open_file_of(pid_t pid, int descriptor) {
  std::error_code closed;
  return std::filesystem::read_symlink(fmt::format("/proc/{}/fd/{}", pid, descriptor), closed).string();
}

std::vector<std::string> open_files_of(pid_t pid) {
  std::vector<std::string> files;
  for (const int descriptor : numbered_entries(fmt::format("/proc/{}/fd", pid)))
    files.push_back(open_file_of(pid, descriptor));
  return files;
}

}  // namespace gpurepro::inline process
