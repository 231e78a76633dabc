#!/bin/bash
# Usage: counts.sh record|compare REPORT.json COUNTS.txt
# The size of a search is the first thing to show that a change has made it dearer.
set -euo pipefail

counts=$(jq -r '"\(.scenario) \(.states)"' "$2")

if [[ $1 == record ]]; then
  awk '{ printf "%-36s %10s\n", $1, $2 }' <<<"$counts" >"$3"
  exit
fi

awk '
  FILENAME != "-" { recorded[$1] = $2; next }
  !($1 in recorded) { print $1 ": no count is recorded"; failed = 1; next }
  $2 >= 2 * recorded[$1] { print $1 ": " $2 " states, up from " recorded[$1]; failed = 1 }
  { delete recorded[$1] }
  END {
    for (name in recorded) { print name ": it is not in the report"; failed = 1 }
    print failed ? "If that is intended, run: make record-counts" : "No state count has doubled."
    exit failed
  }' "$3" - <<<"$counts"
