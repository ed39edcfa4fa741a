# shellcheck shell=bash
# Sourced by the scripts that build: finds or installs what a build needs.
# Each use_* function adds its findings to cmake_options.
# shellcheck disable=SC2034 # the scripts that source this use the variables

source "$(dirname "${BASH_SOURCE[0]}")/packages.sh"

checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
cmake_options=()
cuda_roots=()
glibc_floor=2.17
conda_compiler=$cache/compilers/bin/$(uname -m)-conda-linux-gnu-g++
arm_sysroot=$cache/arm-compilers/aarch64-conda-linux-gnu/sysroot

# conda-forge's GCC against an old glibc, and CUDA 12.0, whose kernels still cover Maxwell to Volta.
install_conda_compilers() {
  conda_install "$cache/compilers" "gxx_$conda_platform=12.4" "sysroot_$conda_platform=$glibc_floor" cuda-nvcc=12.0
}

use_conda_nvcc() {
  install_conda_compilers
  # This nvcc accepts no GCC newer than 12.
  cmake_options+=("-DNVCC=$cache/compilers/bin/nvcc"
    "-DGPUREPRO_NVCC_FLAGS=-ccbin;$conda_compiler")
}

use_conda_cuda_headers() {
  conda_install "$cache/cuda-headers" --no-deps {cuda-cudart-dev,cuda-crt-dev,cuda-cccl}_"$conda_platform=13.1" \
    cuda-{nvml,nvrtc}-dev=13.1 libcublas-dev=13.2 libcudnn-dev=9.20
  cuda_roots+=("$cache/cuda-headers" "$cache"/cuda-headers/targets/*)
}

# Debian 12 and Ubuntu 24.04 have these; older releases lack toml++ and fmt 9.
library_packages=(libarchive-dev libbz2-dev libcli11-dev libfmt-dev liblzma-dev libpugixml-dev libre2-dev
  libspdlog-dev libtomlplusplus-dev libutf8proc-dev libzstd-dev nlohmann-json3-dev rapidjson-dev zlib1g-dev)
product_packages=(ca-certificates g++ cmake ninja-build python3 python3-venv "${library_packages[@]}")
test_packages=(bzip2 libbenchmark-dev libdnnl-dev libgmock-dev libgtest-dev xz-utils zip zstd)

# use_packages PACKAGE...: they may be there by other means, which CMake will tell.
use_packages() {
  apt_install "$@" || say "Going on with what is installed."
}

# use_unpacked_libraries DEBIAN_ARCHITECTURE: a copy of the libraries in the cache, with no C library beside them.
use_unpacked_libraries() {
  local folder=$cache/libraries-$1
  # Since mid-2023 RE2 needs Abseil.
  apt_unpack "$folder" "$1" "${library_packages[@]}" libabsl-dev || return 1
  cmake_options+=("-DCMAKE_INCLUDE_PATH=$folder/usr/include" "-DCMAKE_LIBRARY_PATH=$(echo "$folder"/usr/lib/*-linux-gnu)")
}

use_libraries_without_root() {
  [[ -z $(missing_packages "${library_packages[@]}") ]] ||
    use_unpacked_libraries "$(dpkg --print-architecture 2>/dev/null)" || say "Going on with what is installed."
}

# Debian 12 has no inja. The templates need 3.5.
use_inja() {
  local prefix
  for prefix in /usr/local /usr "$cache/inja"; do
    grep -Eqs 'Version 3\.([5-9]|[1-9][0-9])' "$prefix/include/inja/inja.hpp" && break
  done || conda_install "$prefix" --no-deps inja=3.5 || say "Going on without inja from conda-forge."
  cmake_options+=("-DGPUREPRO_INJA_ROOT=$prefix")
}

# Only the headers are used, which every one of its wheels holds. Naming one wheel suits any machine's Python.
use_cudnn_frontend() {
  pip_unpack "$cache/cudnn-frontend" --platform manylinux_2_28_x86_64 --python-version 3.11 \
    nvidia-cudnn-frontend==1.23.0 || say "Going on without cudnn-frontend from PyPI."
  cmake_options+=("-DGPUREPRO_CUDNN_FRONTEND_ROOT=$cache/cudnn-frontend")
}

# Makes, checks and installs wheels.
wheel_tools=$cache/wheel-tools
install_wheel_tools() {
  pip_install "$wheel_tools" auditwheel==6.8.2 patchelf scikit-build-core==1.1.2 uv==0.13.8
}

# pack_wheel EXECUTABLE FOLDER: leaves a wheel of the checkout's Python package and that executable in FOLDER.
pack_wheel() {
  "$wheel_tools/bin/uv" build -q --wheel --offline --no-cache --no-build-isolation --python "$wheel_tools" \
    -C "cmake.define.GPUREPRO_EXECUTABLE=$1" --out-dir "$2" "$checkout"
}

# defined_number HEADER MACRO: prints the macro's value, or 0.
defined_number() {
  awk -v macro="$2" '$1 == "#define" && $2 == macro { value = $3 } END { print value + 0 }' "$1" 2>/dev/null || echo 0
}

# The machine's own toolkit as far as it serves, and conda-forge for the rest.
use_cuda() {
  local nvcc toolkit
  nvcc=$(PATH=${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin command -v nvcc) || nvcc=
  if [[ -n $nvcc ]] && "$nvcc" --version | grep -Eq 'release (1[2-9]|[2-9][0-9])\.'; then
    cmake_options+=("-DNVCC=$nvcc")
    toolkit=$(dirname "$(dirname "$(realpath "$nvcc")")")
    # Older headers lack calls that the worker looks for in newer libraries.
    if (($(defined_number "$toolkit/include/cuda.h" CUDA_VERSION) >= 13000)) &&
      (($(defined_number "$toolkit/include/cudnn_version.h" CUDNN_MAJOR) >= 9)); then
      cuda_roots+=("$toolkit")
      [[ -f $toolkit/include/nvml.h && -f $toolkit/include/nvrtc.h && -f $toolkit/include/cublasLt.h ]] && return 0
    fi
  else
    use_conda_nvcc
  fi
  use_conda_cuda_headers
}

use_ccache() {
  have ccache || return 0
  cmake_options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
  # So that a clone in another folder hits the cache, precompiled headers and all.
  export CCACHE_BASEDIR=$checkout CCACHE_NOHASHDIR=1
  export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
}

# configure FOLDER OPTION...: a build of the checkout that holds this script.
configure() {
  local folder=$1 python
  shift
  use_inja
  use_cudnn_frontend
  python=$(recent_python) && cmake_options+=("-DPython3_EXECUTABLE=$python")
  [[ -f $folder/CMakeCache.txt ]] || ! have ninja || cmake_options+=(-G Ninja)
  use_ccache
  [[ -z ${CI-} ]] || cmake_options+=(-DGPUREPRO_WERROR=ON)
  export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
  cmake -S "$checkout" -B "$folder" --log-level=WARNING "${cmake_options[@]}" \
    "-DGPUREPRO_CUDA_ROOTS=$(IFS=';' && echo "${cuda_roots[*]}")" "$@" >&2
}
