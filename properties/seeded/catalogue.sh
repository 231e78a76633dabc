#!/bin/bash
# Usage: catalogue.sh BUILD FOLDER RACE...
# Gives the port that is built with each race's patch to each level of `ctlpool conform`, with the
# race's own scenario, and prints how it was refuted and in which run.
set -euo pipefail
build=$1
folder=$2
shift 2

caught=0
printf '%-34s %-24s %-24s %s\n' race 'level 1' 'level 2' 'level 3'
for race in "$@"; do
  results=()
  for level in 1 2 3; do
    report=$("$build/ctlpool" conform --json --level $level --scripts 300 --patience 2000 \
      "$folder/$race/scenario.toml" -- "$build/seeded/$race/port" 2>/dev/null) || (($? == 1))
    results+=("$(jq -r 'if .violation then "\(.violation.property) \(.runs)" else "-" end' <<<"$report")")
  done
  printf '%-34s %-24s %-24s %s\n' "$race" "${results[@]}"
  if [[ ${results[*]} != '- - -' ]]; then ((++caught)); fi
done
echo "$caught of $# are caught"
