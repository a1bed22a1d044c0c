// The batch call for replicas beside our own call for one.

import { fastest, instructions, ours } from "../programs.js";

/** @import { Figure, Row } from "../figures.js" */

const REPLICAS = 10_000;
const PASSES = 500;
const COUNTED_PASSES = 10;
const PEER = "One at a time";

/** @type {Row} */
export const reckon = {
  name: "reckon",
  title: "Extrapolating 10,000 replicas in one call, for each replica",
  run: ({ rounds }) =>
    [0, 20].flatMap((blending) => {
      const command = (/** @type {string} */ call, /** @type {number} */ passes) =>
        ours("reckon", call, REPLICAS, passes, blending);
      const count = (/** @type {string} */ call) =>
        instructions(`reckon-${call}-${blending}`, command(call, COUNTED_PASSES)) / (REPLICAS * COUNTED_PASSES);
      const state = blending === 0 ? "none blending" : `${blending}% blending`;
      /** @type {Figure} */
      const counted = {
        id: `instructions-${blending}`,
        label: `Instructions, ${state}`,
        ours: count("batch"),
        theirs: count("single"),
        peer: PEER,
      };
      if (rounds === 0) return [counted];
      const [batch, single] = fastest(rounds, [command("batch", PASSES), command("single", PASSES)]);
      const timed = {
        id: `time-${blending}`,
        label: `CPU time, ns, ${state}`,
        ours: batch.nanoseconds / (REPLICAS * PASSES),
        theirs: single.nanoseconds / (REPLICAS * PASSES),
        peer: PEER,
        ...(blending === 0 && { headline: "Batch extrapolation time" }),
      };
      return [timed, counted];
    }),
};
