#include "stack/python_environment.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>

#include "process/child.h"
#include "process/memory_file.h"
#include "stack/library_files.h"
#include "text/words.h"

namespace gpurepro::inline stack {
namespace {

namespace fs = std::filesystem;
using Folders = std::vector<fs::path>;

bool is_there(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

void append_folders(Folders& folders, const Folders& more) {
  for (const fs::path& folder : more) {
    const auto is_this = [&](const fs::path& known) { return same_file(known, folder); };
    if (is_there(folder) && std::ranges::none_of(folders, is_this)) folders.push_back(folder);
  }
}

// The value of a `key = value` line in pyvenv.cfg; empty if there is none.
std::string venv_setting(const fs::path& prefix, std::string_view key) {
  std::ifstream file(prefix / "pyvenv.cfg");
  for (std::string line; std::getline(file, line);) {
    const std::string_view text = line;
    const size_t equals = text.find('=');
    if (equals != std::string_view::npos && equal_ignoring_case(trim(text.substr(0, equals)), key)) {
      return std::string(trim(text.substr(equals + 1)));
    }
  }
  return {};
}

// lib/python3.11 and its like.
Folders version_folders(const fs::path& prefix, const std::string& interpreter) {
  Folders folders;
  for (const char* lib : {"lib", "lib64"}) {
    const fs::path exact = prefix / lib / interpreter;
    const bool has_minor = contains(interpreter, ".");
    append_folders(folders, has_minor ? Folders{exact} : folders_in(prefix / lib, "python"));
  }
  return folders;
}

Folders site_folders(const fs::path& prefix, const std::string& interpreter) {
  Folders sites;
  // Debian's and Fedora's pip install under /usr/local for the Python of /usr.
  for (const fs::path& root : prefix == "/usr" ? Folders{"/usr/local", prefix} : Folders{prefix}) {
    for (const fs::path& folder : version_folders(root, interpreter)) {
      append_folders(sites, {folder / "site-packages", folder / "dist-packages"});
    }
  }
  append_folders(sites, {prefix / "lib/python3/dist-packages"});
  return sites;
}

Folders user_site_folders(const std::string& interpreter) {
  const char* home = std::getenv("HOME");
  const char* base = std::getenv("PYTHONUSERBASE");
  const bool unknown = !contains(interpreter, ".") || (home == nullptr && base == nullptr);
  if (unknown || std::getenv("PYTHONNOUSERSITE") != nullptr) return {};
  return site_folders(base != nullptr ? fs::path(base) : fs::path(home) / ".local", interpreter);
}

bool is_wrapper_script(const fs::path& file) {
  std::array<char, 2> start{};
  std::ifstream(file).read(start.data(), start.size());
  return start == std::array{'#', '!'};
}

// Empty if the wrapper gives no answer in time.
fs::path ask_for_executable(const fs::path& wrapper) {
  const Descriptor ignored = memory_file();
  const Descriptor answer = memory_file();
  try {
    const Child python({.command = {wrapper, "-c", "import sys; print(sys.executable)"},
                        .descriptors = {{STDIN_FILENO, ignored.get()},
                                        {STDOUT_FILENO, answer.get()},
                                        {STDERR_FILENO, ignored.get()}},
                        .own_group = true,
                        .dies_with_thread = true});
    python.wait(Seconds(20));
  } catch (const std::system_error&) {
    return {};
  }
  // A wrapper may print a banner first.
  const std::string printed = tail_of(answer, 4 * KiB);
  return split(trim(printed), '\n').back();
}

// bin/python is a link to the interpreter with the full name, if it still leads anywhere.
std::string interpreter_of(const fs::path& prefix, const fs::path& executable) {
  std::error_code error;
  std::string name = fs::canonical(executable, error).filename().string();
  if (contains(name, ".") && !version_folders(prefix, name).empty()) return name;
  const Folders versions = version_folders(prefix, "python");
  return versions.size() == 1 ? versions.front().filename().string() : "python";
}

// The Python installation whose packages an environment sees; none for a virtualenv that keeps to itself.
std::optional<fs::path> installation_behind(const fs::path& prefix) {
  if (!is_there(prefix / "pyvenv.cfg")) return prefix;
  const bool inherits = equal_ignoring_case(venv_setting(prefix, "include-system-site-packages"), "true");
  const fs::path home = venv_setting(prefix, "home");
  return inherits && !home.empty() ? std::optional(home.parent_path()) : std::nullopt;
}

}  // namespace

std::optional<PythonEnvironment> environment_at(const fs::path& folder) {
  if (!is_there(folder / "pyvenv.cfg") && !is_there(folder / "conda-meta") &&
      site_folders(folder, "python").empty()) {
    return std::nullopt;
  }
  return PythonEnvironment{folder, interpreter_of(folder, folder / "bin/python3")};
}

std::optional<PythonEnvironment> environment_of(const fs::path& executable) {
  if (!executable.filename().string().starts_with("python")) return std::nullopt;
  const auto around = [](const fs::path& file) -> std::optional<PythonEnvironment> {
    const fs::path prefix = file.parent_path().parent_path();
    if (file.empty() || !environment_at(prefix)) return std::nullopt;
    return PythonEnvironment{prefix, interpreter_of(prefix, file)};
  };
  // A virtualenv's Python is a link to the one that made it, so the link must not be followed.
  if (is_there(executable.parent_path().parent_path() / "pyvenv.cfg")) return around(executable);
  if (is_wrapper_script(executable)) {
    if (auto asked = around(ask_for_executable(executable))) return asked;
  }
  std::error_code error;
  return around(fs::canonical(executable, error));
}

Folders wheel_folders(const fs::path& site_packages) {
  Folders by_package;  // nvidia/cudnn/lib, nvidia/cublas/lib
  Folders by_toolkit;  // from CUDA 13, the toolkit's wheels share nvidia/cu13/lib
  bool toolkit_first = false;
  for (const fs::path& package : folders_in(site_packages / "nvidia")) {
    const std::string name = package.filename().string();
    const bool is_toolkit = name.starts_with("cu") && parse_integer(name.substr(2));
    (is_toolkit ? by_toolkit : by_package).push_back(package / "lib");
    // An upgrade can leave the cuBLAS of CUDA 12 behind; cuDNN's wheel says which CUDA is in use.
    if (is_toolkit && !folders_in(site_packages, "nvidia_cudnn_" + name + "-").empty()) toolkit_first = true;
  }
  Folders folders;
  append_folders(folders, toolkit_first ? by_toolkit : by_package);
  append_folders(folders, toolkit_first ? by_package : by_toolkit);
  // Older PyTorch wheels bundle the libraries, and use those whatever else is installed.
  const fs::path torch = site_packages / "torch/lib";
  if (!libraries_in(torch).empty()) folders.insert(folders.begin(), torch);
  return folders;
}

Folders import_folders(const PythonEnvironment& environment) {
  const auto& [prefix, interpreter] = environment;
  Folders sites = folders_of_variable("PYTHONPATH");
  if (is_there(prefix / "pyvenv.cfg")) append_folders(sites, site_folders(prefix, interpreter));
  if (const auto installation = installation_behind(prefix)) {
    append_folders(sites, user_site_folders(interpreter));
    append_folders(sites, site_folders(*installation, interpreter));
  }
  return sites;
}

Folders library_folders(const PythonEnvironment& environment) {
  Folders folders;
  for (const fs::path& site : import_folders(environment)) append_folders(folders, wheel_folders(site));
  const auto installation = installation_behind(environment.prefix);
  if (installation && is_there(*installation / "conda-meta"))
    append_folders(folders, {*installation / "lib"});
  return folders;
}

std::optional<fs::path> own_environment() {
  std::error_code error;
  fs::path prefix = fs::read_symlink("/proc/self/exe", error).parent_path().parent_path();
  const auto has_our_package = [](const fs::path& site) { return is_there(site / "gpurepro"); };
  if (error || std::ranges::none_of(site_folders(prefix, "python"), has_our_package)) return std::nullopt;
  return prefix;
}

Folders registered_conda_environments() {
  Folders environments;
  const char* home = std::getenv("HOME");
  std::ifstream registered(fs::path(home != nullptr ? home : "/") / ".conda/environments.txt");
  for (std::string line; std::getline(registered, line);) {
    if (!trim(line).empty()) environments.emplace_back(trim(line));
  }
  return environments;
}

std::optional<fs::path> conda_environment(const std::string& name) {
  if (contains(name, "/")) return std::nullopt;
  Folders roots = folders_of_variable("MAMBA_ROOT_PREFIX");
  for (const fs::path& program : folders_of_variable("CONDA_EXE"))
    roots.push_back(program.parent_path().parent_path());
  Folders candidates = name == "base" ? roots : Folders{};
  for (const char* variable : {"CONDA_ENVS_PATH", "CONDA_ENVS_DIRS"}) {
    for (const fs::path& folder : folders_of_variable(variable)) candidates.push_back(folder / name);
  }
  for (const fs::path& root : roots) candidates.push_back(root / "envs" / name);
  for (const fs::path& home : folders_of_variable("HOME")) candidates.push_back(home / ".conda/envs" / name);
  for (const fs::path& registered : registered_conda_environments()) {
    if (registered.filename() == name) candidates.push_back(registered);
  }
  const auto found = std::ranges::find_if(
      candidates, [](const fs::path& folder) { return is_there(folder / "conda-meta"); });
  return found == candidates.end() ? std::nullopt : std::optional(*found);
}

}  // namespace gpurepro::inline stack
