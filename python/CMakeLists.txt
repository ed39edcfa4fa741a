# What pip builds: the executable goes into the environment's bin/, beside the package in gpurepro/.

cmake_minimum_required(VERSION 3.22)
project(gpurepro_wheel LANGUAGES NONE)

set(GPUREPRO_EXECUTABLE "" CACHE FILEPATH "A finished executable to pack; without one, scripts/build makes it")

if(NOT GPUREPRO_EXECUTABLE)
  get_filename_component(root ${PROJECT_SOURCE_DIR} DIRECTORY)
  get_filename_component(cmake_folder ${CMAKE_COMMAND} DIRECTORY)
  separate_arguments(arguments UNIX_COMMAND "$ENV{CMAKE_ARGS}")
  # A folder inside the tree lets ccache share the work of other builds. It starts afresh, since the CMake and
  # Ninja that pip lent to an earlier build are gone. PYTHONPATH is pip's isolation, which other Pythons must not see.
  set(folder ${root}/build-wheel)
  add_custom_target(executable ALL
    COMMAND ${CMAKE_COMMAND} -E rm -f ${folder}/CMakeCache.txt
    COMMAND ${CMAKE_COMMAND} -E env --unset=PYTHONPATH "PATH=${cmake_folder}:$ENV{PATH}"
            bash ${root}/scripts/build --no-root --folder ${folder} ${arguments}
    USES_TERMINAL VERBATIM)
  set(GPUREPRO_EXECUTABLE ${folder}/gpurepro)
endif()

install(PROGRAMS ${GPUREPRO_EXECUTABLE} DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME gpurepro)
