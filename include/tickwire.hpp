// tickwire for C++17. It throws nothing, needs no RTTI, and allocates only for an object that you give no
// block of memory. Licensed under MIT or Apache-2.0.
//
// tkw_thing_verb is Thing::verb, and is documented in tickwire.h, whose rules on threads and lifetimes apply.
// Events, statistics and constants are those of C. Comments here say only what differs. What is in a
// namespace named detail may change, and so may the names of the files in tickwire/.
#pragma once

// windows.h, Arduino and Unreal make macros of these names.
#pragma push_macro("abs")
#pragma push_macro("check")
#pragma push_macro("max")
#pragma push_macro("min")
#undef abs
#undef check
#undef max
#undef min

#include "tickwire/action.hpp"
#include "tickwire/contact.hpp"
#include "tickwire/library.hpp"
#include "tickwire/node.hpp"
#include "tickwire/pomelo.hpp"
#include "tickwire/pomelo_wire.hpp"
#include "tickwire/random.hpp"
#include "tickwire/reckon.hpp"
#include "tickwire/relay.hpp"
#include "tickwire/replay.hpp"
#include "tickwire/replication.hpp"
#include "tickwire/schedule.hpp"
#include "tickwire/serial.hpp"
#include "tickwire/session.hpp"

#pragma pop_macro("abs")
#pragma pop_macro("check")
#pragma pop_macro("max")
#pragma pop_macro("min")
