#!/usr/bin/env bash
# Builds the Unity package's native libraries, with their import settings. It runs on Linux, and needs no vendor's SDK.
# Usage: ffi/unity.sh [linux|windows|macos|android|ios|webgl]...    The default is linux.
# They go into ffi/unity/Plugins, or into the package at $TICKWIRE_PACKAGE.
set -euo pipefail
shopt -s inherit_errexit
package=$(realpath "${TICKWIRE_PACKAGE:-$(dirname "$0")/unity}")
cd "$(dirname "$0")/.."
# shellcheck source=ffi/release/lib.sh
source ffi/release/lib.sh

# write_meta ASSET: reads the importer's part. The GUID comes from the path, so every release has the same.
write_meta() {
  { printf 'fileFormatVersion: 2\nguid: %.32s\n' "$(sha256sum <<<"tickwire/$1")" && cat; } >"$package/$1.meta"
}

# platform_data PLATFORM ENABLED [SETTING...]: in the layout that the editor writes.
platform_data() {
  printf '  - first:\n      %s\n    second:\n      enabled: %s\n      settings:' "$1" "$2"
  shift 2
  if (($#)); then printf '\n        %s' "$@"; else printf ' {}'; fi
  echo
}

# place FILE FOLDER PLATFORM CPU [SETTING]: a desktop's library serves its editor too.
place() {
  local asset=Plugins/$2/${1##*/} is_for_editor=0 system=AnyOS folder
  [[ $3 != Standalone:* ]] || is_for_editor=1 system=${2/macOS/OSX}
  mkdir -p "$package/Plugins/$2"
  for folder in Plugins "Plugins/$2"; do
    write_meta "$folder" <<<$'folderAsset: yes\nDefaultImporter:\n  externalObjects: {}'
  done
  # Writing into a library that an editor has loaded would crash it.
  cp "$scratch/$1" "$package/$asset~" && mv -f "$package/$asset~" "$package/$asset"
  {
    printf 'PluginImporter:\n  serializedVersion: 2\n  platformData:\n'
    platform_data 'Any: ' 0
    platform_data 'Editor: Editor' $is_for_editor "CPU: $4" 'DefaultValueInitialized: true' "OS: $system"
    platform_data "$3" 1 "CPU: $4" "${@:5}"
  } | write_meta "$asset"
  echo "Built $asset"
}

# With no standard library, a link needs only the names of the few functions that the system supplies.
freestanding() { build "$1" full,freestanding core; }

# elf TARGET LIBC
elf() {
  local archive
  archive=$(freestanding "$1")
  printf '.globl %s; .type %s,%%function; %s:\n' {memcpy,memmove,memset,memcmp,bcmp,getauxval}{,,} |
    llvm-mc -triple "$1" -filetype obj -o "$scratch/libc.o"
  rust-lld -flavor gnu -shared -soname "$2" "$scratch/libc.o" -o "$scratch/libc.so"
  echo '{ global: tkw_*; local: *; };' >"$scratch/exports.map"
  # Android 15 has devices with pages of 16 KiB.
  rust-lld -flavor gnu -shared -soname libtickwire_ffi.so --version-script "$scratch/exports.map" -u tkw_version \
    --no-undefined --gc-sections -s --hash-style=both --build-id --eh-frame-hdr -z max-page-size=16384 -z now \
    -z noexecstack "$archive" "$scratch/libc.so" -o "$scratch/libtickwire_ffi.so"
}

dll() {
  local archive
  archive=$(freestanding x86_64-pc-windows-msvc)
  printf '%s\n' 'LIBRARY ntdll.dll' EXPORTS __chkstk memcpy memmove memset memcmp >"$scratch/ntdll.def"
  llvm-dlltool -m i386:x86-64 -d "$scratch/ntdll.def" -l "$scratch/ntdll.lib"
  # Microsoft's runtime would define this mark of code that uses floats.
  llvm-mc -triple x86_64-pc-windows-msvc -filetype obj -o "$scratch/floats.obj" <<<'.data; .globl _fltused; _fltused: .long 0'
  { echo EXPORTS && ffi/header/functions.sh include/tickwire.h; } >"$scratch/exports.def"
  rust-lld -flavor link /dll /noentry /nodefaultlib /machine:x64 /Brepro "/def:$scratch/exports.def" \
    "$archive" "$scratch/ntdll.lib" "$scratch/floats.obj" "/out:$scratch/tickwire_ffi.dll"
}

dylib() {
  local archive cpu
  for cpu in arm64 x86_64; do
    archive=$(freestanding "${cpu/arm64/aarch64}-apple-darwin")
    rust-lld -flavor darwin -dylib -arch $cpu -platform_version macos 11.0 11.0 -dead_strip -x -adhoc_codesign \
      -install_name @rpath/libtickwire_ffi.dylib -exported_symbol '_tkw_*' -u _tkw_version \
      "$archive" ffi/release/libSystem.tbd -o "$scratch/$cpu.dylib"
  done
  llvm-lipo -create "$scratch"/{arm64,x86_64}.dylib -output "$scratch/libtickwire_ffi.dylib"
}

# static TARGET
static() {
  local archive
  archive=$(freestanding "$1")
  isolate "$archive" "$scratch/libtickwire_ffi.a"
}

for platform in "${@:-linux}"; do
  case $platform in
  linux)
    elf x86_64-unknown-linux-gnu libc.so.6
    place libtickwire_ffi.so Linux 'Standalone: Linux64' x86_64
    ;;
  windows)
    dll
    place tickwire_ffi.dll Windows 'Standalone: Win64' x86_64
    ;;
  macos)
    dylib
    place libtickwire_ffi.dylib macOS 'Standalone: OSXUniversal' AnyCPU
    ;;
  android)
    for pair in ARM64:aarch64-linux-android ARMv7:armv7-linux-androideabi; do
      elf "${pair#*:}" libc.so
      place libtickwire_ffi.so "Android-${pair%:*}" 'Android: Android' "${pair%:*}" 'Is16KbAligned: true'
    done
    ;;
  ios)
    static aarch64-apple-ios
    place libtickwire_ffi.a iOS 'iPhone: iOS' AnyCPU
    ;;
  webgl)
    static wasm32-unknown-emscripten
    place libtickwire_ffi.a WebGL 'WebGL: WebGL' AnyCPU
    ;;
  *) fail "$platform is none of linux, windows, macos, android, ios and webgl" ;;
  esac
done
