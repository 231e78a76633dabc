#!/bin/bash
# Usage: queue_histories.sh CTLPOOL SEEDED_HEADERS
# Checks each history below on the executor's headers, and then has it catch the bugs beside it.
# queue_histories.cpp explains the notation.
set -uo pipefail

ctlpool=$1
seeded_headers=$2
program=$(dirname "$0")/queue_histories.cpp
failed=0
options=()
verdict=verified

# expect OUTCOME ARGUMENTS [COMPILER_FLAG...]
expect() {
  local found
  found=$("$ctlpool" check "$program" --shim native --json --time-limit 300 "${options[@]}" \
    --arguments "$2" -- "${@:3}" |
    jq -r '"\(.violation.property // .verdict) \(.states)"')
  if [[ $found == "$1 "* ]]; then
    echo "$2: $found states"
  else
    echo "FAILED: $2 should be $1, and is ${found:-nothing}"
    [[ -n $found ]] || exit 1 # the program does not build
    failed=1
  fi
}

# history HISTORY [BUG=PROPERTY...]
history() {
  expect "$verdict" "none $1"
  for bug in "${@:2}"; do expect "${bug#*=}" "${bug%=*} $1" -I "$seeded_headers"; done
}

# An offer is the only call that takes no lock. It meets each call, from each filling, in a chain of
# blocks with and without a bound and in a ring.
for queue in '0 1' '2 1' '2 2'; do
  for before in - o oo; do
    for call in o T p r d i s; do history "exact $queue $before $call o"; done
  done
done

# Order and capacity
history 'exact 0 1 - o o p' blind_claim=no-data-race early_publication=no-data-race \
  unawaited_slot=no-data-race
history 'exact 1 1 o p o' early_room=no-data-race
history 'exact 1 1 - p o o'
history 'exact 2 2 o d oo' ignored_sweep=assertions
history 'exact 2 2 oo rp oo' endless_holes=no-livelock
history 'exact 16 16 oooooooooooooooo rp oo'
history 'exact 0 1 o p p' relaxed_lock=no-data-race relaxed_unlock=no-data-race
history 'coarse 2 2 o d o o'
history 'coarse 2 1 o s po o'

# Blocks that are added, used again and freed
history 'exact 0 1 oo ppp oo'
history 'exact 0 1 o o o' blind_append=no-livelock
history 'coarse 0 1 o pp o o' eager_recycling=no-data-race

# Sleeping and waking
history 'exact 0 1 - t o' no_second_look=no-deadlock unawaited_caller=no-use-after-free
history 'exact 0 1 - t o!'
history 'exact 0 1 - tt oo'
history 'exact 0 1 - T o' blind_withdrawal=no-use-after-free
history 'coarse 0 1 - t t oo'
history 'coarse 0 1 - t+ t+ o'
history 'coarse 0 1 - t+ t o!' no_hand-over=no-deadlock
history 'coarse 0 1 ot ot+ t+' endless_nap=no-deadlock

# These are too large for every schedule.
options=(--bound 2)
verdict=bounded
history 'exact 0 1 - t+ T+ o'
history 'exact 0 1 ot t+ t+ o'
history 'exact 0 1 oo pp oo o'
options=(--bound 1)
history 'coarse 0 1 - t t t ooo'

exit "$failed"
