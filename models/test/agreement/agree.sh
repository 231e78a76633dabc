#!/bin/bash
# Usage: agree.sh CTLPOOL SUITE FOLDER
# Holds the other engines against the cached one: the same property violated, or none, and no
# outcome that it did not find. The reports go to FOLDER.
set -euo pipefail

ctlpool=$1 suite=$2 reports=$3
too_big_for_bound_2=(s4 set-core-down)

check() {
  local report=$1
  shift
  "$ctlpool" check --json "$@" >"$reports/$report.json" || true # judged below
}

small=() big=()
for file in "$suite"/*.toml; do
  if [[ " ${too_big_for_bound_2[*]} " == *" $(basename "$file" .toml) "* ]]; then
    big+=("$file")
  else
    small+=("$file")
  fi
done

mkdir -p "$reports"
check cached "$suite"
check bound-2 --engine relacy-bound --bound 2 "${small[@]}"
check bound-1 --engine relacy-bound --bound 1 "${big[@]}"
check random --engine relacy-random --runs 5000 --seed "${SEED:-1}" "$suite"
check native --engine native --runs 100 --seed "${SEED:-1}" "$suite"

echo "seed ${SEED:-1}"
jq -rs --slurpfile cached "$reports/cached.json" --argjson scenarios $((${#small[@]} + ${#big[@]})) \
  -f "$(dirname "$0")/agree.jq" "$reports"/{bound-2,bound-1,random,native}.json
