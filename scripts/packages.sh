# shellcheck shell=bash
# Sourced by the other scripts: installs Debian and conda-forge packages, once each.

cache=${GPUREPRO_CACHE:-$HOME/.cache/gpurepro}

say() { printf '%s\n' "$*" >&2; }

die() {
  say "error: $*"
  exit 1
}

have() { command -v "$1" >/dev/null; }

# apt_install PACKAGE...: installs those that are missing. Returns 1, naming the command to run, if it cannot.
apt_install() {
  local package missing=() sudo=()
  if ! have apt-get; then
    say "This system has no apt. Install its equivalents of: $*"
    return 1
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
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

# Prints the path of micromamba, mamba or conda, fetching micromamba from its makers if there is none.
conda_client() {
  local client fetched=$cache/bin/micromamba platform=linux-64
  for client in micromamba "$fetched" mamba conda; do
    command -v "$client" && return 0
  done
  [[ $(uname -m) == aarch64 ]] && platform=linux-aarch64
  say "Fetching micromamba into $fetched"
  mkdir -p "$cache/bin"
  have curl || apt_install curl ca-certificates
  if ! curl -fsSL -o "$fetched.part" \
    "https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-$platform"; then
    say "Could not fetch it. Put micromamba, mamba or conda on PATH and run this again."
    return 1
  fi
  chmod +x "$fetched.part" && mv "$fetched.part" "$fetched" && echo "$fetched"
}

# conda_install PREFIX ARGUMENT...: makes PREFIX from conda-forge, unless the same arguments already made it.
conda_install() {
  local prefix=$1 stamp=$1/conda-meta/gpurepro-request client output
  shift
  [[ -f $stamp && $(<"$stamp") == "$*" ]] && return 0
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

# pip_install FOLDER REQUIREMENT...: makes a virtualenv from PyPI, unless the same requirements already made it.
pip_install() {
  local folder=$1 stamp=$1/gpurepro-request
  shift
  [[ -f $stamp && $(<"$stamp") == "$*" && -x $folder/bin/python ]] && return 0
  say "Installing into $folder: $*"
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv || return 1
  python3 -m venv --clear "$folder" && "$folder/bin/pip" install -q --disable-pip-version-check "$@" >&2 || return 1
  echo "$*" >"$stamp"
}

# pip_unpack FOLDER ARGUMENT...: the files of PyPI's wheels alone, unless the same arguments already made it.
pip_unpack() {
  local folder=$1 stamp=$1/gpurepro-request
  shift
  [[ -f $stamp && $(<"$stamp") == "$*" ]] && return 0
  pip_install "$cache/pip" pip || return 1
  say "Unpacking into $folder: $*"
  rm -rf "$folder"
  "$cache/pip/bin/pip" install -q --disable-pip-version-check --no-deps --no-compile --only-binary :all: \
    --target "$folder" "$@" >&2 || return 1
  echo "$*" >"$stamp"
}
