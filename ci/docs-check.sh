#!/bin/bash
# Usage: ci/docs-check.sh PAGE.md...
# Runs each page's sh blocks and compiles its cpp blocks, as whole programs, with $COMPILE.
# A page's blocks run in order, in a folder of their own that links to all that the checkout holds,
# so they can use its paths and leave nothing behind.
set -euo pipefail

root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
read -r -a compile <<<"${COMPILE:?the command that compiles a C++ file}"

# Writes each block to a file that is named after its first line's number.
extract_blocks() {
  awk -v folder="$2" '
    { sub(/\r$/, "") }
    !fence && match($0, /^ *````*/) {
      fence = substr($0, 1, RLENGTH)
      indent = index(fence, "`")
      language = substr($0, RLENGTH + 1)
      file = language ~ /^(sh|cpp)$/ ? sprintf("%s/%05d.%s", folder, NR + 1, language) : ""
      next
    }
    fence && $0 == fence { fence = ""; next }
    fence && file { print substr($0, indent) > file }
    END { if (fence) { print FILENAME ": a code block is not closed"; exit 1 } }' "$1"
}

check_block() {
  if [[ $1 == *.cpp ]]; then
    "${compile[@]}" "$1" -o "$1.out"
  else
    # The blocks are for a user's shell, not for one inside make or a CI server.
    (cd "$2" && env -u MAKEFLAGS -u MAKELEVEL -u GITHUB_ACTIONS timeout 600 bash -e -o pipefail "$1")
  fi
}

shopt -s nullglob
passed=0
failed=0
for page in "$@"; do
  folder=$(mktemp -d -p "$scratch")
  mkdir "$folder/blocks" "$folder/work"
  ln -s "$root"/* "$root/.ci" "$folder/work"
  extract_blocks "$page" "$folder/blocks"
  for block in "$folder"/blocks/*; do
    name=$(basename "$block")
    if check_block "$block" "$folder/work" >"$folder/output" 2>&1 </dev/null; then
      ((++passed))
    else
      ((++failed))
      echo "$page:$((10#${name%.*})): this block fails:"
      cat "$block" "$folder/output"
    fi
  done
done

echo "$passed blocks in the docs work, and $failed do not."
((failed == 0 && passed > 0))
