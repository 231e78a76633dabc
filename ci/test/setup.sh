#!/bin/bash
# Runs make on an imitation of a fresh Debian 12, on which apt only writes names to a file and
# recipes only check that their packages are in that file.
set -euo pipefail

export MACHINE
MACHINE=$(mktemp -d)
trap 'rm -rf "$MACHINE"' EXIT
unset MAKEFLAGS MAKELEVEL SETUP
export PATH=$MACHINE/bin:$PATH OS_RELEASE=$MACHINE/os-release

mock() {
  mkdir -p "$MACHINE/bin"
  { echo '#!/bin/bash -e'; cat; } >"$MACHINE/bin/$1"
  chmod +x "$MACHINE/bin/$1"
}
mock sudo <<<'exec "$@"'
mock dpkg-query <<'END'
sed 's/.*/installed & /' "$MACHINE/installed"
END
# It takes a while, so that a recipe that does not wait for it comes too early.
mock apt-get <<'END'
mkdir "$MACHINE/busy" || { echo "apt is run twice at once" >&2; exit 100; }
test ! -e "$MACHINE/offline" || { rmdir "$MACHINE/busy"; exit 100; }
echo "$*" >>"$MACHINE/apt"
if [[ $* == *" install "* ]]; then
  sleep 0.2
  words=$*
  printf '%s\n' ${words##*--no-install-recommends} >>"$MACHINE/installed"
fi
rmdir "$MACHINE/busy"
END

fresh_machine() {
  rm -f "$MACHINE/offline"
  truncate -s 0 "$MACHINE"/{installed,apt,ran}
  echo VERSION_CODENAME=bookworm >"$OS_RELEASE"
}

run_make() {
  # shellcheck disable=SC2016 # make expands it
  make --always-make BUILD="$MACHINE/build" --eval '%: SHELL = ci/test/fake-recipe.sh' \
    --eval '%: .SHELLFLAGS = $@' --old-file=compile_commands.json "$@" >"$MACHINE/log" 2>&1
}

fail() {
  tail -n 20 "$MACHINE/log"
  echo "setup: $1"
  exit 1
}

has_line() { grep -qxF "$2" "$MACHINE/$1"; }

for goal in verify test check-counts race-sample mutant-sample properties conform tla docs-check \
  lint bench-search bench-pool; do
  fresh_machine
  run_make -j16 "$goal" || fail "make $goal fails on a fresh machine"
  [[ -s $MACHINE/ran && -s $MACHINE/installed ]] || fail "make $goal does nothing"
  [[ -z $(sort "$MACHINE/installed" | uniq -d) ]] || fail "make $goal installs a package twice"
done

fresh_machine
run_make -j1 verify || fail "make -j1 verify fails on a fresh machine"
if has_line installed chromium; then fail "make verify installs what only tests need"; fi
truncate -s 0 "$MACHINE/apt"
run_make verify || fail "a second make verify fails"
[[ ! -s $MACHINE/apt ]] || fail "apt is run though nothing is missing"

fresh_machine
run_make setup || fail "make setup fails"
diff <(sort "$MACHINE/installed") <(awk '/^[^#]/ { print $1 }' ci/packages.txt | sort) ||
  fail "make setup does not install the whole list"

for words in "-n verify" "-n setup" help dist install-library clean "SETUP=no setup"; do
  fresh_machine
  # shellcheck disable=SC2086 # several words
  run_make $words || fail "make $words fails"
  [[ ! -s $MACHINE/apt ]] || fail "make $words runs apt"
done

# This also shows that the imitation notices a missing package.
fresh_machine
if run_make SETUP=no verify; then fail "make SETUP=no verify finds a compiler"; fi
grep -q 'uses clang-19 before it is installed' "$MACHINE/log" || fail "the wrong failure"
[[ ! -s $MACHINE/apt ]] || fail "make SETUP=no verify runs apt"

fresh_machine
touch "$MACHINE/offline"
if run_make verify || has_line ran verify; then fail "make goes on after apt has failed"; fi

fresh_machine
echo ID=fedora >"$OS_RELEASE"
if run_make verify; then fail "make goes on without its packages on another system"; fi
grep -q 'missing: .*clang-19' "$MACHINE/log" || fail "the missing packages are not named"
[[ ! -s $MACHINE/apt ]] || fail "apt is run on another system"

echo "Each target installs the packages that it uses."
