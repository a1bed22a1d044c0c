// pomelo packages and messages beside pomelo-protocol.

import { Failure, NPM_RUNS, fastest, instructions, npmPeer, ours } from "../programs.js";

/** @import { Figure, Row } from "../figures.js" */

/** Too many for the branch predictor to learn. */
const MESSAGES = 20_000;
const PASSES = 5;
const TOTAL = MESSAGES * PASSES;

/** @type {Row} */
export const pomelo = {
  name: "pomelo",
  title: "pomelo: a message of 8 to 1,023 bytes in its package",
  run: ({ peers, rounds }) =>
    ["encode", "decode"].flatMap((direction) => {
      const command = ours("pomelo", direction, MESSAGES, PASSES);
      /** @type {Figure} */
      const counted = {
        id: `instructions-${direction}`,
        label: `Instructions to ${direction}`,
        ours: instructions(`pomelo-${direction}`, command) / TOTAL,
      };
      if (rounds === 0) return [counted];
      const [own] = fastest(rounds * NPM_RUNS, [command]);
      const [other] = fastest(rounds, peers ? [npmPeer("pomelo", MESSAGES, PASSES, direction)] : []);
      if (other && other.checksum !== own.checksum) throw new Failure("pomelo-protocol encoded other bytes");
      const timed = {
        id: `time-${direction}`,
        label: `CPU time to ${direction}, ns`,
        ours: own.nanoseconds / TOTAL,
        theirs: other && other.nanoseconds / TOTAL,
        peer: "pomelo-protocol",
        headline: `pomelo ${direction} time`,
      };
      return [timed, counted];
    }),
};
