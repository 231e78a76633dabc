# shellcheck shell=bash
# Sourced by the checker's benchmarks.

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# measure RUNS STATUS COMMAND...: sets $seconds to the best wall time and $mib to that run's peak
# memory. The command must exit with STATUS, and its last output is left in $scratch/out.
measure() {
  local runs=$1 wanted=$2 status start kib
  shift 2
  for ((; runs > 0; runs--)); do
    status=0
    start=$EPOCHREALTIME
    /usr/bin/time --quiet -f %M -o "$scratch/kib" "$@" >"$scratch/out" 2>&1 || status=$?
    if ((status != wanted)); then
      cat "$scratch/out" >&2
      echo "exit status $status from: $*" >&2
      exit 1
    fi
    read -r kib <"$scratch/kib"
    awk -v from="$start" -v to="$EPOCHREALTIME" -v kib="$kib" \
      'BEGIN { printf "%.3f %.0f\n", to - from, kib / 1024 }'
  done >"$scratch/runs"
  read -r seconds mib < <(sort -n "$scratch/runs")
}

row() { printf '%-58s %9s s %7s MiB  %s\n' "$1" "$seconds" "$mib" "${2:-}"; }

ratio() { awk -v a="$1" -v b="$2" 'BEGIN { printf "%.1f", a / b }'; }

states() { sed -n 's/.*incomplete; \([0-9,]*\) states.*/\1 states/p' "$scratch/out"; }
