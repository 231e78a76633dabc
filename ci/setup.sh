#!/bin/bash
# Usage: ci/setup.sh GOAL...
# Installs the packages that these make goals need. The goal `setup` needs them all.
set -euf -o pipefail

goals=("$@")

is_needed() {
  local pattern goal
  (($# > 0)) || return 0
  for pattern in setup "$@"; do
    for goal in "${goals[@]}"; do
      # shellcheck disable=SC2053 # the right side is a pattern
      [[ $goal == $pattern ]] && return 0
    done
  done
  return 1
}

needed=()
while read -r -a words; do
  if [[ ${words[0]:-#} != \#* ]] && is_needed "${words[@]:1}"; then needed+=("${words[0]}"); fi
done <"$(dirname "$0")/packages.txt"

# A package also counts as installed if one that is installed provides it.
installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' 2>/dev/null | grep '^installed ' |
  tr ',\n' ' ') || true
missing=()
for package in "${needed[@]}"; do
  [[ $installed == *" $package "* ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

echo "These packages are missing: ${missing[*]}"
if ! grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; then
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
"${apt[@]}" install -y --no-install-recommends "${missing[@]}"
