# shellcheck shell=bash
# Sourced by the scripts in tools/ and by .ci/run: installs missing packages, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# mpirun refuses root, and more PEs than cores, unless it is told otherwise.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1

install_packages() {
  local package missing=() as_root=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This system has no apt, so it must already have the equivalents of: $*"
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
    --no-install-recommends "${missing[@]}"
}

configure() {
  # GCC 16 and CMake 4.4 must be there already. Debian's g++ is for nvcc.
  local preset=$1 packages=(g++ libbenchmark-dev libcli11-dev libfmt-dev libgmock-dev libgtest-dev
    libopenmpi-dev libpng-dev libucx-dev nlohmann-json3-dev openmpi-bin pkg-config)
  # For the tests of the Debian package and of FetchContent.
  packages+=(dpkg-dev file git)
  command -v ninja >/dev/null || packages+=(ninja-build)
  command -v python3 >/dev/null || packages+=(python3)
  if [[ ($preset == hip || ($preset == auto && -e /dev/kfd && ! -e /dev/nvidiactl)) &&
    ! -d /opt/rocm ]]; then
    packages+=(hipcc libamdhip64-dev rocm-device-libs)
  elif [[ ($preset == cuda || ($preset == auto && -e /dev/nvidiactl)) && ! -d /usr/local/cuda ]]; then
    command -v nvcc >/dev/null || packages+=(nvidia-cuda-toolkit)
  fi
  install_packages "${packages[@]}"
  cmake -S "$root" --preset "$preset" --log-level=WARNING >/dev/null
}

# build PRESET [TARGET] leaves the programs in build/PRESET/bin.
build() {
  configure "$1"
  cmake --build "$root/build/$1" ${2:+--target "$2"}
}
