#!/usr/bin/env bash
# Times each way in which users call the program, most at two sizes, to show how the cost grows.
set -euo pipefail
build=$(realpath "$1")
ctlpool=$build/ctlpool
here=$(dirname "$(realpath "$0")")
root=$(realpath "$here/../..")
suite=$root/models/suite
# shellcheck source=models/bench/timing.sh
source "$here/timing.sh"

measure 5 0 "$ctlpool" check "$suite/s1.toml"
row "start-up: check s1"
measure 3 0 "$ctlpool" check "$suite"
row "the suite" "$(states)"

cp -R "$root/executor" "$scratch"
pool=executor/include/ctlpool/pool.hpp
echo "// An edit." >>"$scratch/$pool"
diff -u --label "a/$pool" --label "b/$pool" "$root/$pool" "$scratch/$pool" >"$scratch/edit.patch" || true
measure 1 0 env CTLPOOL_CACHE="$scratch/cache" "$ctlpool" check --patch "$scratch/edit.patch" "$suite/s1.toml"
row "check s1 after an edit to the executor"

for engine in cached relacy-bound relacy-random native; do
  "$ctlpool" check --engine $engine "$suite/s1.toml" >/dev/null # builds the engine's model
  measure 1 0 "$ctlpool" check --engine $engine "$suite/s3.toml"
  row "s3 on $engine, with its defaults"
done

for count in 1000 10000; do
  mkdir "$scratch/$count"
  awk -v count=$count -v folder="$scratch/$count" 'BEGIN {
    split("abort caller-runs discard discard-oldest", policies)
    for (n = 0; n < count; ++n) {
      file = folder "/" n ".toml"
      printf "[pool]\ncore = %d\nmax = %d\npolicy = \"%s\"\n", n % 2, 1 + n % 3, policies[1 + n % 4] > file
      printf "[clients]\nA = [\"execute a\"]\nB = [\"%s\"]\n", n % 5 ? "shutdown" : "shutdown_now" > file
      close(file)
    }
  }'
  measure 1 0 "$ctlpool" check "$scratch/$count"
  row "a folder of $count scenarios" "$(states)"
done

for size in 2 3; do
  measure 1 0 "$ctlpool" sweep --size $size --journal "$scratch/journal-$size"
  row "sweep to size $size" "$(tail -n 1 "$scratch/out")"
done

measure 1 0 env CTLPOOL_CACHE="$scratch/cache" "$ctlpool" check "$here/long_trace.cpp" -- -DSTEPS=0
row "a user's program, from cold"
measure 3 0 env CTLPOOL_CACHE="$scratch/cache" "$ctlpool" check "$here/long_trace.cpp" -- -DSTEPS=0
row "the same, once built"

for steps in 1000 10000; do
  long=("$ctlpool" check "$here/long_trace.cpp" --html "$scratch/page.html" --save-schedule "$scratch/schedule")
  measure 2 1 "${long[@]}" -- -DSTEPS=$steps
  row "a trace of $steps steps, with its page and schedule" "$(du -k "$scratch/page.html" | cut -f 1) KiB of HTML"
  measure 3 1 "$ctlpool" replay "$scratch/schedule"
  row "its replay"
done

for scripts in 1000 10000; do
  measure 1 0 "$ctlpool" conform --variant jdk --level 1 --scripts $scripts -- "$build/jdk-port"
  row "conform, $scripts scripts on the JDK"
done

for compiler in g++ clang++-19; do
  measure 1 0 $compiler -std=c++20 -O2 -I"$root/executor/include" -c "$root/executor/examples/futures.cpp" -o "$scratch/example.o"
  row "compile an example of the library with $compiler -O2"
done
