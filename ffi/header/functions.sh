#!/usr/bin/env bash
# Prints the names of the C functions that the headers declare, sorted.
# Usage: ffi/header/functions.sh HEADER...
set -euo pipefail
sed -nE 's/^[a-z][^(]*[ *](tkw_[a-z0-9_]+)\(.*/\1/p' "$@" | LC_ALL=C sort
