#!/bin/bash
# Usage: agree.sh CTLPOOL SUITE SHARD RUNS FOLDER
# Holds the engines that sample against the cached one, on a shard such as 1/8, with RUNS random
# schedules on Relacy. The reports go to FOLDER. `make verify` does the same for Relacy's full and
# bounded searches.
set -euo pipefail

ctlpool=$1 suite=$2 shard=$3 runs=$4 reports=$5
seed=${SEED:-1}

# Fails unless each scenario comes out as it expects.
check() {
  local engine=$1
  shift
  "$ctlpool" check "$suite" --shard "$shard" --engine "$engine" "$@" \
    --save-json "$reports/$engine.json" >"$reports/$engine.txt" || {
    cat "$reports/$engine.txt"
    exit 1
  }
}

mkdir -p "$reports"
echo "shard $shard, seed $seed"
check cached
check relacy-random --runs "$runs" --seed "$seed"
check native --runs 100 --seed "$seed"

count=$(jq -s length "$reports/cached.json")
for engine in relacy-random native; do
  jq -rs --slurpfile cached "$reports/cached.json" --arg name "$engine" \
    --argjson count "$count" -f "$(dirname "$0")/../../suite/agree.jq" "$reports/$engine.json"
done
