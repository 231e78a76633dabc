#!/bin/bash
# Usage: PREFIX=FOLDER [DESTDIR=FOLDER] ci/install/install.sh ACTION
#   library VERSION          the headers, and the files for pkg-config and CMake
#   checker BUILD MODEL...   the program, the sources that it compiles, and these compiled models
#   remove                   takes both away again
# No installed file names the prefix, so the tree may be moved.
set -euo pipefail
umask 022

prefix=${PREFIX:?must name a folder}
root=${DESTDIR:-}${prefix/#\~\//$HOME/}

copy_folder() {
  mkdir -p "$(dirname "$2")"
  rm -rf "$2"
  cp -RL "$1" "$2"
  chmod -R a+rX "$2"
}

install_library() {
  local template
  copy_folder executor/include/ctlpool "$root/include/ctlpool"
  install -D -m 644 -t "$root/share/doc/ctlpool" LICENSE
  install -D -m 644 -t "$root/lib/cmake/ctlpool" executor/package/ctlpool{Config,AddTest}.cmake
  mkdir -p "$root/lib/pkgconfig"
  for template in pkgconfig/ctlpool.pc cmake/ctlpool/ctlpoolConfigVersion.cmake; do
    sed "s/@PROJECT_VERSION@/$1/" "executor/package/${template##*/}.in" >"$root/lib/$template"
  done
}

# The program finds the rest beside its real path: see models/support/layout.hpp.
install_checker() {
  local build=$1 home=$root/lib/ctlpool
  shift
  rm -rf "$home"
  copy_folder "$build/source" "$home/source"
  find "$home/source" -name node_modules -prune -exec rm -rf {} +
  install -t "$home" "$build"/{ctlpool,ctlpool-front-end.so,ctlpool-pass.so,ctlpool-runtime.bc}
  install -D -m 644 -t "$home/cache" "$@" "${@/%/.sum}"
  # The lists of variants name files in this checkout, and are of no use elsewhere.
  local list
  for list in "$build"/cache/*.inputs; do
    if ! grep -qP '^(. )?/(?!usr/|include$)' "$list"; then install -m 644 -t "$home/cache" "$list"; fi
  done
  mkdir -p "$root/bin"
  ln -sfn ../lib/ctlpool/ctlpool "$root/bin/ctlpool"
}

remove() {
  local folder
  for folder in bin include lib lib/cmake share/doc; do rm -rf "$root/$folder/ctlpool"; done
  rm -f "$root/lib/pkgconfig/ctlpool.pc"
}

case ${1:-} in
library | checker)
  "install_$1" "${@:2}"
  echo "Installed the $1 in $root"
  ;;
remove) remove ;;
*)
  echo "The action must be library, checker or remove." >&2
  exit 2
  ;;
esac
