#!/usr/bin/env bash
# Times the cached search beside Spin, on one core against two, and with open clients.
set -euo pipefail
ctlpool=$1
here=$(dirname "$(realpath "$0")")
# shellcheck source=models/bench/timing.sh
source "$here/timing.sh"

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

measure 1 0 "$ctlpool" check --jobs 1 "$here/s5.toml"
row "s5, one core" "$(states)"
echo "  $(ratio "$seconds" "$spin_seconds") times Spin's time for s4"
one_core=$seconds
measure 1 0 "$ctlpool" check --jobs 2 "$here/s5.toml"
row "s5, two cores" "$(states)"
echo "  $(ratio "$one_core" "$seconds")x as fast"

# two_submitters CORE QUEUE: they and a closer, on a pool of two workers.
two_submitters() {
  printf '[pool]\ncore = %s\nmax = 2\nqueue = "%s"\n' "$1" "$2"
  if [[ $2 == array ]]; then echo 'capacity = 1'; fi
  printf '[clients]\nA = { any = ["execute t"] }\nB = { any = ["execute t"] }\n'
  printf 'C = { any = ["shutdown"] }\n[bounds]\nthreads = 2\n'
}
for pool in "2 array" "1 array" "0 synchronous"; do
  read -r core queue <<<"$pool"
  two_submitters "$core" "$queue" >"$scratch/open.toml"
  measure 1 0 "$ctlpool" check --jobs 2 "$scratch/open.toml"
  row "two open submitters, core $core, $queue queue, two cores" "$(states)"
done

measure 3 1 "$ctlpool" check --jobs 1 --variant jdk "$here/stranded-large.toml"
row "the JDK's hang in stranded-large, with its trace" "$(states)"
