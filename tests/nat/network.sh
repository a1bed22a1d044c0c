#!/usr/bin/env bash
# network.sh MACHINE NAT GOAL: plays a duel between two homes, and prints what each player and router saw.
#
#   home0 --- router0 --- internet, with the relay or a host --- router1 --- home1
#
# MACHINE is the program built from machine.rs, and GOAL its last argument. NAT is router1's rule, such as `masquerade`.
set -euo pipefail

inside() { nsenter --net="/run/netns/$1" "${@:2}"; }

# add_home NUMBER SUBNET NAT: a machine behind a home router whose public address is SUBNET.2.
add_home() {
  local home=home$1 router=router$1 line=line$1 subnet=$2 nat=$3
  ip netns add "$home"
  ip netns add "$router"
  ip link add name "$line" up type veth peer name wan netns "$router"
  ip address add "$subnet.1/24" dev "$line"

  inside "$router" ip -batch - <<END
link add name lan up type veth peer name eth netns $home
address add 192.168.1.1/24 dev lan
address add $subnet.2/24 dev wan
link set wan up
route add default via $subnet.1
END
  inside "$router" tee /proc/sys/net/ipv4/ip_forward <<<1 >/dev/null
  inside "$router" nft --file - <<END
table ip router {
  counter unsolicited {}
  chain input { type filter hook input priority filter; policy drop; counter name unsolicited; }
  chain forward { type filter hook forward priority filter; policy drop; iifname lan accept; ct state established,related accept; }
  chain postrouting { type nat hook postrouting priority srcnat; oifname wan $nat; }
}
END

  inside "$home" ip -batch - <<END
address add 192.168.1.2/24 dev eth
link set eth up
route add default via 192.168.1.1
END
}

play() {
  local machine=$1 nat=$2 goal=$3 relay=192.0.2.1
  # The names of namespaces are kept under /run.
  mount --types tmpfs tmpfs /run
  ip link set lo up
  ip address add $relay/32 dev lo
  echo 1 >/proc/sys/net/ipv4/ip_forward
  add_home 0 198.51.100 masquerade
  add_home 1 203.0.113 "$nat"

  local server=relay
  if [[ $goal == guest ]]; then server=host; fi
  "$machine" $relay:7777 $server &
  inside home0 "$machine" $relay:7777 "$goal" &
  local first=$!
  inside home1 "$machine" $relay:7777 "$goal"
  wait $first
  for router in router0 router1; do
    inside $router nft list counter router unsolicited | awk '$1 == "packets" { print "dropped", $2 }'
  done
}

# The new network has no way out, and every process in it ends with `play`.
export -f inside add_home play
PATH=$PATH:/usr/sbin:/sbin exec unshare --user --map-root-user --net --mount --pid --fork --kill-child \
  bash -euo pipefail -c 'play "$@"' network.sh "$@"
