#!/bin/bash
# Usage: catalogue.sh CTLPOOL [OPTION...]
# How much of the catalogue do the open scenarios of `make verify` catch by themselves? Prints a
# line for each race that is a harmful patch. The options go to `ctlpool check`.
set -euo pipefail

ctlpool=$1
shift
here=$(dirname "$0")

# The smallest first, but the larger model is compiled only if the others have caught nothing.
mapfile -t by_size < <(sort -k2,2n "$here/../suite/state-counts.txt" |
  awk -v folder="$here/quick" '/^open-/ { print folder "/" $1 ".toml" }')
needs_more='"(priority|delay|block)"'
mapfile -t scenarios < <(
  grep -LE "$needs_more" "${by_size[@]}"
  grep -lE "$needs_more" "${by_size[@]}"
)

first_catch() {
  local scenario report status found
  for scenario in "${scenarios[@]}"; do
    status=0
    report=$("$ctlpool" check "$scenario" --json "$@") || status=$?
    if ((status == 2)); then return 2; fi
    found=$(jq -r 'select(.violation) | "\(.violation.property) in \(.scenario)"' <<<"$report")
    if [[ -n $found ]]; then break; fi
  done
  echo "$found"
}

races=0 caught=0
while read -r race; do
  found=$(first_catch --patch "$here/../races/$race/change.patch" "$@")
  printf '%-40s %s\n' "$race" "${found:-missed}"
  races=$((races + 1))
  if [[ -n $found ]]; then caught=$((caught + 1)); fi
done < <("$ctlpool" races --json | jq -r 'select(.patch and (.harmless | not)).name')
echo "The open scenarios catch $caught of $races."
