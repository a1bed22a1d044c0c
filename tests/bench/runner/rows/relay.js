// `tickwire relay` under load.

import { ours, report, tickwire } from "../programs.js";

/** @import { Row } from "../figures.js" */
/** @import { Report } from "../programs.js" */

const ROOMS = 500;
/** Tried in turn until one is not held. The last needs 16,000 sockets. */
const LADDER = [ROOMS, 1000, 1250, 1500, 1750, 2000, 2250, 2500, 3000, 4000];
/** Every room uploads a snapshot in this time. */
const SECONDS = 8;
const TICK_HZ = 20;

/** @param {number} rooms */
function load(rooms) {
  return report(ours("relay", tickwire()[0], rooms, SECONDS));
}

/** @param {Report} run */
function isHeld({ filled, absent, confirmed_hz: confirmedHz }) {
  return filled === 0 && absent === 0 && confirmedHz > 0.98 * TICK_HZ;
}

/** @type {Row} */
export const relay = {
  name: "relay",
  title: "`tickwire relay`: four-player rooms at 20 Hz over loopback UDP",
  run({ rounds }) {
    if (rounds === 0) return [];
    const usual = load(ROOMS);
    let most = { rooms: 0, run: usual };
    for (const rooms of LADDER) {
      const run = rooms === ROOMS ? usual : load(rooms);
      if (!isHeld(run)) break;
      most = { rooms, run };
    }
    const atTheMost = [
      { id: "most-cpu", label: "Most rooms: share of a core, %", ours: 100 * most.run.relay_cpu },
      { id: "most-clients", label: "Most rooms: the clients' share of a core, %", ours: 100 * most.run.clients_cpu },
      { id: "most-p99", label: "Most rooms: forwarding delay, p99, ms", ours: most.run.delay_p99 },
    ];
    return [
      { id: "filled", label: `${ROOMS} rooms: filled inputs`, ours: usual.filled },
      { id: "cpu", label: `${ROOMS} rooms: share of a core, %`, ours: 100 * usual.relay_cpu },
      { id: "p50", label: `${ROOMS} rooms: forwarding delay, median, ms`, ours: usual.delay_p50 },
      { id: "p99", label: `${ROOMS} rooms: forwarding delay, p99, ms`, ours: usual.delay_p99 },
      { id: "resident", label: "Memory a room, resident, KiB", ours: usual.resident / 1024 },
      { id: "reserved", label: "Memory a room, reserved, KiB", ours: usual.reserved / 1024 },
      { id: "most", label: "Most rooms held", ours: most.rooms },
      ...(most.rooms > ROOMS ? atTheMost : []),
    ];
  },
};
