#!/bin/bash
# Usage: ci/departures/check.sh, from the root of the tree to check.
# Fails unless docs/departures.md, the marks in the executor and the races agree on the numbers.
set -euo pipefail

page=docs/departures.md

rows() { grep -E '^\| [0-9]+ \|' "$page"; }

# These four print a line for each pair, "NUMBER FILE" or "NUMBER RACE".
files_on_page() { rows | awk -F ' *[|] *' '{ gsub(/`/, "", $3); print $2, $3 }'; }

marks() {
  (cd executor/include/ctlpool && grep -r -o -E 'Departure [0-9]+' -- *) |
    awk -F '[: ]' '{ print $3, $1 }'
}

races_on_page() {
  rows | awk '{ number = $2; count = split($0, parts, /races\.md#/)
                for (i = 2; i <= count; i++) { sub(/\).*/, "", parts[i]); print number, parts[i] } }'
}

# An explanation may wrap between the word and its number.
mentions_in_races() {
  grep -H -z -o -i -E 'departure\s[0-9]+' models/races/*/race.toml | tr '\n\0' ' \n' |
    awk -F '[/ ]' '{ print $NF, $3 }'
}

failed=0
expect_same() {
  if ! diff -U0 --label "$page" --label "$1" <(sort -n <<<"$2") <(sort -n <<<"$3"); then failed=1; fi
}

numbers=$(rows | cut -d ' ' -f 2) || { echo "$page lists no departure."; exit 1; }
expect_same "each number once, from 1" "$numbers" "$(seq "$(wc -l <<<"$numbers")")"
expect_same "the marks in the executor" "$(files_on_page)" "$(marks)"
expect_same "the races that name a departure" "$(races_on_page)" "$(mentions_in_races)"
((failed == 0))
echo "The page, the marks and the races agree on $(wc -l <<<"$numbers") departures."
