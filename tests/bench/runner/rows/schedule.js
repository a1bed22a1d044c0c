// The scheduler beside pomelo-scheduler and the standard library's heap.

import { NPM_RUNS, fastest, instructions, npmPeer, ours } from "../programs.js";

/** @import { Figure, Row } from "../figures.js" */

const JOBS = 100_000;
const HEAP = "BinaryHeap";

/** @type {Row} */
export const schedule = {
  name: "schedule",
  title: "Scheduler: adding and firing 100,000 jobs, for each job",
  run({ peers, rounds }) {
    const [own, heap] = [ours("schedule", JOBS), ours("binary-heap", JOBS)];
    /** @type {Figure} */
    const counted = {
      id: "instructions",
      label: "Instructions",
      ours: instructions("schedule", own) / JOBS,
      theirs: peers ? instructions("binary-heap", heap) / JOBS : undefined,
      peer: HEAP,
    };
    if (rounds === 0) return [counted];
    const reports = [
      ...fastest(rounds * NPM_RUNS, peers ? [own, heap] : [own]),
      ...fastest(rounds, peers ? [npmPeer("schedule", JOBS)] : []),
    ];
    const [time, heapTime, npmTime] = reports.map(({ nanoseconds }) => nanoseconds / JOBS);
    const timed = { id: "time", label: "CPU time, ns", ours: time, headline: "Scheduler time" };
    if (!peers) return [timed, counted];
    return [
      { ...timed, theirs: npmTime, peer: "pomelo-scheduler" },
      { ...timed, id: "time-heap", theirs: heapTime, peer: HEAP },
      counted,
    ];
  },
};
