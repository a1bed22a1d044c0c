#!/usr/bin/env bash
# Writes the Unity package, and an archive for C and C++ on each desktop system. See docs/platforms.md.
# Usage: ffi/release.sh DIR [linux|windows|macos|android|ios|webgl]...    The default is all.
set -euo pipefail
shopt -s inherit_errexit
if (($# == 0)) || [[ $1 == -* ]]; then
  sed -n 's/^# //; 2,3p' "$0" >&2
  exit 2
fi
mkdir -p "$1"
output=$(realpath "$1")
shift
(($#)) || set -- linux windows macos android ios webgl
cd "$(dirname "$0")/.."
# shellcheck source=ffi/release/lib.sh
source ffi/release/lib.sh
[[ " $* " != *" windows "* ]] || command -v x86_64-w64-mingw32-gcc >/dev/null ||
  fail "MinGW is missing. On Debian: apt install gcc-mingw-w64-x86-64-posix"

# pack FOLDER FILE
pack() {
  if [[ $2 == *.zip ]]; then
    (cd "$scratch" && python3 -m zipfile --create "$output/$2" "$1")
  else
    tar --create --gzip --sort=name --owner=0 --group=0 --numeric-owner --file "$output/$2" -C "$scratch" "$1"
  fi
  echo "Wrote $output/$2"
}

# Unity wants the folder of a tarball to have this name.
unity_package() {
  local package=$scratch/package notices="Third Party Notices.md"
  mkdir "$package"
  tar --create --exclude='./Plugins*' -C ffi/unity . | tar --extract -C "$package"
  TICKWIRE_PACKAGE=$package ffi/unity.sh "$@"
  # Unity ignores a folder whose name ends so.
  install -D -m 644 -t "$package/DotNet~" ffi/release/Tickwire.csproj
  notices full >"$package/$notices"
  sed "s/^guid: .*/guid: $(sha256sum <<<"tickwire/$notices" | head -c 32)/" "$package/README.md.meta" >"$package/$notices.meta"
  pack package "rs.tickwire.netcode-$version.tgz"
}

# Each of these three writes its libraries into the folder that it is given.
linux() {
  local archive
  archive=$(build x86_64-unknown-linux-gnu sockets)
  isolate "$archive" "$1/lib/libtickwire.a"
  pkg_config "$1" "-lpthread -ldl -lm -Wl,--gc-sections"
}

macos() {
  local archive cpu
  for cpu in aarch64 x86_64; do
    archive=$(build $cpu-apple-darwin sockets std,panic_abort)
    isolate "$archive" "$scratch/$cpu.a"
  done
  llvm-lipo -create "$scratch"/{aarch64,x86_64}.a -output "$1/lib/libtickwire.a"
  pkg_config "$1" -Wl,-dead_strip
}

# A DLL, since a static library would suit only one of Microsoft's compiler and MinGW.
windows() {
  local archive
  archive=$(build x86_64-pc-windows-gnu sockets std,panic_abort)
  { printf 'LIBRARY tickwire.dll\nEXPORTS\n' && ffi/header/functions.sh include/*.h; } >"$scratch/tickwire.def"
  mkdir "$1/bin"
  x86_64-w64-mingw32-gcc -shared -static -s -Wl,--gc-sections,--no-insert-timestamp "$scratch/tickwire.def" "$archive" \
    -lntdll -luserenv -lws2_32 -o "$1/bin/tickwire.dll"
  llvm-dlltool -m i386:x86-64 -d "$scratch/tickwire.def" -l "$1/lib/tickwire.lib"
}

# pkg_config FOLDER LIBRARIES
pkg_config() {
  mkdir "$1/lib/pkgconfig"
  sed "s|@pc_includedir@|../../include|; s|@PROJECT_DESCRIPTION@|Multiplayer netcode|; s|@PROJECT_VERSION@|$version|
    s|@compile_options@||; s|@pc_libs@|$2|" ffi/cmake/tickwire.pc.in >"$1/lib/pkgconfig/tickwire.pc"
}

# desktop_archive SYSTEM CPU EXTENSION
desktop_archive() {
  local name=tickwire-$version-$1-$2
  local folder=$scratch/$name
  mkdir -p "$folder/lib/cmake/tickwire"
  "$1" "$folder"
  cp -R include LICENSE-* "$folder"
  notices sockets >"$folder/THIRD-PARTY.md"
  cp ffi/release/tickwire-config.cmake "$folder/lib/cmake/tickwire"
  sed "s/@version@/$version/" ffi/release/tickwire-config-version.cmake.in \
    >"$folder/lib/cmake/tickwire/tickwire-config-version.cmake"
  pack "$name" "$name.$3"
}

unity_package "$@"
for platform in "$@"; do
  case $platform in
  linux) desktop_archive linux x86_64 tar.gz ;;
  windows) desktop_archive windows x86_64 zip ;;
  macos) desktop_archive macos universal tar.gz ;;
  esac
done
