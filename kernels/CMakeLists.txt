# Compiles the kernels to one fat binary and embeds it. The driver API loads it, so nothing links cudart.

set(GPUREPRO_CUDA_ARCHITECTURE all-major CACHE STRING
    "nvcc's -arch: all-major is machine code for each generation that the toolkit knows, plus PTX")
set(GPUREPRO_NVCC_FLAGS "" CACHE STRING "More arguments for nvcc, such as -ccbin")
set(GPUREPRO_KERNEL_IMAGE "" CACHE FILEPATH "The kernels.fatbin of another build of this tree, to embed as it is")

file(GLOB headers CONFIGURE_DEPENDS *.h *.cuh)
# A kind's header declares its own kernels, so no list names them.
file(GLOB includes RELATIVE ${PROJECT_SOURCE_DIR} *.h)
list(TRANSFORM includes REPLACE "(.+)" "#include \"\\1\"\n")
string(JOIN "" includes ${includes})
file(CONFIGURE OUTPUT every_kernel_header.h CONTENT "${includes}")

set(image ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
add_custom_command(OUTPUT ${image}
  COMMAND ${NVCC} --fatbin -std=c++17 -O3 -arch=${GPUREPRO_CUDA_ARCHITECTURE} -Xfatbin=-compress-all
          -Wno-deprecated-gpu-targets ${GPUREPRO_NVCC_FLAGS} "$<$<BOOL:${GPUREPRO_WERROR}>:-Werror=all-warnings>"
          -I${PROJECT_SOURCE_DIR} -I${CMAKE_CURRENT_BINARY_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -o ${image}
  DEPENDS kernels.cu ${headers} ${CMAKE_CURRENT_BINARY_DIR}/every_kernel_header.h
  COMMENT "Compiling the kernels for ${GPUREPRO_CUDA_ARCHITECTURE}" COMMAND_EXPAND_LISTS VERBATIM)

if(GPUREPRO_KERNEL_IMAGE)
  set(image ${GPUREPRO_KERNEL_IMAGE})
endif()
get_filename_component(image_folder ${image} DIRECTORY)

add_library(kernel_image STATIC)
target_include_directories(kernel_image PRIVATE ${PROJECT_SOURCE_DIR}/repro)
embed_files(kernel_image worker kernel_image_files ${image_folder} ${image})
