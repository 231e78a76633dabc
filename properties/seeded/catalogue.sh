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
    report=$(timeout 600 "$build/ctlpool" conform --json --level $level --scripts 300 --patience 2000 \
      "$folder/$race/scenario.toml" -- "$build/seeded/$race/port" 2>/dev/null) || (($? == 1))
    # `input` fails on an empty report.
    result=$(jq -nr 'input | if .violation then "\(.violation.property) \(.runs)" else "-" end' <<<"$report")
    results+=("$result")
  done
  printf '%-34s %-24s %-24s %s\n' "$race" "${results[@]}"
  if [[ ${results[*]} != '- - -' ]]; then ((++caught)); fi
done
echo "$caught of $# are caught"
((caught > 0))
