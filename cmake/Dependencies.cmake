# Third-party code. All of it is header-only or static, and CUDA contributes headers alone, so the
# executable needs nothing but the C library to start.

find_path(ARCHIVE_INCLUDE_DIR archive.h REQUIRED)
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
find_path(CUDNN_FRONTEND_INCLUDE_DIR cudnn_frontend.h HINTS ${GPUREPRO_CUDNN_FRONTEND_ROOT}/include REQUIRED)
find_path(FMT_INCLUDE_DIR fmt/format.h REQUIRED)
find_path(INJA_INCLUDE_DIR inja/inja.hpp HINTS ${GPUREPRO_INJA_ROOT}/include REQUIRED)
find_path(JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
find_path(PUGIXML_INCLUDE_DIR pugixml.hpp REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/encodedstream.h REQUIRED)
find_path(RE2_INCLUDE_DIR re2/re2.h REQUIRED)
find_path(SPDLOG_INCLUDE_DIR spdlog/spdlog.h REQUIRED)
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(ARCHIVE_LIBRARY libarchive.a REQUIRED)
find_library(BZIP2_LIBRARY libbz2.a REQUIRED)
find_library(LZMA_LIBRARY liblzma.a REQUIRED)
find_library(PUGIXML_LIBRARY libpugixml.a REQUIRED)
find_library(RE2_LIBRARY libre2.a REQUIRED)
find_library(UTF8PROC_LIBRARY libutf8proc.a REQUIRED)
find_library(ZLIB_LIBRARY libz.a REQUIRED)
find_library(ZSTD_LIBRARY libzstd.a REQUIRED)
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)

# Since mid-2023 RE2 needs Abseil, whose archives depend on each other in circles.
file(STRINGS ${RE2_INCLUDE_DIR}/re2/re2.h re2_needs_abseil REGEX "#include \"absl/")
if(re2_needs_abseil)
  get_filename_component(folder ${RE2_LIBRARY} DIRECTORY)
  file(GLOB archives ${folder}/libabsl_*.a)
  set(RE2_LIBRARY -Wl,--start-group ${RE2_LIBRARY} ${archives} -Wl,--end-group)
endif()

# libarchive calls Nettle only when it is given a password, which it never is. With those references weak,
# the executable takes in no code under the LGPL.
set(archive_without_ciphers ${PROJECT_BINARY_DIR}/libarchive.a)
if(${ARCHIVE_LIBRARY} IS_NEWER_THAN ${archive_without_ciphers})
  execute_process(COMMAND ${CMAKE_OBJCOPY} --wildcard --weaken-symbol=nettle_* ${ARCHIVE_LIBRARY}
                          ${archive_without_ciphers} COMMAND_ERROR_IS_FATAL ANY)
endif()

add_library(third_party INTERFACE)
target_include_directories(third_party SYSTEM INTERFACE
  ${CLI11_INCLUDE_DIR} ${FMT_INCLUDE_DIR} ${JSON_INCLUDE_DIR} ${RE2_INCLUDE_DIR} ${SPDLOG_INCLUDE_DIR}
  ${TOML_INCLUDE_DIR} ${ARCHIVE_INCLUDE_DIR} ${RAPIDJSON_INCLUDE_DIR}
  ${PUGIXML_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR})
target_compile_definitions(third_party INTERFACE FMT_HEADER_ONLY SPDLOG_FMT_EXTERNAL)
target_link_libraries(third_party INTERFACE ${RE2_LIBRARY} ${archive_without_ciphers} ${BZIP2_LIBRARY}
  ${LZMA_LIBRARY} ${ZSTD_LIBRARY} ${ZLIB_LIBRARY} ${PUGIXML_LIBRARY} ${UTF8PROC_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})

set(GPUREPRO_CUDA_ROOTS "$ENV{CUDA_HOME};/usr/local/cuda" CACHE STRING
    "Folders to search for nvcc and for the CUDA, cuDNN and NVML headers")
find_program(NVCC nvcc HINTS ${GPUREPRO_CUDA_ROOTS} PATH_SUFFIXES bin REQUIRED)
add_library(cuda_headers INTERFACE)
foreach(header cuda cublasLt cudnn nvml nvrtc)
  string(TOUPPER ${header}_INCLUDE_DIR folder)
  find_path(${folder} ${header}.h HINTS ${GPUREPRO_CUDA_ROOTS}
            PATH_SUFFIXES include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include REQUIRED)
  target_include_directories(cuda_headers SYSTEM INTERFACE ${${folder}})
endforeach()
