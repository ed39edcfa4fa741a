# One library holds every folder but cli/, for the executable, the tests and the benchmarks.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.cpp)
list(REMOVE_ITEM sources ${cli_sources})

add_library(repro STATIC)
target_include_directories(repro PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR})
target_link_libraries(repro PUBLIC third_party cuda_headers kernel_image)
target_precompile_headers(repro PRIVATE ${GPUREPRO_PRECOMPILED_HEADERS})
set_source_files_properties(text/version.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUREPRO_VERSION="${PROJECT_VERSION}" SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(report/export/render.cpp PROPERTIES
  COMPILE_OPTIONS "-idirafter;${INJA_INCLUDE_DIR}" SKIP_PRECOMPILE_HEADERS ON)
# Only this file sees cudnn-frontend. It runs once for each graph, and optimising it would take a minute.
set_source_files_properties(ops/attention/frontend.cpp PROPERTIES
  COMPILE_OPTIONS "-isystem;${CUDNN_FRONTEND_INCLUDE_DIR};-O0;-fno-sanitize=all" SKIP_PRECOMPILE_HEADERS ON)
# These scan gigabytes of log, or compute references on the host, so a sanitized build optimises them.
set(optimised_folders "^(text|logs|ops_|worker_checking)")
add_sources(repro ${sources})

file(GLOB_RECURSE scenario_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/scenarios/*.toml)
embed_files(repro scenario built_in_scenario_files ${PROJECT_SOURCE_DIR}/scenarios ${scenario_files})

file(GLOB knowledge_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/knowledge/*/*.toml knowledge/*.h)
set(knowledge_compiler ${PROJECT_SOURCE_DIR}/scripts/compile_knowledge.py)
add_custom_command(OUTPUT knowledge_tables.cpp
  COMMAND Python3::Interpreter ${knowledge_compiler} knowledge_tables.cpp
  DEPENDS ${knowledge_compiler} ${knowledge_files} scenario/origin.h
  COMMENT "Compiling knowledge/" VERBATIM)
target_sources(repro PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/knowledge_tables.cpp)
embed_files(repro cards card_files ${PROJECT_SOURCE_DIR}/knowledge ${PROJECT_SOURCE_DIR}/knowledge/cards.toml)

file(GLOB_RECURSE asset_files CONFIGURE_DEPENDS report/assets/*)
if(asset_files)
  embed_files(repro report report_assets ${CMAKE_CURRENT_SOURCE_DIR}/report/assets ${asset_files})
endif()

file(GLOB op_templates CONFIGURE_DEPENDS ops/*/*.in)
embed_files(repro report op_templates ${CMAKE_CURRENT_SOURCE_DIR}/ops ${op_templates})

add_executable(gpurepro)
add_sources(gpurepro ${cli_sources})
target_link_libraries(gpurepro PRIVATE repro)
if(CMAKE_BUILD_TYPE MATCHES Rel)
  target_link_options(gpurepro PRIVATE -static-libstdc++ -static-libgcc)
endif()
target_precompile_headers(gpurepro REUSE_FROM repro)
set_target_properties(gpurepro PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
