#!/bin/bash
# Usage: agree.sh CTLPOOL SUITE FOLDER
# Holds the engines that sample against the cached one. The reports go to FOLDER. `make verify` does
# the same for Relacy's full and bounded searches.
set -euo pipefail

ctlpool=$1 suite=$2 reports=$3
seed=${SEED:-1}
files=("$suite"/*.toml)

# Fails unless each scenario comes out as it expects.
check() {
  local engine=$1
  shift
  "$ctlpool" check "$suite" --engine "$engine" --save-json "$reports/$engine.json" "$@" \
    >"$reports/$engine.txt" || {
    cat "$reports/$engine.txt"
    exit 1
  }
}

mkdir -p "$reports"
echo "seed $seed"
check cached
check relacy-random --runs 5000 --seed "$seed"
check native --runs 100 --seed "$seed"

for engine in relacy-random native; do
  jq -rs --slurpfile cached "$reports/cached.json" --arg name "$engine" \
    --argjson count "${#files[@]}" -f "$(dirname "$0")/../../suite/agree.jq" "$reports/$engine.json"
done
