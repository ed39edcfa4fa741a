// A library opened at run time, whose functions are called with the types that its real header gives.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "worker/libraries/breadcrumb.h"

namespace gpurepro::inline worker {

// It is never closed: NVIDIA's libraries do not survive being unloaded.
class SharedLibrary {
 public:
  // Turns a status other than 0 from `call` into a failure.
  using Explain = Failure (*)(const char* call, int status);

  SharedLibrary(std::string title, Explain explain) : title_(std::move(title)), explain_(explain) {}

  MaybeFailure open(const std::string& file);
  void* handle() const { return handle_; }
  bool is_open() const { return handle_ != nullptr; }

  // The file that was really mapped, with links followed.
  std::string path() const;

  // Null if this release lacks it.
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

  // A function that this release lacks gives a failure whose outcome is `skipped`.
  template <class Function, class... Arguments>
  MaybeFailure call(const char* name, Arguments... arguments) const {
    auto* function = find<Function>(name);
    if (function == nullptr) return lacks(name);
    mark_call(name);
    const auto status = static_cast<int>(function(arguments...));
    mark_call("");
    return status == 0 ? MaybeFailure() : explain_(name, status);
  }

 private:
  void* address_of(const char* name) const;
  Failure lacks(const char* name) const;

  std::string title_;
  Explain explain_;
  void* handle_ = nullptr;
  mutable std::mutex mutex_;
  mutable std::map<std::string, void*, std::less<>> addresses_;
};

}  // namespace gpurepro::inline worker

// The header's macros apply to the name as well as to the type, so cuMemAlloc becomes cuMemAlloc_v2.
#define GPUREPRO_QUOTE(name) #name
#define LIBRARY_FIND(library, function) (library).find<decltype(function)>(GPUREPRO_QUOTE(function))
#define LIBRARY_CALL(library, function, ...) \
  (library).call<decltype(function)>(GPUREPRO_QUOTE(function) __VA_OPT__(, ) __VA_ARGS__)
