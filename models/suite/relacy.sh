#!/bin/bash
# Usage: relacy.sh CTLPOOL SEARCHES.txt CACHED.json [OPTION...]
# The second half of `make verify`: checks on Relacy each scenario that CACHED.json has a result for,
# but for the open ones, whose results have `fates`.
# The options are those that `ctlpool check` was given for it. Each report, CACHED.json too, gets a
# twin with Relacy's results: NAME.relacy.xml beside NAME.xml.
set -euo pipefail

# The number of schedules at bound 1 picks a scenario's bound, so that no clock has a say.
most_for_bound_3=50
most_for_bound_2=5000

ctlpool=$1 searches=$2 cached=$3
suite=$(dirname "$searches")
shift 3

search_options=() print_options=() report_options=()
add_report() {
  local name=${2##*/} twin=$2.relacy
  if [[ $name == ?*.* ]]; then twin=${2%.*}.relacy.${2##*.}; fi
  report_options+=("$1" "$twin")
}

add_report --save-json "$cached"
while (($# > 0)); do
  if [[ $1 == --*=* ]]; then set -- "${1%%=*}" "${1#*=}" "${@:2}"; fi
  case $1 in
  --variant | --patch | --extension | --time-limit | --memory-limit | --jobs)
    search_options+=("$1" "$2")
    ;;
  --json | --full-trace) print_options+=("$1") ;;
  --junit | --html) add_report "$1" "$2" ;;
  --save-json)
    cached=$2
    add_report "$1" "$2"
    ;;
  esac
  shift
done

declare -A listed=() files_of=() # a search by scenario, and lines of files by search
while read -r scenario search _; do
  if [[ -z $scenario || $scenario == \#* ]]; then continue; fi
  if [[ ! $search =~ ^(full|none|[0-9]+)$ || ! -f $suite/$scenario.toml ]]; then
    echo "$searches: '$scenario $search' is not a scenario with full, none or a bound" >&2
    exit 2
  fi
  listed[$scenario]=$search
done <"$searches"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

files=$(jq -r 'select(.fates | not).file' "$cached")
if [[ -z $files ]]; then exit 0; fi # a shard with no scenario
mapfile -t files <<<"$files"
count=${#files[@]}

unlisted=()
while IFS=$'\t' read -r scenario file; do
  if [[ -v listed[$scenario] ]]; then
    files_of[${listed[$scenario]}]+=$file$'\n'
  else
    unlisted+=("$file")
  fi
done < <(jq -r 'select(.fates | not) | "\(.scenario)\t\(.file)"' "$cached")

# Only the counts matter here. A scenario that fails does so again below.
if ((${#unlisted[@]} > 0)); then
  GITHUB_ACTIONS='' "$ctlpool" check "${unlisted[@]}" "${search_options[@]}" --json \
    --engine relacy-bound --bound 1 || true
fi >"$scratch/counts"
# The largest go first, so that no core waits for one at the end.
while IFS=$'\t' read -r schedules file; do
  bound=$((schedules <= most_for_bound_3 ? 3 : schedules <= most_for_bound_2 ? 2 : 1))
  files_of[$bound]+=$file$'\n'
done < <(jq -rs 'sort_by(-.states)[] | "\(.states)\t\(.file)"' "$scratch/counts")

status=0
for search in $(printf '%s\n' "${!files_of[@]}" | sort --numeric-sort); do
  mapfile -t files <<<"${files_of[$search]%$'\n'}"
  case $search in
  none)
    printf '\nNot checked on Relacy, as %s asks: %s\n' "$searches" "${files[*]}" >&2
    count=$((count - ${#files[@]}))
    continue
    ;;
  full) engine=(--engine relacy-full) ;;
  *) engine=(--engine relacy-bound --bound "$search") ;;
  esac
  printf '\nOn Relacy, with %s:\n' "${engine[*]}" >&2
  "$ctlpool" check "${files[@]}" "${search_options[@]}" "${print_options[@]}" "${engine[@]}" \
    --save-json "$scratch/$search.json" || status=$?
done
if ((count == 0)); then exit 0; fi

touch "$scratch/none.json" # so that a lack of all results is reported as one
GITHUB_ACTIONS='' "$ctlpool" report "$scratch" "${report_options[@]}" >/dev/null || status=$?
jq -rs --slurpfile cached "$cached" --arg name Relacy --argjson count "$count" \
  -f "$(dirname "$0")/agree.jq" "$scratch"/*.json >&2 || status=1
exit $status
