#!/bin/bash
# Checks that compile_commands.json lists each source once, and that its commands work.
set -euo pipefail

diff <(find executor models properties ci -name node_modules -prune -o -name '*.cpp' -print | sort) \
  <(jq -r '.[].file' compile_commands.json | sort)

# One file with flags of its own, one with those of its folder, and a test.
for source in models/scenario/parser.cpp models/pass/normalise.cpp models/test/workspace.cpp; do
  command=$(jq -er --arg file "$source" \
    '.[] | select(.file == $file) | "cd \(.directory | @sh) && \(.command)"' compile_commands.json)
  (cd / && bash -c "$command -E" >/dev/null)
done
echo "compile_commands.json has all $(jq length compile_commands.json) sources."
