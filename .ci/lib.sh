#!/usr/bin/env bash
# Helpers for the scripts beside this one.

step() { printf '\n== %(%T)T %s\n' -1 "$1"; }

# alone COMMAND...: waits until no other script is installing.
alone() { flock "${TMPDIR:-/tmp}/tickwire-install-$EUID.lock" "$@"; }

# need COMMAND PACKAGE...: installs Debian packages unless the command is there.
need() {
  local command=$1 sudo=()
  shift
  command -v "$command" >/dev/null && return
  if ! command -v apt-get >/dev/null; then
    echo "Please install $command (on Debian: $*)" >&2
    return 1
  fi
  [[ $EUID == 0 ]] || sudo=(sudo)
  alone "${sudo[@]}" apt-get update -qq
  alone "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# need_target TARGET...: adds Rust targets, building them where rustup cannot download.
need_target() {
  local target
  for target in "$@"; do
    compgen -G "$(rustc --print sysroot)/lib/rustlib/$target/lib/libcore-*.rlib" >/dev/null ||
      alone timeout 120 rustup target add "$target" 2>/dev/null ||
      alone .ci/add-target.sh "$target"
  done
}

# need_rust_source: adds the source of Rust's standard library.
need_rust_source() {
  [[ -d $(rustc --print sysroot)/lib/rustlib/src ]] || alone timeout 120 rustup component add rust-src 2>/dev/null ||
    alone .ci/add-target.sh
}

# conda_prefix PACKAGE: prints the folder of a conda-forge package, which it installs on first use.
conda_prefix() {
  local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/tickwire/${1/=/-}
  if [[ ! -e $prefix/.installed ]]; then
    if ! command -v micromamba >/dev/null; then
      echo "Please install micromamba, which fetches $1 from conda-forge" >&2
      return 1
    fi
    rm -rf "$prefix"
    alone micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$1" >&2 || return
    touch "$prefix/.installed"
  fi
  echo "$prefix"
}

# need_dotnet: puts a .NET SDK on the path, from conda-forge unless there is one.
need_dotnet() {
  export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 \
    DOTNET_GENERATE_ASPNET_CERTIFICATE=false DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
  command -v dotnet >/dev/null && return
  DOTNET_ROOT=$(conda_prefix dotnet-sdk=8)/lib/dotnet || return
  export DOTNET_ROOT PATH=$DOTNET_ROOT:$PATH
}

# need_etcd: puts Debian's etcd on the path. Installing its package would start it as a service, so that is only unpacked.
need_etcd() {
  local folder=${XDG_CACHE_HOME:-$HOME/.cache}/tickwire/etcd sudo=() download
  command -v etcd >/dev/null && return
  if [[ ! -x $folder/usr/bin/etcd ]]; then
    if ! command -v apt-get >/dev/null; then
      echo "Please put etcd 3.4 or later on the path" >&2
      return 1
    fi
    [[ $EUID == 0 ]] || sudo=(sudo)
    alone "${sudo[@]}" apt-get update -qq
    mkdir -p "${folder%/*}"
    download=$(mktemp -d "$folder.XXXXXX")
    (cd "$download" && alone apt-get download -qq etcd-server && dpkg -x etcd-server_*.deb unpacked)
    mv -T "$download/unpacked" "$folder" || [[ -x $folder/usr/bin/etcd ]]
    rm -rf "$download"
  fi
  PATH=$folder/usr/bin:$PATH
}

# example LANGUAGE PAGE: prints the page's blocks of code in that language.
example() { awk -v fence="\`\`\`$1" '/^```/ { inside = $0 == fence; next } inside' "$2"; }

# hold_to_pin LISTING [--record]: fails unless a sorted listing is the same as its namesake in tests/api/pinned.
hold_to_pin() {
  local -x LC_ALL=C
  local pinned=tests/api/pinned/${1##*/} gone new
  gone=$(comm -23 "$pinned" "$1") && new=$(comm -13 "$pinned" "$1") || return
  [[ -z $gone ]] ||
    printf '\nThese lines of %s are gone. If the manual showed them, CHANGELOG.md needs the upgrade step:\n%s\n' "$pinned" "$gone" >&2
  if [[ -n ${2:-} ]]; then
    cp "$1" "$pinned"
    return
  fi
  [[ -z $new ]] || printf '\n%s lacks these:\n%s\n' "$pinned" "$new" >&2
  [[ -z $gone$new ]] || echo "If that is meant, run .ci/${0##*/} --record" >&2
  [[ -z $gone$new ]]
}
