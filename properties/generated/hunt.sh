#!/bin/bash
# Usage: properties/generated/hunt.sh FOLDER [RACE...]
# Lets the generator loose on these races, or on all harmful patches, with no hint of their
# scenarios. A race is found if `ctlpool check` fails on the shrunk file and passes it without the
# change. The files stay in FOLDER. RC_PARAMS sets the seed and the most cases for each race.
set -euo pipefail

folder=${1:?a folder for the shrunk scenarios}
shift
races=("$@")
if ((${#races[@]} == 0)); then
  # The generator has no steps for timers or companions.
  mapfile -t races < <(build/ctlpool races --json |
    jq -r 'select(.patch and .property and .part != "timers" and .part != "companions") | .name')
fi
mkdir -p "$folder"

hunt() {
  local file=$folder/$1.toml log=$folder/$1.log status=0 cases property
  local extension=models/races/$1/extension.hpp unchanged=()
  if [[ -f $extension ]]; then unchanged=(--extension "$extension"); fi
  build/generated-properties "$1" "$file" >"$log" 2>&1 || status=$?
  if ((status != 1)); then
    echo "MISSED  $1: see $log"
    return 1
  fi
  cases=$(sed -n 's/^Falsifiable after \([0-9]*\) test.*/\1/p' "$log")
  property=$(build/ctlpool check --variant "$1" --json --time-limit 120 "$file" |
    jq -r '.violation.property // empty' || true)
  if [[ -z $property ]] ||
    ! build/ctlpool check "${unchanged[@]}" --time-limit 120 "$file" >/dev/null; then
    echo "UNSURE  $1: ctlpool check does not confirm $file"
    return 1
  fi
  echo "found   $1: $property, at case $cases"
}

found=0
for race in "${races[@]}"; do
  if hunt "$race"; then ((++found)); fi
done
echo "The generator found $found of ${#races[@]} races."
((found == ${#races[@]} && found > 0))
