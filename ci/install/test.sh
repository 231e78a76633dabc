#!/bin/bash
# Usage: ci/install/test.sh BUILD VERSION, after `make all dist`.
# Installs from the package that `make dist` made, deletes it, and uses what was installed.
set -euo pipefail

checkout=$PWD
build=$(realpath "$1")
version=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset MAKEFLAGS MAKELEVEL PREFIX DESTDIR CTLPOOL_CACHE GITHUB_ACTIONS

sources=$scratch/ctlpool-$version
prefix="$scratch/a prefix"

step() {
  echo "install: $1"
  "${@:2}" >"$scratch/log" 2>&1 &
  wait $! || { # in the background, since `||` would switch -e off inside the function
    cat "$scratch/log"
    exit 1
  }
}

prints_the_answer() { [[ $("$1") == 42 ]]; }

build_consumer() {
  cmake -S consumer -B "$1" "${@:2}"
  cmake --build "$1"
  prints_the_answer "$1/consumer"
}

unpack() {
  tar -xzf "$build/ctlpool-$version.tar.gz"
  cp -R "$sources/ci/install"/{consumer,checked} .
}

library_alone() {
  rm "$sources/ci/setup.sh" # it must not ask for any package
  make -C "$sources" install-library DESTDIR="$scratch/staged" PREFIX=/usr
  [[ ! -e $sources/build ]]
  cmake -S "$sources" -B configured
  cmake --install configured --prefix by-cmake
  diff -r staged/usr by-cmake
}

fetch_content() {
  git init -q -b main "$sources"
  git -C "$sources" add CMakeLists.txt executor
  git -C "$sources" -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false \
    commit -q -m 'The sources'
  build_consumer fetched -DREPOSITORY="file://$sources" -DCMAKE_CXX_COMPILER=clang++-19
}

# The programs that were built already stand in for minutes of compiling.
everything() {
  mkdir -p "$sources"/build/{source/executor,cache}
  cp -a "$build"/{ctlpool,ctlpool-front-end.so,ctlpool-pass.so,ctlpool-runtime.bc} "$sources/build"
  # Only finished builds, since other tests make and remove files there meanwhile.
  cp -a "$build"/cache/*.{so,sum,inputs} "$sources/build/cache"
  ln -sr "$sources/models" "$sources/build/source"
  ln -sr "$sources/executor/include" "$sources/build/source/executor"
  make -C "$sources" --old-file=all install SETUP=no PREFIX="$scratch/first-place"
  mv first-place "$prefix"
  rm -rf "$sources"
  if grep -rIlF -e "$checkout/" -e "$sources/" "$prefix"; then return 1; fi
  [[ $(find "$prefix" -type l) == "$prefix/bin/ctlpool" ]]
}

with_pkg_config() {
  export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
  pkg-config --exact-version="$version" ctlpool
  pkg-config --cflags --libs ctlpool | xargs g++ -std=c++20 consumer/{main,plugin}.cpp -o by-hand
  prints_the_answer ./by-hand
}

# jq -e alone passes on empty input, and `input` does not.
checker() {
  local status=0 models
  cp "$prefix/lib/ctlpool/source/models/suite/stranded.toml" .
  sed -i '/^\[expect\]/,$d' stranded.toml
  models=$(ls "$prefix/lib/ctlpool/cache")
  "$prefix/bin/ctlpool" check --json stranded.toml | jq -ne 'input | .verdict == "verified"'
  [[ $(ls "$prefix/lib/ctlpool/cache") == "$models" ]] # the reference came compiled
  "$prefix/bin/ctlpool" check --json --variant jdk stranded.toml >jdk.json || status=$?
  ((status == 1))
  jq -ne 'input | .violation.property == "no-stranded-task"' jdk.json
  "$prefix/bin/ctlpool" check --json "$prefix/lib/ctlpool/source/models/examples/own_queue.cpp" \
    -- -DPUT_RIGHT | jq -ne 'input | .verdict == "verified"'
}

under_ctest() {
  cmake -S checked -B "checked build" -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_C_COMPILER=gcc \
    -DCMAKE_BUILD_TYPE=Release
  ctest --test-dir "checked build" --no-tests=error --output-on-failure -R ctlpool.atomic_test
  if ctest --test-dir "checked build" --output-on-failure -R loses_a_count >ctest.log; then
    return 1
  fi
  grep -F 'violated: assertions' ctest.log
  grep -F 'counter.c:' ctest.log
}

uninstall() {
  make -C "$checkout" uninstall PREFIX="$prefix"
  [[ -z $(find "$prefix" ! -type d) ]]
}

step "unpack the package" unpack
step "the library alone, by make and by CMake" library_alone
step "FetchContent from a git URL, with clang" fetch_content
step "make install, then move the prefix and delete the sources" everything
step "pkg-config, with g++" with_pkg_config
step "find_package, with g++" build_consumer found -DCMAKE_PREFIX_PATH="$prefix" \
  -DWANTED_VERSION="$version" -DCMAKE_CXX_COMPILER=g++
step "ctlpool check, on the reference and on --variant jdk" checker
step "ctlpool_add_test, under CTest" under_ctest
step "make uninstall" uninstall
