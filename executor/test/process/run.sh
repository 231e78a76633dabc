#!/bin/bash
# Usage: run.sh FOLDER, which holds what rules.mk builds.
# Runs each situation of each program, and each host with each plugin.
set -euo pipefail
folder=$(realpath "$1")
runs=0

expect_status() {
  local expected=$1 status=0
  shift
  timeout 120 "$@" || status=$?
  ((status == expected)) || { echo "$* ended with status $status"; exit 1; }
  ((++runs))
}

run_each_situation() {
  local situations
  situations=$("$1")
  [[ -n $situations ]]
  for situation in $situations; do expect_status 42 "$1" "$situation" "${@:2}"; done
}

run_each_situation "$folder/child_of_a_task-clang"
for compiler in gcc clang; do
  run_each_situation "$folder/exit_and_fork-$compiler"
  other=$folder/other-$compiler.so
  for plugin in "$folder"/plugin-*.so; do
    run_each_situation "$folder/host-$compiler" "$plugin" "$other"
    expect_status 0 "$folder/bare_host-gcc" "$plugin" "$other"
  done
done
echo "OK ($runs)"
