// The tracer beside rapier2d, and how it scales.

import { Failure, fastest, instructions, ours, rapier } from "../programs.js";

/** @import { Row } from "../figures.js" */
/** @import { Report } from "../programs.js" */

const PEER = "rapier2d";
/** The size at which rapier runs too. */
const MOVERS = 10_000;
const SIZES = [1000, MOVERS, 100_000];
const TICKS = 100;
const COUNTED_TICKS = 20;
const PILE = 100;

/**
 * Refuses a run that found 15% more or fewer contacts for each mover than the tracer does with 10,000.
 * @param {string} who
 * @param {Report} run
 * @param {number} movers
 * @param {Report} usual
 */
function checkContacts(who, run, movers, usual) {
  const share = run.contacts / movers / (usual.contacts / MOVERS);
  if (!(Math.abs(share - 1) < 0.15)) throw new Failure(`${who} found ${share} times the expected contacts`);
}

/** @param {number} movers */
function crowd(movers) {
  return `${movers.toLocaleString("en-US")} movers`;
}

/** @type {Row} */
export const tracer = {
  name: "tracer",
  title: "Tracer: 5% of movers corrected in each tick at 20 Hz, for each mover and tick",
  run({ peers, rounds }) {
    const rivals = (/** @type {number} */ ticks) =>
      peers ? [false, true].map((kinematic) => rapier(kinematic, MOVERS, ticks)) : [];
    const commands = [...SIZES.map((movers) => ours("tracer", movers, TICKS)), ...rivals(TICKS)];
    const reports = fastest(Math.max(rounds, 1), commands);
    const own = reports[SIZES.indexOf(MOVERS)];
    const other = reports
      .slice(SIZES.length)
      .sort((a, b) => a.nanoseconds - b.nanoseconds)
      .at(0);
    SIZES.forEach((movers, index) => checkContacts(`the tracer with ${crowd(movers)}`, reports[index], movers, own));
    if (other) checkContacts(PEER, other, MOVERS, own);

    const times = SIZES.map((movers, index) => ({
      id: `time-${movers}`,
      label: `CPU time, ns, ${crowd(movers)}`,
      ours: reports[index].nanoseconds / (movers * TICKS),
      ...(movers === MOVERS && {
        theirs: other && other.nanoseconds / (movers * TICKS),
        headline: `Tracer time, ${crowd(movers)}`,
      }),
    }));
    const rivalCounts = rivals(COUNTED_TICKS).map((command, index) => instructions(`rapier-${index}`, command));
    const counts = SIZES.map((movers) => ({
      id: `instructions-${movers}`,
      label: `Instructions, ${crowd(movers)}`,
      ours: instructions(`tracer-${movers}`, ours("tracer", movers, COUNTED_TICKS)) / (movers * COUNTED_TICKS),
      theirs: peers && movers === MOVERS ? Math.min(...rivalCounts) / (movers * COUNTED_TICKS) : undefined,
    }));
    return [
      ...(rounds > 0 ? times : []),
      ...counts,
      {
        id: "pile",
        label: `Instructions a pair, ${crowd(PILE)} that all touch`,
        ours: instructions("tracer-pile", ours("pile", PILE)) / ((PILE * (PILE - 1)) / 2),
      },
      {
        id: "memory",
        label: "Bytes of memory a mover",
        ours: own.memory / MOVERS,
        theirs: other && other.memory / MOVERS,
      },
      {
        id: "contacts",
        label: `Contacts found in all, ${crowd(MOVERS)}`,
        ours: own.contacts,
        theirs: other?.contacts,
        isNoCost: true,
      },
    ].map((figure) => ({ ...figure, peer: PEER }));
  },
};
