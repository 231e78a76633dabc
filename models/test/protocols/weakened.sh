#!/bin/bash
# Usage: weakened.sh CTLPOOL
# Weakens each memory order of the native shim in turn, and requires that a case of
# native_executor.cpp then fails. docs/weak-memory.md explains the orders that are not here.
set -uo pipefail

ctlpool=$1
here=$(dirname "$0")
failed=0

# expect CASE PROPERTY ORDER...
expect() {
  local order wanted found
  for order in none "${@:3}"; do
    wanted=$2
    if [[ $order == none ]]; then wanted=verified; fi
    found=$("$ctlpool" check "$here/../programs/native_executor.cpp" --shim native --json \
      --patch "$here/weakened.patch" --arguments "$order $1" -- -include "$here/weakened.h" |
      jq -r '.violation.property // .verdict')
    echo "$1, with $order weakened: $found"
    if [[ $found != "$wanted" ]]; then
      echo "FAILED: that should be $wanted"
      failed=1
    fi
  done
}

expect atomics_are_sequentially_consistent assertions load store exchange add compare_and_set
expect parks_until_notified no-data-race lock unlock
expect a_call_that_is_returning_is_waited_for no-data-race \
  leave await_leaving leave_unlisted await_unlisted

# An order that is added to the shim must be added here, or be explained.
stated=$(grep -rhoE 'memory_order_(acquire|release|acq_rel)' "$here/../../../executor/include" | wc -l)
if ((stated != 6)); then
  echo "FAILED: the library states $stated acquire or release orders, and 6 are accounted for"
  failed=1
fi
exit "$failed"
