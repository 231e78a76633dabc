#!/usr/bin/env bash
# Times the cached search beside Spin, and on one core against two. With `s5`, times that scenario.
set -euo pipefail
ctlpool=$1
here=$(dirname "$(realpath "$0")")
# shellcheck source=models/bench/timing.sh
source "$here/timing.sh"

if [[ ${2:-} == s5 ]]; then
  measure 1 0 "$ctlpool" check --memory-limit 8192 --time-limit 600 "$here/s5.toml"
  row "s5, all cores" "$(states)"
  exit
fi

# Spin's time is that of its verifier alone: generating and compiling it are not counted.
(cd "$scratch" && spin -DS=4 -a "$here/pool.pml" && gcc -O2 -w -DSAFETY -DMEMLIM=6000 pan.c -o pan)
measure 3 0 "$scratch/pan" -n -w24
grep -q 'errors: 0' "$scratch/out"
row "s4, Spin on the abstract model" "$(awk '/states, stored/ { print $1, "states" }' "$scratch/out")"
spin_seconds=$seconds spin_mib=$mib

measure 3 0 "$ctlpool" check --jobs 1 "$here/../suite/s4.toml"
row "s4, ctlpool on the real code, one core" "$(states)"
echo "  $(ratio "$spin_seconds" "$seconds")x as fast, in 1/$(ratio "$spin_mib" "$mib") of the memory"

measure 3 0 "$ctlpool" check --jobs 1 "$here/../suite/s3.toml"
row "s3, one core" "$(states)"

measure 3 0 "$ctlpool" check --jobs 1 "$here/three-tasks.toml"
row "three-tasks, one core" "$(states)"
one_core=$seconds
measure 3 0 "$ctlpool" check --jobs 2 "$here/three-tasks.toml"
row "three-tasks, two cores" "$(states)"
echo "  $(ratio "$one_core" "$seconds")x as fast"

measure 3 1 "$ctlpool" check --jobs 1 --variant jdk "$here/stranded-large.toml"
row "the JDK's hang in stranded-large, with its trace" "$(states)"
