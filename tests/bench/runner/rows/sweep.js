// Prediction and game steps beside GGRS, over a range of delays.

import { ggrs, ours, report } from "../programs.js";

/** @import { Row } from "../figures.js" */

/** @type {[players: number, link: string][]} */
const CASES = [
  [2, "clean"],
  [2, "rough"],
  [4, "rough"],
];
const COSTS = [
  { name: "predicted", label: "Predicted frames" },
  { name: "steps", label: "Game steps" },
];

/** @type {Row} */
export const sweep = {
  name: "sweep",
  title: "Frame sync over delays from 33 to 83 ms, for each player and frame",
  run({ peers }) {
    const games = CASES.map(([players, link]) => {
      const work = ["sweep", players, link === "rough"];
      return { players, link, own: report(ours(...work)), other: peers ? report(ggrs(...work)) : undefined };
    });
    return COSTS.flatMap(({ name, label }) =>
      games.map(({ players, link, own, other }) => ({
        id: `${name}-${players}-${link}`,
        label: `${label}, ${players} players, ${link}`,
        ours: own[name],
        theirs: other?.[name],
        peer: "GGRS",
      })),
    );
  },
};
