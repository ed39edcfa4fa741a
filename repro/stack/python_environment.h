// Where a Python job finds its own CUDA libraries, read from the environment's layout on disk.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace gpurepro::inline stack {

struct PythonEnvironment {
  std::filesystem::path prefix;
  std::string interpreter;  // "python3.11", or as much of that as is known
};

// If the folder is a virtualenv, a conda environment or a Python installation.
std::optional<PythonEnvironment> environment_at(const std::filesystem::path& folder);

// The environment that a Python executable runs in. A wrapper script, such as pyenv's shim, is run to
// ask it. Nothing if the file is no Python.
std::optional<PythonEnvironment> environment_of(const std::filesystem::path& executable);

// The library folders of the wheels in one site-packages folder, in the order that they are searched.
std::vector<std::filesystem::path> wheel_folders(const std::filesystem::path& site_packages);

// Every site-packages that the environment imports from, in that order.
std::vector<std::filesystem::path> import_folders(const PythonEnvironment& environment);

// The library folders of those, then conda's own.
std::vector<std::filesystem::path> library_folders(const PythonEnvironment& environment);

// The environment whose bin/ holds this executable, if our wheel put it there.
std::optional<std::filesystem::path> own_environment();

// The conda environment of this name, among those that conda has registered or keeps in its usual folders.
std::optional<std::filesystem::path> conda_environment(const std::string& name);

// Those in ~/.conda/environments.txt.
std::vector<std::filesystem::path> registered_conda_environments();

}  // namespace gpurepro::inline stack
