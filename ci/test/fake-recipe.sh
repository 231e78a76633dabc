#!/bin/bash
# Usage: fake-recipe.sh TARGET COMMAND, as make's shell.
# Runs only ci/setup.sh. For any other command it fails unless the packages that the command uses
# are in $MACHINE/installed.
set -euo pipefail

target=$1 command=$2
if [[ $command == ci/setup.sh* ]]; then exec bash -c "$command"; fi
echo "$target" >>"$MACHINE/ran"
command=${command/shellcheck -x */shellcheck -x} # it reads the scripts, and does not run them

# A pattern for the command, then what such a command uses.
uses=(
  '*clang++-19*' 'clang-19 g++ libfmt-dev'
  '*g++ -*' 'g++'
  '*llvm-link-19*' 'llvm-19'
  'patch *' 'patch'
  '*-lcppunit*' 'libcppunit-dev'
  '*-ltbb*' 'libtbb-dev libasio-dev'
  '*/ctlpool [a-z]*' 'clang-19 llvm-19 patch'
  '*npm *' 'npm'
  '*@(node |node_modules/.bin)*' 'nodejs'
  '*java[ c]*' 'default-jdk-headless'
  '*gson*' 'libgoogle-gson-java'
  '*clang-format-19 -*' 'clang-format-19'
  '*clang-tidy-22 -*' 'clang-tidy-22 llvm-19-dev libtbb-dev'
  '*shellcheck -*' 'shellcheck'
  '*page.test.js*' 'chromium fonts-dejavu-core'
  'timeout */test-models*' 'jq procps gdb'
  'timeout */test-programs*' 'jq libthread-pool-dev cthreadpool-dev'
  'timeout */test-conform*' 'jq procps'
  '*/@(agree|counts|hunt|catalogue|compile-commands).sh*' 'jq'
  '*ci/install/test.sh*' 'cmake pkg-config git jq g++'
  '*ci/docs-check.sh*' 'jq parallel gdb cmake pkg-config default-jdk-headless'
  '*bench/search.sh*' 'spin time'
)
installed=" $(tr '\n' ' ' <"$MACHINE/installed")"
for ((i = 0; i < ${#uses[@]}; i += 2)); do
  # shellcheck disable=SC2053 # the right side is a pattern
  [[ $command == ${uses[i]} ]] || continue
  for package in ${uses[i + 1]}; do
    if [[ $installed != *" $package "* ]]; then
      echo "$target uses $package before it is installed: $command" >&2
      exit 1
    fi
  done
done
