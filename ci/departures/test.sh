#!/bin/bash
# Shows that check.sh can fail: each case spoils a copy of what it reads.
set -euo pipefail

check=$PWD/ci/departures/check.sh
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
page=docs/departures.md
pool=executor/include/ctlpool/pool.hpp

# Usage: expect STATUS LINE FILE SED-SCRIPT
expect() {
  local copy output status=0
  copy=$(mktemp -d -p "$scratch")
  cp -r --parents "$page" executor/include models/races/*/race.toml "$copy"
  sed -i -e "$4" "$copy/$3"
  output=$(cd "$copy" && "$check" 2>&1) || status=$?
  if ((status != $1)) || ! grep -q -x -e "$2" <<<"$output"; then
    printf '%s\n' "After '$4' on $3, expected status $1 and the line '$2', but got $status and:" "$output"
    exit 1
  fi
}

expect 0 '.* agree on .*' $page ''
expect 1 '-7 pool.hpp' $pool '/Departure 7:/d'
expect 1 '+7 pool.hpp' $pool '/Departure 7:/p'
expect 1 '+99 pool.hpp' $pool '1a // Departure 99: not on the page'
expect 1 '+7 pool.hpp' $page '/^| 7 |/d'
expect 1 '-7 worker.hpp' $page '/^| 7 |/s/pool.hpp/worker.hpp/'
expect 1 '+8' $page 's/^| 8 |/| 3 |/'
expect 1 '.* lists no departure.' $page '/^|/d'
expect 1 '+3 no-stand-in' models/races/no-stand-in/race.toml 's/8\./3./'
echo "The check of the departures fails on each kind of disagreement."
