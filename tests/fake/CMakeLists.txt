# The fake driver, NVML, cuDNN and cuBLAS; see README.md. They are never installed.

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_UNITY_BUILD ${GPUREPRO_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_library(fake_headers INTERFACE)
target_include_directories(fake_headers INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fake_headers INTERFACE cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(fake_headers INTERFACE -Wno-deprecated-declarations)

# Only the files that compute repay optimisation.
add_compile_options(-O0)
file(GLOB computing CONFIGURE_DEPENDS arithmetic/*.cpp ../ops/*/fake/arithmetic.cpp driver/*_kernels.cpp)
set_source_files_properties(${computing} PROPERTIES COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(driver/checking_kernels.cpp PROPERTIES COMPILE_OPTIONS -O3)
set_source_files_properties(arithmetic/product.cpp PROPERTIES COMPILE_DEFINITIONS DNNL_LIBRARY="${DNNL_LIBRARY}")

function(fake_part name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} OBJECT ${sources})
  target_link_libraries(${name} PRIVATE fake_headers)
endfunction()

# Only the names that start with `prefix` are exported, so each library keeps its own settings.
function(fake_library file folder prefix)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${file}.map)
  string(REPLACE "-" "_" version ${file})
  file(CONFIGURE OUTPUT ${script} CONTENT "${version} { global: ${prefix}*; local: *; };\n")
  add_library(fake_${file} SHARED)
  target_link_libraries(fake_${file} PRIVATE ${ARGN} fake_model fake_headers)
  target_link_options(fake_${file} PRIVATE LINKER:--version-script=${script},--no-undefined,-Bsymbolic)
  set_target_properties(fake_${file} PROPERTIES OUTPUT_NAME ${file} PREFIX "" SUFFIX "" LINKER_LANGUAGE CXX
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  add_dependencies(fake_stack fake_${file})
endfunction()

add_custom_target(fake_stack)
file(GLOB model_sources CONFIGURE_DEPENDS settings.cpp model/*.cpp arithmetic/*.cpp ../ops/*/fake/arithmetic.cpp)
add_library(fake_model STATIC ${model_sources})
target_link_libraries(fake_model PRIVATE fake_headers)

fake_part(fake_driver driver/*.cpp)
target_include_directories(fake_driver PRIVATE ${PROJECT_BINARY_DIR}/kernels)
fake_part(fake_nvml nvml/*.cpp)
fake_part(fake_cudnn_7 cudnn/*.cpp ../ops/*/fake/cudnn.cpp)
fake_part(fake_cudnn_8 cudnn/since_8/*.cpp ../ops/*/fake/since_8/*.cpp)
fake_part(fake_cudnn_9 cudnn/since_9/*.cpp)
fake_part(fake_cublas_shared cublas/library.cpp cublas/matmul.cpp cublas/fusion.cpp)
fake_part(fake_cublas cublas/handle.cpp cublas/gemm.cpp)
fake_part(fake_cublas_lt cublas/lt_*.cpp)

fake_library(libcuda.so.1 driver cu fake_driver)
fake_library(libnvidia-ml.so.1 driver nvml fake_nvml)
fake_library(libcudnn.so.7 old cudnn fake_cudnn_7)
fake_library(libcudnn.so.8 old cudnn fake_cudnn_7 fake_cudnn_8)
fake_library(libcudnn.so.9 lib cudnn fake_cudnn_7 fake_cudnn_8 fake_cudnn_9)
fake_library(libcublas.so.13 lib cublas fake_cublas_shared fake_cublas)
fake_library(libcublasLt.so.13 lib cublas fake_cublas_shared fake_cublas_lt)
