#include "stack/inventory.h"

#include <algorithm>

#include "process/child.h"
#include "stack/python_environment.h"
#include "stack/search.h"
#include "text/bad_input.h"

namespace gpurepro::inline stack {
namespace {

namespace fs = std::filesystem;

void add_if_new(Inventory& inventory, FoundStack found) {
  const auto has_this_cudnn = [&](const FoundStack& known) {
    return known.stack.cudnn && same_file(*known.stack.cudnn, *found.stack.cudnn);
  };
  if (found.stack.cudnn && std::ranges::none_of(inventory.stacks, has_this_cudnn)) {
    inventory.stacks.push_back(std::move(found));
  }
}

void add_place(Inventory& inventory, const fs::path& place, StackSource source, const LoaderPath& loader) {
  try {
    add_if_new(inventory, {find_stack(place.string(), loader), source});
  } catch (const BadInput&) {  // NOLINT(bugprone-empty-catch): these places are guesses, and most are absent.
  }
}

// The copy with the same soname that the loader reaches first, unless that is this very file.
std::optional<fs::path> preferred_copy(const LibraryFiles& reachable, const fs::path& path) {
  const auto first = std::ranges::find_if(
      reachable, [&](const LibraryFile& file) { return file.path.filename() == path.filename(); });
  if (first == reachable.end() || same_file(first->path, path)) return std::nullopt;
  return first->path;
}

}  // namespace

StackPlaces usual_stack_places() {
  StackPlaces places{.loader = this_loader_path()};
  const auto add_variables = [](std::vector<fs::path>& list, std::initializer_list<const char*> variables) {
    for (const char* name : variables) std::ranges::copy(folders_of_variable(name), std::back_inserter(list));
  };
  add_variables(places.environments, {"VIRTUAL_ENV", "CONDA_PREFIX"});
  if (const auto own = own_environment()) places.environments.push_back(*own);
  if (const auto python = find_program("python3")) places.environments.push_back(*python);
  places.environments.insert(places.environments.end(), {".venv", "venv"});
  std::ranges::copy(registered_conda_environments(), std::back_inserter(places.environments));
  add_variables(places.toolkits, {"CUDA_HOME", "CUDA_PATH"});
  for (const char* parent : {"/usr/local", "/opt"}) {
    std::ranges::copy(folders_in(parent, "cud"), std::back_inserter(places.toolkits));
  }
  return places;
}

Inventory take_inventory(const StackPlaces& places) {
  Inventory inventory;
  const Stack chosen = find_stack("", places.loader);
  if (chosen.cudnn || chosen.cublas) inventory.stacks.push_back({chosen, StackSource::loader});

  const LibraryFiles reachable = libraries_on(places.loader);
  for (const LibraryFile& file : reachable) {
    const auto winner = preferred_copy(reachable, file.path);
    if (winner && file.kind != LibraryKind::cublas_lt) inventory.shadows.push_back({*winner, file.path});
    if (file.kind != LibraryKind::cudnn) continue;
    Stack stack = find_stack(file.path.parent_path().string(), places.loader);
    if (stack.cudnn != file.path) stack = find_stack(file.path.string(), places.loader);
    add_if_new(inventory, {stack, StackSource::loader_path, winner});
  }
  for (const fs::path& place : places.environments) {
    add_place(inventory, place, StackSource::environment, places.loader);
  }
  for (const fs::path& place : places.toolkits)
    add_place(inventory, place, StackSource::toolkit, places.loader);
  return inventory;
}

Inventory inventory_of(const Stack& stack, const LoaderPath& loader) {
  Inventory inventory{.stacks = {{stack, StackSource::given}}};
  // A wheel's run path comes after LD_LIBRARY_PATH, and before the loader's cache.
  const LibraryFiles ahead = libraries_on({.library_path = loader.library_path});
  for (const auto& path : {stack.cudnn, stack.cublas}) {
    const auto winner = path ? preferred_copy(ahead, *path) : std::nullopt;
    if (winner) inventory.shadows.push_back({*winner, *path});
    if (winner && path == stack.cudnn) inventory.stacks[0].shadowed_by = winner;
  }
  return inventory;
}

}  // namespace gpurepro::inline stack
