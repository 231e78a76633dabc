#!/bin/bash
# Usage: ci/includes/check.sh [ROOT]
# Fails if folders include each other in a cycle, if code outside the cached engine includes its
# inner parts, or if properties/ includes cli/.
set -euo pipefail
cd "${1:-.}"

# Prints "FILE HEADER" for each include that names a file of the project.
includes() {
  local file header root
  grep -rHoP --include='*.[ch]pp' --include='*.[ch]' --exclude-dir=node_modules \
    '^\s*#\s*include\s*["<]\K[^">]+' executor models properties |
    while IFS=: read -r file header; do
      for root in "${file%/*}/" models/ "" executor/include/; do
        [[ -f $root$header ]] || continue
        header=$root$header
        if [[ $header == *./* ]]; then header=$(realpath -s --relative-to=. "$header"); fi
        echo "$file $header"
        break
      done
    done
}

edges=$(includes)
if [[ -z $edges ]]; then
  echo "No file includes another: this is not the project's root." >&2
  exit 2
fi
status=0

awk '
  function forbid(why) { print $1 " includes " $2 ": " why; failed = 1 }
  $2 ~ "^models/engine/cached/" && $2 !~ "^models/engine/cached/(cached[.]hpp$|abi/)" &&
    $1 !~ "^models/(engine/cached/|test/(cached/|cached_engine_test|audit_test))" {
    forbid("others see only cached.hpp and abi/ of that engine")
  }
  $1 ~ "^properties/" && $2 ~ "^models/cli/" { forbid("properties/ sits below cli/") }
  END { exit failed }' <<<"$edges" >&2 || status=1

# The folders inside a test folder hold that folder's own cases, so they count as part of it. The
# library counts as one too: its folders only tell the headers that users include from the rest.
folder_edges=$(awk '
  function folder(path) {
    sub("/test/.*", "/test/", path)
    sub("^executor/include/.*", "executor/include/", path)
    sub("/[^/]*$", "", path)
    return path
  }
  folder($1) != folder($2) { print folder($1), folder($2), $1, $2 }' <<<"$edges")

if ! loops=$(cut -d ' ' -f 1,2 <<<"$folder_edges" | tsort 2>&1 >/dev/null); then
  echo "These folders include each other in a cycle:" >&2
  awk '
    NR == FNR { in_loop[$2]; next }
    $1 in in_loop && $2 in in_loop && !seen[$1, $2]++ { print "  " $3 " includes " $4 }' \
    <(echo "$loops") - <<<"$folder_edges" >&2
  status=1
fi
exit "$status"
