#!/bin/bash
# Usage: portable.sh COMPILER...
# Fails if portable.hpp reaches an include that is neither the library's nor standard C++.
set -euo pipefail

# Standard C++ headers have no dot or slash in their names.
other_headers() {
  local files
  mapfile -t files < <("${@:2}" -x c++ -MM "executor/include/ctlpool/$1" | grep -oE 'executor/\S+')
  ((${#files[@]} > 1))
  grep -HE '^\s*#\s*include\s*<[^>]*[./]' "${files[@]}" || (($? == 1))
}
shopt -s inherit_errexit

found=$(other_headers portable.hpp "$@")
[[ -z $found ]] || { echo "$found"; exit 1; }

found=$(other_headers ctlpool.hpp "$@")
[[ -n $found ]] || { echo "This test does not even notice what ctlpool.hpp includes."; exit 1; }
echo "portable.hpp names only standard headers."
