#!/bin/bash
# Usage: ci/setup.sh GROUP...
# Installs the packages of these groups of packages.txt that are missing.
set -euf -o pipefail

list=$(dirname "$0")/packages.txt

# Under `make -j` several of these run at once, and apt allows one.
exec {lock}<"$list"
flock "$lock"

needed=()
while read -r package groups; do
  for group in "$@"; do
    if [[ $package != \#* && " ${groups:-build} " == *" $group "* ]]; then
      needed+=("$package")
      break
    fi
  done
done <"$list"

# A package also counts as installed if one that is installed provides it.
installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' 2>/dev/null | grep '^installed ' |
  tr ',\n' ' ') || true
missing=()
for package in "${needed[@]}"; do
  [[ $installed == *" $package "* ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

echo "These packages are missing: ${missing[*]}"
if ! grep -qsx 'VERSION_CODENAME=bookworm' "${OS_RELEASE:-/etc/os-release}"; then
  echo "Those are their names in Debian 12. Install your system's own, then run make with SETUP=no."
  exit 1
fi

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "As root, run: apt-get update && apt-get install ${missing[*]}"
    exit 1
  fi
  apt=(sudo "${apt[@]}")
fi
echo "Installing them with apt."
"${apt[@]}" update
"${apt[@]}" install -y --no-install-recommends "${missing[@]}" {lock}<&-
