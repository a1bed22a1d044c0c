#!/usr/bin/env bash
# Links the browser's player, as Unity would: from a package's WebGL archive and its .jslib.
# Usage: tests/browser/build.sh PACKAGE FOLDER
set -euo pipefail
root=$(dirname "$0")/../..
rm -rf "$2"
mkdir -p "$2"
# Debian's Emscripten finds its own modules there.
NODE_PATH=/usr/share/nodejs em++ -std=c++17 -O1 -Wall -Wextra -Werror -fno-exceptions \
  -I "$root/include" -I "$root/examples/cpp/src" "$root/tests/browser/player.cpp" "$root"/examples/cpp/src/{rules,bot}.cpp \
  "$1/Plugins/WebGL/libtickwire_ffi.a" --js-library "$1/Runtime/WebGL/Tickwire.jslib" \
  -s ENVIRONMENT=web -s ALLOW_MEMORY_GROWTH -o "$2/player.js"
