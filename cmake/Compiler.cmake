# The language standard, warnings and precompiled headers that every target shares.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
if(NOT DEFINED GPUREPRO_UNITY AND CMAKE_BUILD_TYPE MATCHES "Rel|Sanitize")
  set(GPUREPRO_UNITY ON)
endif()

# Designated initializers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 raises both inside std::string and std::variant at -O2 (GCC bugs 105329 and 80635).
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
  if(GPUREPRO_UNITY)
    # Joined files see each other's private names, and count as headers.
    add_compile_options(-Wno-shadow -Wshadow=local -Wno-subobject-linkage)
  endif()
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  # As on x86-64: a log's bytes are signed, and host arithmetic rounds after each product.
  add_compile_options(-fsigned-char -ffp-contract=off -Wno-psabi)
endif()
if(GPUREPRO_WERROR)
  add_compile_options(-Werror)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_FLAGS_SANITIZE
    "-O0 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS")

set(GPUREPRO_PRECOMPILED_HEADERS
    <algorithm> <array> <chrono> <cmath> <filesystem> <functional> <map> <memory> <mutex> <optional> <set>
    <span> <string> <variant> <vector> <fmt/format.h> <fmt/ranges.h>)
