#!/usr/bin/env bash
# Usage: lock_free.sh CTLPOOL [GENMC]
# Times the programs of lock_free/ on one core, compiling included, and GenMC beside them if named.
set -euo pipefail
ctlpool=$1
genmc=${2:-}
here=$(dirname "$(realpath "$0")")
# shellcheck source=models/bench/timing.sh
source "$here/timing.sh"

limit=${LIMIT:-200} # seconds; a run that is stopped counts as that

small=(bounded_queue:4 chase_lev_deque:3 indexer:7 last_zero:9 michael_scott_queue:3 seqlock:7
  test_and_set_lock:5 ticket_lock:6)
# Each has the smallest size at which GenMC 0.11 takes 2 s.
large=(bounded_queue:8 chase_lev_deque:4 indexer:15 last_zero:13 mcs_lock:6 michael_scott_queue:4
  peterson_lock:5 read_write_lock:7 ring_buffer:8 seqlock:7 test_and_set_lock:7 ticket_lock:8
  treiber_stack:4 watched_lock:6)

# timed COMMAND...: sets $seconds, or $limit and $more if the command has no verdict by then.
timed() {
  local start=$EPOCHREALTIME status=0
  timeout "$limit" "$@" >"$scratch/out" 2>&1 || status=$?
  seconds=$(awk -v from="$start" -v to="$EPOCHREALTIME" 'BEGIN { printf "%.2f", to - from }')
  more=
  if ((status == 124)); then
    seconds=$limit more='>'
  elif ((status != 0)); then
    cat "$scratch/out" >&2
    echo "exit status $status from: $*" >&2
    exit 1
  fi
}

# check NAME:SIZE [FLAG]: also sets $count to the states.
check() {
  CTLPOOL_CACHE=$(mktemp -d -p "$scratch") timed "$ctlpool" check --jobs 1 \
    "$here/lock_free/${1%:*}.c" -- "-DN=${1#*:}" "${@:2}"
  count=$(if [[ -z $more ]]; then states; fi)
}

echo "States with every order seq_cst, and with the real ones"
for sized in "${small[@]}"; do
  check "$sized" -DALL_SEQ_CST
  strong=${count:-unfinished}
  check "$sized"
  printf '%-24s %18s %18s\n' "$sized" "$strong" "${count:-unfinished}"
done

echo "Time to the verdict${genmc:+, and that of GenMC under RC11}"
for sized in "${large[@]}"; do
  check "$sized"
  printf '%-24s %18s %8s s' "$sized" "${count:-unfinished}" "$more$seconds"
  if [[ -n $genmc ]]; then
    ours=$seconds bound=${more:+<}
    timed "$genmc" -rc11 -disable-estimation -- "-DN=${sized#*:}" "$here/lock_free/${sized%:*}.c"
    printf ' %8s s %8s' "$more$seconds" \
      "$bound$more$(awk -v a="$seconds" -v b="$ours" 'BEGIN { printf "%.2fx", a / b }')"
    echo "$seconds $ours" >>"$scratch/pairs"
  fi
  echo
done

if [[ -n $genmc ]]; then
  awk '$1 >= 2 { sum += log($1 / $2); ++rows }
    END { if (rows) printf "%.1fx in the geometric mean of %d rows\n", exp(sum / rows), rows }' \
    "$scratch/pairs"
fi
