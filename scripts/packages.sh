# shellcheck shell=bash
# Sourced by the other scripts: installs packages from Debian, conda-forge and PyPI, once each.

cache=${GPUREPRO_CACHE:-$HOME/.cache/gpurepro}
conda_platform=linux-$(uname -m | sed s/x86_64/64/)

say() { printf '%s\n' "$*" >&2; }

die() {
  say "error: $*"
  exit 1
}

have() { command -v "$1" >/dev/null; }

# is_made STAMP WORD...: whether the same request was completed before.
is_made() { [[ -f $1 && $(<"$1") == "${*:2}" ]]; }

# missing_packages PACKAGE...: prints those that dpkg has not installed.
missing_packages() {
  local package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || echo "$package"
  done
}

need_apt() {
  have apt-get && return 0
  say "This system has no apt. Install its equivalents of: $*"
  return 1
}

# apt_install PACKAGE...: installs those that are missing. Returns 1, naming the command to run, if it cannot.
apt_install() {
  local missing sudo=()
  need_apt "$@" || return 1
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  say "Installing ${missing[*]}"
  # An update fails if any one source does, and the rest may still serve. A fresh machine is often busy with
  # upgrades of its own, so the install waits for the lock.
  "${sudo[@]}" apt-get update -qq >&2 || true
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=600 "${missing[@]}" >&2 && return 0
  say "Could not install them. As root, run: apt-get install ${missing[*]}"
  return 1
}

# apt_unpack FOLDER ARCHITECTURE PACKAGE...: the files of these packages alone, from the system's own sources.
# It keeps package lists of its own, so it needs no root and changes nothing outside FOLDER.
apt_unpack() {
  local folder=$1 stamp=$1/gpurepro-request package apt
  is_made "$stamp" "${@:2}" && return 0
  need_apt "${@:3}" || return 1
  say "Unpacking into $folder: ${*:3}"
  rm -rf "$folder"
  mkdir -p "$folder/apt/lists/partial"
  # The system's settings may name commands to run after an update, which are not ours to start.
  printf '%s\n' '#clear APT::Update::Post-Invoke;' '#clear APT::Update::Post-Invoke-Success;' >"$folder/apt/settings"
  apt=(apt-get -qq -c "$folder/apt/settings" -o "Dir::State::Lists=$folder/apt/lists" -o "Dir::Cache=$folder/apt"
    -o Dir::State::status=/dev/null -o "APT::Architecture=$2" -o "APT::Architectures=$2"
    -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update >&2 || true
  (cd "$folder/apt" && "${apt[@]}" download "${@:3}" >&2) || return 1
  for package in "$folder"/apt/*.deb; do dpkg-deb --extract "$package" "$folder" || return 1; done
  rm -rf "$folder/apt"
  echo "${*:2}" >"$stamp"
}

# Prints the path of micromamba, mamba or conda, fetching micromamba from its makers if there is none.
conda_client() {
  local client fetched=$cache/bin/micromamba
  for client in micromamba "$fetched" mamba conda; do
    command -v "$client" && return 0
  done
  say "Fetching micromamba into $fetched"
  mkdir -p "$cache/bin"
  if ! python3 -c 'import sys, urllib.request; sys.tracebacklimit = 0; urllib.request.urlretrieve(*sys.argv[1:])' \
    "https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-$conda_platform" \
    "$fetched.part"; then
    say "Could not fetch it. Put micromamba, mamba or conda on PATH and run this again."
    return 1
  fi
  chmod +x "$fetched.part" && mv "$fetched.part" "$fetched" && echo "$fetched"
}

# conda_install PREFIX ARGUMENT...: makes PREFIX from conda-forge, unless the same arguments already made it.
conda_install() {
  local prefix=$1 stamp=$1/conda-meta/gpurepro-request client output
  shift
  is_made "$stamp" "$@" && return 0
  client=$(conda_client) || return 1
  say "Installing into $prefix: $*"
  rm -rf "$prefix"
  mkdir -p "$(dirname "$prefix")"
  # The CUDA packages ask for a driver, which neither building nor testing needs.
  if ! output=$(CONDA_OVERRIDE_CUDA=13.0 "$client" create -y -p "$prefix" --override-channels -c conda-forge "$@" 2>&1); then
    say "$output"
    return 1
  fi
  echo "$*" >"$stamp"
}

# Prints the path of a Python 3.11 or later that can make a virtualenv: the machine's, or else conda-forge's.
recent_python() {
  local python
  for python in python3 /usr/bin/python3; do
    "$python" -c 'import ensurepip, tomllib' 2>/dev/null && command -v "$python" && return 0
  done
  conda_install "$cache/python" python=3.12 && echo "$cache/python/bin/python3"
}

# pip_install FOLDER REQUIREMENT...: makes a virtualenv from PyPI, unless the same requirements already made it.
pip_install() {
  local folder=$1 stamp=$1/gpurepro-request python
  shift
  is_made "$stamp" "$@" && [[ -x $folder/bin/python ]] && return 0
  python=$(recent_python) || return 1
  say "Installing into $folder: $*"
  "$python" -m venv --clear "$folder" && "$folder/bin/pip" install -q --disable-pip-version-check "$@" >&2 || return 1
  echo "$*" >"$stamp"
}

# pip_unpack FOLDER ARGUMENT...: the files of PyPI's wheels alone, unless the same arguments already made it.
pip_unpack() {
  local folder=$1 stamp=$1/gpurepro-request
  shift
  is_made "$stamp" "$@" && return 0
  pip_install "$cache/pip" pip || return 1
  say "Unpacking into $folder: $*"
  rm -rf "$folder"
  "$cache/pip/bin/pip" install -q --disable-pip-version-check --no-deps --no-compile --only-binary :all: \
    --target "$folder" "$@" >&2 || return 1
  echo "$*" >"$stamp"
}
