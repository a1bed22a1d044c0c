// The Cortex-M0 figures, which tests/firmware/measure takes in QEMU and guards itself.

import { join } from "node:path";

import { Failure, ROOT, output } from "../programs.js";

/** @import { Row } from "../figures.js" */

const BUILDS = [
  ["client", "Least"],
  ["handheld", "Handheld"],
  ["tagged", "Tagged"],
  ["encrypted", "Encrypted"],
];
/** @type {[name: string, label: string][]} */
const COSTS = [
  ["flash", "Bytes of flash"],
  ["ram", "Bytes of RAM beyond save slots"],
  ["stack", "Bytes of stack"],
  ["average-tick", "Instructions in the average tick"],
  ["worst-tick", "Instructions in the worst tick"],
  ["joining", "Instructions to join"],
  ["line-down", "Bytes per second down"],
];
/** The tagged client runs in the handheld one's build. */
const SIZES = ["flash", "ram", "stack"];

/**
 * Returns a function that reads one of the figures of `part`.
 * @param {string} part
 */
function measure(part) {
  const lines = output([join(ROOT, "tests/firmware/measure"), part], ROOT, process.env);
  return (/** @type {string} */ name) => {
    const figure = new RegExp(`^${name} +(\\d+)`, "m").exec(lines);
    if (!figure) throw new Failure(`tests/firmware/measure printed no ${name}`);
    return Number(figure[1]);
  };
}

/** @type {Row} */
export const firmware = {
  name: "firmware",
  title: "Cortex-M0: a four-player client with serial framing, and extrapolation",
  run() {
    const [client, extrapolation] = [measure("client"), measure("extrapolation")];
    return [
      ...BUILDS.flatMap(([build, title]) =>
        COSTS.filter(([cost]) => build !== "tagged" || !SIZES.includes(cost)).map(([cost, label]) => ({
          id: `${build}-${cost}`,
          label,
          column: title,
          ours: client(`${build}-${cost}`),
        })),
      ),
      {
        id: "extrapolation",
        label: "Second-order 3D extrapolation: instructions",
        ours: extrapolation("extrapolation-fixed"),
        theirs: extrapolation("extrapolation-f32"),
        peer: "In f32",
        headline: "Cortex-M0 extrapolation instructions",
      },
    ];
  },
};
