#!/bin/bash
# Usage: agree.sh CTLPOOL SUITE FOLDER
# Holds the other engines against the cached one: the same property violated, or none, and no
# outcome that it did not find. The reports go to FOLDER.
set -euo pipefail

ctlpool=$1 suite=$2 reports=$3
seed=${SEED:-1}
most_runs=5000 # at bound 1, for a scenario to go on to bound 2

check() {
  local report=$1
  shift
  "$ctlpool" check --json "$@" >"$reports/$report.json" || true # judged below
}

mkdir -p "$reports"
check cached "$suite"
check bound-1 --engine relacy-bound --bound 1 "$suite"
mapfile -t small < <(jq -r "select(.states <= $most_runs).file" "$reports/bound-1.json")
check bound-2 --engine relacy-bound --bound 2 "${small[@]}"
check random --engine relacy-random --runs 5000 --seed "$seed" "$suite"
check native --engine native --runs 100 --seed "$seed" "$suite"

echo "seed $seed; only to bound 1:" \
  "$(jq -rs "map(select(.states > $most_runs).scenario) | join(\", \")" "$reports/bound-1.json")"
files=("$suite"/*.toml)
for report in cached bound-1 bound-2 random native; do
  expected=${#files[@]}
  if [[ $report == bound-2 ]]; then expected=${#small[@]}; fi
  jq -rs --slurpfile cached "$reports/cached.json" --arg name "$report" --argjson count "$expected" \
    -f "$(dirname "$0")/agree.jq" "$reports/$report.json"
done
