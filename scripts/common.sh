# What scripts/run, scripts/test and .ci/run share. Sourcing it changes to the root of the checkout.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Prints the packages of scripts/packages.txt, from the top to the end of the section whose comment starts with $1.
packages_through() {
  sed "/^# $1/,\$ { /^\$/q }" scripts/packages.txt | sed -e 's/#.*//' -e '/^\s*$/d'
}

# Installs what is missing of those packages. On other systems than Debian's, the build says what it lacks.
install_packages() {
  command -v apt-get > /dev/null || return 0
  local package missing=() as_root=()
  for package in $(packages_through "$1") "${@:2}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null) == installed ]] || missing+=("$package")
  done
  # The checks of the page need Node.js, which often comes from elsewhere than the distribution.
  [[ $1 == Libraries ]] || command -v npm > /dev/null || missing+=(npm)
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" > /dev/null
}

# Builds the targets in $1, in $build_folder or else build/. Further arguments are options of CMake. A new folder uses
# Ninja.
build() {
  local folder=${build_folder:-build} targets
  read -ra targets <<< "$1"
  CMAKE_GENERATOR=Ninja cmake -S . -B "$folder" --log-level=WARNING "${@:2}" >&2
  cmake --build "$folder" --parallel "$(nproc)" --target "${targets[@]}" >&2
}
