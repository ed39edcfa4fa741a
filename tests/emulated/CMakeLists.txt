# The tests of the log readers, for a cross build; scripts/test-arm runs them. The others start workers, and an
# emulated program cannot start another.

# Debian's own archives of GoogleTest need a newer glibc than a release has.
set(gtest /usr/src/googletest/googletest)
set(gmock /usr/src/googletest/googlemock)
add_library(gmock_main STATIC ${gtest}/src/gtest-all.cc ${gmock}/src/gmock-all.cc ${gmock}/src/gmock_main.cc)
target_include_directories(gmock_main SYSTEM PUBLIC ${gtest}/include ${gmock}/include PRIVATE ${gtest} ${gmock})
target_compile_options(gmock_main PRIVATE -O0)

set(tests ${PROJECT_SOURCE_DIR}/tests)
file(GLOB sources CONFIGURE_DEPENDS ${tests}/logs/*_test.cpp ${tests}/logs/input/*_test.cpp
     ${tests}/logs/api/api_log_test.cpp ${tests}/diagnosis/log/*_test.cpp ${tests}/text/*_test.cpp)
foreach(name api_log_text mangling packing paths process sample_logs scratch_folder)
  list(APPEND sources ${tests}/support/${name}.cpp)
endforeach()

add_executable(log_tests)
target_include_directories(log_tests PRIVATE ${tests} ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(log_tests PRIVATE repro gmock_main)
target_link_options(log_tests PRIVATE -static-libstdc++ -static-libgcc)
target_precompile_headers(log_tests PRIVATE ${GPUREPRO_PRECOMPILED_HEADERS} <gmock/gmock.h> <nlohmann/json.hpp>)
target_compile_options(log_tests PRIVATE -O0)
set_source_files_properties(${tests}/support/paths.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_DEFINITIONS "SOURCE_FOLDER=\"${PROJECT_SOURCE_DIR}\";BUILD_FOLDER=\"${PROJECT_BINARY_DIR}\"")
add_sources(log_tests ${sources})
