#!/usr/bin/env bash
# Writes the C headers into include/, or the folder given. On first use it builds the pinned cbindgen into target/.
# It needs Python, a 64-bit host and the Rust target thumbv6m-none-eabi.
set -euo pipefail
output=$(realpath "${1:-$(dirname "$0")/../include}")
cd "$(dirname "$0")"

version=0.29.2
root=${CARGO_TARGET_DIR:-../target}/cbindgen-$version
PATH=$root/bin:$PATH
if [[ $(cbindgen --version 2>/dev/null) != "cbindgen $version" ]]; then
  CARGO_PROFILE_DEV_DEBUG=false cargo install --quiet --locked --debug --root "$root" "cbindgen@$version"
fi

# layouts [CARGO_FLAG...]: the compiler's sizes of the objects. That flag is unstable, and prints only what was
# not cached. A new folder for the compiler's cache makes Cargo run it again too.
cache=$(mktemp -d)
trap 'rm -rf "$cache"' EXIT
layouts() {
  RUSTC_BOOTSTRAP=tickwire_ffi cargo rustc --quiet --locked --package tickwire-ffi --profile check --crate-type rlib "$@" \
    -- -Zprint-type-sizes -Cincremental="$cache" | grep 'type: `object::Block<'
}
# The core's feature `std`, which another crate of a workspace may turn on, makes objects larger.
wide=$(layouts --no-default-features --features full,tickwire/std)
narrow=$(layouts --target thumbv6m-none-eabi)

declarations=$(cbindgen --quiet --config cbindgen.toml src/lib.rs)
sizes=$(python3 -B header/sizes.py "$narrow" "$wide")
printf '%s\n\n' "$(<header/rules.h)" "$declarations" "$(<header/macros.h)" "$sizes" >"$output/tickwire.h"
echo "#endif // TICKWIRE_H" >>"$output/tickwire.h"

declarations=$(cbindgen --quiet --config cbindgen.toml header/sockets.rs)
printf '%s\n\n' "$(<header/sockets.h)" "$declarations" >"$output/tickwire_sockets.h"
echo "#endif // TICKWIRE_SOCKETS_H" >>"$output/tickwire_sockets.h"
