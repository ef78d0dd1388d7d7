# shellcheck shell=bash
# Sourced by ./dev: finds what the build needs, and installs what is missing.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/tuner-dev

say() { echo "dev: $*" >&2; }

fail() {
  say "error: $*"
  exit 3
}

has() { command -v "$1" >/dev/null; }

# nproc knows nothing of a container's quota.
usable_cores() {
  local cores quota=max period=1
  cores=$(nproc)
  if [[ -r /sys/fs/cgroup/cpu.max ]]; then read -r quota period </sys/fs/cgroup/cpu.max; fi
  if [[ $quota != max ]] && ((quota / period < cores)); then cores=$(((quota + period - 1) / period)); fi
  echo "$cores"
}

# Installs those of the named apt packages that are missing.
provide_packages() {
  local package installed missing=() as_root=()
  # Elsewhere, CMake will name what it cannot find.
  if ! has apt-get; then return; fi
  installed=$(dpkg-query -W -f '${Package} ${db:Status-Status}\n' "$@" 2>/dev/null || true)
  for package; do
    if ! grep -qxF "$package installed" <<<"$installed"; then missing+=("$package"); fi
  done
  if ((${#missing[@]} == 0)); then return; fi
  say "will install with apt: ${missing[*]}"
  if ((EUID != 0)); then
    has sudo || fail "that needs root; ask for: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  # One unreachable source fails the update, but need not stop the installation.
  "${as_root[@]}" apt-get update -qq >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
    -o DPkg::Lock::Timeout=300 --no-install-recommends "${missing[@]}" >&2
}

# For the report's JavaScript. Ubuntu has Chromium only as a snap, which is left to the user.
provide_browser() {
  if has chromium || has google-chrome; then return; fi
  if grep -qsx 'ID=ubuntu' /etc/os-release; then return; fi
  provide_packages chromium
}

# $CXX, else g++, unless that is older than 12 (as on Ubuntu 22.04).
compiler() {
  if [[ -n ${CXX:-} ]]; then
    echo "$CXX"
  elif has g++ && (($(g++ -dumpversion | cut -d. -f1) < 12)); then
    echo g++-12
  else
    echo g++
  fi
}

# The arguments are further packages.
provide_build_packages() {
  local packages=(libboost-program-options-dev libboost-context-dev libfmt-dev doctest-dev
    nlohmann-json3-dev libeigen3-dev libxxhash-dev libcereal-dev libsqlite3-dev zlib1g-dev "$@")
  has g++ || packages+=(g++)
  has cmake || packages+=(cmake)
  has ninja || packages+=(ninja-build)
  provide_packages "${packages[@]}"
  if [[ $(compiler) == g++-12 ]] && ! has g++-12; then provide_packages g++-12; fi
}

provide_venv() {
  if "$1/bin/python" -m pip --version &>/dev/null; then return; fi
  if ! python3 -c 'import ensurepip' 2>/dev/null; then provide_packages python3-venv; fi
  provide_packages ca-certificates
  python3 -m venv --clear "$1"
}

# For a machine with no conda client: rattler, the conda project's own library, from PyPI.
provide_rattler() {
  local python=$tools/rattler/bin/python package='py-rattler>=0.30,<0.31'
  if "$python" -c 'import rattler' 2>/dev/null; then return; fi
  say "there is no conda client; will install $package from PyPI into $tools/rattler"
  provide_venv "$tools/rattler"
  "$python" -m pip install --quiet --only-binary :all: "$package"
}

# Usage: provide_conda_packages FOLDER SPEC...
provide_conda_packages() {
  local folder=$1 client
  shift
  # Written last, so that an interrupted installation is done again.
  local stamp=$folder/dev-packages
  if [[ -f $stamp && $(<"$stamp") == "$*" ]]; then return; fi
  say "will install from conda-forge into $folder: $*"
  rm -rf "$folder"
  mkdir -p "$tools"
  if client=$(command -v micromamba || command -v mamba || command -v conda); then
    "$client" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@"
  else
    provide_rattler
    "$tools/rattler/bin/python" "$root/scripts/conda_install.py" "$folder" "$@"
  fi
  echo "$*" >"$stamp"
} >&2

# Whether the folder holds NVRTC's and the driver's headers, of CUDA 12 or later.
is_toolkit() {
  local include
  for include in "$1/include" "$1"/targets/*/include; do
    if [[ -f $include/nvrtc.h ]] &&
      grep -qsE '^#define CUDA_VERSION (1[2-9]|[2-9][0-9])[0-9]{3}' "$include/cuda.h"; then
      return 0
    fi
  done
  return 1
}

# NVRTC must not be newer than the driver, and CUDA 13 has dropped the GPUs before sm_75. Before
# 12.2, conda-forge lacks some of the headers.
cuda_version_spec() {
  local banner oldest_gpu pattern='CUDA Version: *([0-9]+)\.([0-9]+)'
  banner=$(nvidia-smi 2>/dev/null || true)
  oldest_gpu=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
    tr -d . | sort -n | head -1 || true)
  if [[ $banner =~ $pattern ]] && ((BASH_REMATCH[1] < 13)); then
    local minor=$((BASH_REMATCH[1] == 12 && BASH_REMATCH[2] > 2 ? BASH_REMATCH[2] : 2))
    echo "cuda-version>=12.2,<12.$((minor + 1))"
  elif [[ $oldest_gpu =~ ^[0-9]+$ ]] && ((oldest_gpu < 75)); then
    echo "cuda-version=12.9"
  else
    echo "cuda-version=13.0"
  fi
}

# Usage: provide_conda_cuda FOLDER VERSION_SPEC PACKAGE...
provide_conda_cuda() {
  provide_conda_packages "$@" cuda-cudart-dev cuda-cccl "cuda-crt-dev_linux-$(uname -m | sed s/x86_64/64/)"
}

# From NVIDIA's wheel, since mirrors of conda-forge lack them for some versions.
provide_cupti_headers() {
  local include version wheel=nvidia-cuda-cupti
  include=$(echo "$1"/targets/*/include)
  if [[ -f $include/cupti.h ]]; then return; fi
  version=$(sed -n 's/^#define CUDA_VERSION //p' "$include/cuda.h")
  if ((version < 13000)); then wheel+=-cu12; fi
  provide_wheels "$tools/cupti" "$wheel==$((version / 1000)).$((version % 1000 / 10)).*"
  cp -rn "$tools"/cupti/nvidia/*/include/. "$include"
}

# Prints the root of a CUDA toolkit.
provide_cuda() {
  local folder beside_nvcc=
  if has nvcc; then beside_nvcc=$(readlink -f "$(command -v nvcc)"); fi
  for folder in "${CUDAToolkit_ROOT:-}" "${CUDA_HOME:-}" "${CUDA_PATH:-}" "${CONDA_PREFIX:-}" \
    /usr/local/cuda /opt/cuda "${beside_nvcc%/bin/nvcc}" /usr; do
    if [[ -n $folder ]] && is_toolkit "$folder"; then
      echo "$folder"
      return
    fi
  done
  provide_conda_cuda "$tools/cuda" "$(cuda_version_spec)" cuda-nvrtc-dev cuda-cupti
  provide_cupti_headers "$tools/cuda"
  echo "$tools/cuda"
}

# The versions are pinned, since each release formats and warns a little differently.
# clang-22 holds the compiler's own headers, which clang-tidy needs.
provide_lint_tools() {
  provide_conda_packages "$tools/lint" clang-tools=22.1 clang-22=22.1 ruff=0.16 mypy=2.3
}

test_python=$tools/python/bin/python

# The copy of the requirements is made last, so that an interrupted installation is done again.
has_test_python() {
  [[ -x $test_python && -f $tools/python/requirements.txt ]] &&
    [[ $(<"$tools/python/requirements.txt") == "$(<"$root/tests/requirements.txt")" ]]
}

provide_test_python() {
  local can_extend='import ensurepip, sysconfig; open(sysconfig.get_path("include") + "/Python.h")'
  if has_test_python; then return; fi
  if ! python3 -c "$can_extend" 2>/dev/null; then provide_packages python3-dev python3-venv; fi
  provide_packages ca-certificates
  say "will install from PyPI into $tools/python: $(grep -v '^#' "$root/tests/requirements.txt" | xargs)"
  python3 -m venv --clear "$tools/python"
  "$test_python" -m pip install --quiet --disable-pip-version-check \
    --requirement "$root/tests/requirements.txt"
  cp "$root/tests/requirements.txt" "$tools/python/"
} >&2

# Usage: provide_wheels FOLDER SPEC...
provide_wheels() {
  local folder=$1
  shift
  # Written last, so that an interrupted installation is done again.
  local stamp=$folder/dev-packages
  if [[ -f $stamp && $(<"$stamp") == "$*" ]]; then return; fi
  say "will install from PyPI into $folder: $*"
  rm -rf "$folder"
  provide_venv "$tools/pip"
  "$tools/pip/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps --only-binary :all: \
    --target "$folder" "$@"
  echo "$*" >"$stamp"
} >&2

# For tests/compile/toolkits.py: what many clusters have, and PyTorch's NVRTC with the other headers.
provide_test_toolkits() {
  provide_conda_cuda "$tools/toolkits/conda-12.2" cuda-version=12.2 cuda-nvrtc
  provide_wheels "$tools/toolkits/pip-12.8" nvidia-cuda-{nvrtc,runtime,cccl,nvcc}-cu12=='12.8.*'
  provide_wheels "$tools/toolkits/pip-13.0" nvidia-cuda-{nvrtc,runtime,cccl,crt}=='13.0.*'
}
