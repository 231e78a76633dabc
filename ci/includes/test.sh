#!/bin/bash
# Shows that check.sh passes a small tree that keeps the rules, and fails on each way to break them.
set -euo pipefail

check=$(realpath "$(dirname "$0")/check.sh")
tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT
cd "$tree"

add_include() {
  mkdir -p "$(dirname "$1")"
  echo "#include \"$2\"" >>"$1"
}

lay_out() {
  rm -rf executor models properties
  add_include executor/include/ctlpool/pool.hpp mutex
  add_include models/engine/cached/abi/abi.hpp cstdint
  add_include models/engine/cached/cached.hpp cstdint
  add_include models/engine/cached/state/table.hpp engine/cached/abi/abi.hpp
  add_include models/engine/cached/search/full.hpp engine/cached/state/table.hpp
  add_include models/run/run.hpp engine/cached/cached.hpp
  add_include models/run/run.hpp engine/cached/abi/abi.hpp
  add_include models/report/table.hpp run/run.hpp
  add_include models/cli/command.hpp report/table.hpp
  add_include models/test/cached_engine_test.cpp engine/cached/state/table.hpp
  add_include properties/sweep/sweep.hpp ctlpool/pool.hpp
}

# Usage: refuses FILE HEADER WORDS
refuses() {
  local output status=0
  lay_out
  add_include "$1" "$2"
  output=$("$check" 2>&1) || status=$?
  if [[ $status != 1 || $output != *"$3"* || $output != *"$1 includes"* ]]; then
    echo "When $1 includes $2, the check exits with $status and says: $output" >&2
    exit 1
  fi
}

lay_out
"$check"
refuses models/run/batch.cpp report/table.hpp cycle
refuses models/run/batch.cpp ../report/table.hpp cycle
refuses models/run/batch.cpp cli/command.hpp cycle
refuses models/engine/cached/state/table.cpp engine/cached/search/full.hpp cycle
refuses models/run/batch.cpp engine/cached/state/table.hpp "only cached.hpp and abi/"
refuses models/test/report_test.cpp engine/cached/state/table.hpp "only cached.hpp and abi/"
refuses properties/sweep/sweep.cpp cli/command.hpp "below cli/"
echo "The check of includes fails where it should."
