#!/usr/bin/env bash
# What the scripts that make a release share. They run on Linux, from the top of the checkout.

fail() {
  echo "error: $1" >&2
  exit 2
}

target_dir=$(realpath -m "${CARGO_TARGET_DIR:-target}")
# shellcheck disable=SC2034
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Rust's own linker and objcopy, and the LLVM tools that Debian leaves off the path.
sysroot=$(rustc --print sysroot)
PATH=$sysroot/lib/rustlib/$(rustc --print host-tuple)/bin:$PATH:$(llvm-config --bindir 2>/dev/null) ||
  fail "LLVM's tools are missing. On Debian: apt install llvm"
export LD_LIBRARY_PATH=$sysroot/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
[[ -d $sysroot/lib/rustlib/src ]] || fail "Rust's source is missing: rustup component add rust-src"

# build TARGET FEATURES [CRATES]: prints the path of Cargo's archive. The standard CRATES are compiled too, so the target
# need not be installed. That flag is unstable.
build() {
  # Unity's Emscripten refuses the instructions that Rust turns on by default.
  RUSTC_BOOTSTRAP=1 MACOSX_DEPLOYMENT_TARGET=11.0 IPHONEOS_DEPLOYMENT_TARGET=12.0 \
    CARGO_TARGET_WASM32_UNKNOWN_EMSCRIPTEN_RUSTFLAGS=-Ctarget-cpu=mvp \
    cargo rustc --quiet --locked --package tickwire-ffi --crate-type staticlib --config ffi/cmake/profiles.toml \
    --profile dist --no-default-features --features "$2" --target "$1" ${3:+"-Zbuild-std=$3"} || return
  local archives=("$target_dir/$1"/dist/*tickwire_ffi.{a,lib})
  [[ -e ${archives[0]} ]] && echo "${archives[0]}" || echo "${archives[1]}"
}

# isolate ARCHIVE OUTPUT: keeps only our object, with only our names visible. The rest of Cargo's archive is the
# compiler's routines, which would replace the program's own or clash with another Rust library's.
isolate() {
  local object=$scratch/tickwire.o format=gnu
  llvm-ar p "$1" "$(llvm-ar t "$1" | grep '^tickwire_ffi')" >"$object"
  [[ $1 != *-apple-* ]] || format=darwin
  # Link-time optimisation leaves wasm no other name, and objcopy could not hide one.
  [[ $1 == */wasm32-* ]] ||
    rust-objcopy --wildcard --keep-global-symbol='tkw_*' --keep-global-symbol='_tkw_*' "$object"
  rm -f "$2"
  llvm-ar --format=$format rcs "$2" "$object"
}

# notices FEATURES: prints the terms of the crates that are linked in.
notices() {
  local name number terms file
  printf '# Third-party notices\n\nThe libraries hold code from these crates, and from the standard library of Rust (MIT or Apache-2.0).\n'
  cargo tree --quiet --locked --package tickwire-ffi --no-default-features --features "$1" --edges normal,no-proc-macro \
    --target x86_64-unknown-linux-gnu --target x86_64-pc-windows-gnu --target aarch64-apple-darwin \
    --prefix none --no-dedupe --format '{p} {l}' | grep -v '^tickwire\|^$' | sort -u |
    while read -r name number terms; do
      printf '\n## %s %s\n\n%s\n' "$name" "${number#v}" "$terms"
      for file in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$name-${number#v}"/{LICEN[CS]E*,COPYING*}; do
        # The Apache licence is the same text as our own.
        [[ ! -f $file || ${file^^} == *APACHE* ]] || printf "\n\`\`\`text\n%s\n\`\`\`\n" "$(<"$file")"
      done
    done
}
