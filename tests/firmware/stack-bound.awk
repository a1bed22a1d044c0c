# The most stack that a Cortex-M0 function can use, with all that it calls.
#
# Reads `objdump --disassemble --full-contents -j .text -j .rodata`, and starts at the function named `root`.
# A call through a pointer may reach any function whose address is stored in the image, unless that is already
# running. A function that calls itself by name is counted `levels` times, and is an error if that is not set.

function number(hex,    value, at) {
  for (at = 1; at <= length(hex); at++) value = value * 16 + index("0123456789abcdef", substr(hex, at, 1)) - 1
  return value + 0
}

function fail(why) {
  print "stack-bound: " why > "/dev/stderr"
  failed = 1
  exit 1
}

function deepest(caller,    callees, count, at, callee, most, depth, cuts_before) {
  if (caller in known) return known[caller]
  running[caller] = stack
  stack += frame[caller]
  cuts_before = cuts
  count = split(calls[caller] (caller in is_indirect ? stored_functions : ""), callees, " ")
  for (at = 1; at <= count; at++) {
    callee = callees[at]
    if (!(callee in name)) continue
    if (callee in running) {
      if (!pointer_calls && !(caller in is_indirect)) {
        if (!levels) fail(name[callee] " is recursive")
        if (stack - running[callee] > widest_loop) widest_loop = stack - running[callee]
      }
      cuts++
      continue
    }
    pointer_calls += (caller in is_indirect)
    depth = deepest(callee)
    pointer_calls -= (caller in is_indirect)
    if (depth > most) most = depth
  }
  delete running[caller]
  stack -= frame[caller]
  if (cuts == cuts_before) known[caller] = frame[caller] + most
  return frame[caller] + most
}

/^Disassembly of section/ { section = $4; next }

# The contents come first, as little-endian words.
!section && /^ [0-9a-f]+ / {
  for (at = 2; at <= 5 && length($at) == 8; at++) {
    value = number(substr($at, 7, 2) substr($at, 5, 2) substr($at, 3, 2) substr($at, 1, 2))
    word[number($1) + 4 * (at - 2)] = value
    if (value < 2 ^ 24) is_stored[value] = 1
  }
}

section != ".text:" { next }

/^[0-9a-f]+ <.*>:$/ {
  current = number($1)
  name[current] = substr($2, 2, length($2) - 3)
  if (name[current] == root) start = current
  # A pointer to Thumb code is odd. A probe calls its own steps by name, so a word that equals one's address is chance.
  if ((current + 1) in is_stored && name[current] !~ /probe.*apart/) stored_functions = stored_functions " " current
  next
}

{
  split($0, column, "\t")
  operation = column[3]
  count = split(column[4], operand, /,? /)
}

operation == "push" { frame[current] += 4 * count }
operation == "sub" && operand[1] == "sp" { frame[current] += substr(operand[count], 2) }
operation == "ldr" && operand[2] == "[pc" { split(column[5], note, /[( ]+/); loaded[operand[1]] = word[number(note[2])] }
operation == "add" && operand[1] == "sp" && operand[2] ~ /^r/ {
  if (previous != "ldr") fail("cannot follow the stack pointer in " name[current])
  if (loaded[operand[2]] >= 2 ^ 31) frame[current] += 2 ^ 32 - loaded[operand[2]]
}
operation == "bl" || (operation ~ /^b(\.[nw])?$/ && number(operand[1]) != current) {
  calls[current] = calls[current] " " number(operand[1])
}
operation == "blx" || (operation == "bx" && operand[1] != "lr") { is_indirect[current] = 1 }
{ previous = operation }

END {
  if (failed) exit 1
  if (start == "") fail("there is no function " root)
  depth = deepest(start)
  print depth + levels * widest_loop
}
