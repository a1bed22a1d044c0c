// How instructions and memory grow when one size is ten times as large.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { TARGET, hub, instructions, ours, output, peakHeap, report, tickwire } from "../programs.js";

/** @import { Figure, Row } from "../figures.js" */
/** @import { Command } from "../programs.js" */

/** @typedef {{instructions: number, memory: number}} Cost */
/**
 * @typedef {[id: string, what: string, size: number, expected: number, cost: (name: string, size: number) => Cost]} Case
 * `expected` is the growth of the work itself at ten times the size.
 */

const SCRATCH = join(TARGET, "scale");
const FRAMES = 3000;

/**
 * The cost of the work that one of our programs measures.
 * @param {(size: number) => Command} command
 * @returns {Case[4]}
 */
function work(command) {
  return (name, size) => ({ instructions: instructions(name, command(size)), memory: report(command(size)).memory });
}

/**
 * The cost of the `tickwire` command, from start to exit.
 * @param {(size: number) => (string | number)[]} args
 * @returns {Case[4]}
 */
function whole(args) {
  return (name, size) => {
    const command = tickwire(...args(size));
    return { instructions: instructions(name, command, "process"), memory: peakHeap(name, command) };
  };
}

/** @type {Case[4]} */
function match(name, players) {
  const command = ours("frame-sync", players, 500, 60);
  const run = report(command);
  return { instructions: instructions(name, command), memory: players * run.memory + run.relay_memory };
}

/** @param {string} name */
function scratch(name) {
  mkdirSync(SCRATCH, { recursive: true });
  return join(SCRATCH, name);
}

/** @param {number} frames */
function recording(frames) {
  output(tickwire("sim", "--frames", frames, "--record", scratch("match.tkw")));
  return scratch("match.tkw");
}

/**
 * @param {string} header
 * @param {number} rows
 * @param {(row: number) => (string | number)[]} cells
 */
function csv(header, rows, cells) {
  const lines = Array.from({ length: rows }, (_, row) => cells(row).join(","));
  writeFileSync(scratch("rows.csv"), `${header}\n${lines.join("\n")}\n`);
  return scratch("rows.csv");
}

/** @param {number} rows */
function inputs(rows) {
  const input = (/** @type {number} */ turn) =>
    ((Math.floor(turn / 6) * 40_503) & 0xffff).toString(16).padStart(4, "0");
  return csv("p0,p1", rows, (row) => [input(row), input(row + 1000)]);
}

/** @param {number} rows */
function trace(rows) {
  return csv("send_ms,rtt_ms", rows, (row) => [50 * row, (40 + ((row * 7919) % 3001) / 100).toFixed(3)]);
}

/** @param {number} rows */
function track(rows) {
  const place = (/** @type {number} */ angle) => (30 * Math.sin(angle)).toFixed(3);
  return csv("t_ms,x,y", rows, (row) => [20 * row, place(row / 150), place(row / 230)]);
}

/** @type {Case[]} */
const LIBRARY = [
  ["players", "players", 3, 100, match],
  ["replicas", "replicas", 500, 10, work((count) => ours("replicas", count))],
  ["movers", "movers", 1000, 10, work((count) => ours("tracer", count, 20))],
  ["crowd", "movers on one hectare", 100, 100, work((count) => ours("tracer", count, 20, 100 / Math.sqrt(count)))],
  ["pile", "movers that all touch", 10, 100, work((count) => ours("pile", count))],
  ["action", "action clients", 8, 100, work((count) => ours("action", count))],
  ["replication", "replicated objects, for 64 clients", 1000, 10, work((count) => ours("replication", count))],
  ["jobs", "scheduled jobs", 1000, 10, work((count) => ours("schedule", count))],
];

/** @type {Case[]} */
const HOST = [
  ["rooms", "rooms on a relay", 50, 10, work((count) => hub(count))],
  ["players", "players in `sim`", 3, 100, whole((count) => ["sim", "--players", count, "--frames", FRAMES])],
  ["state", "bytes of state in `sim`", 16_384, 10, whole((bytes) => ["sim", "--state-bytes", bytes, "--frames", 600])],
  ["frames", "frames in `sim`", FRAMES, 10, whole((frames) => ["sim", "--frames", frames])],
  [
    "outputs",
    "frames with `--record` and `--plot`",
    FRAMES,
    10,
    whole((frames) => ["sim", "--frames", frames, "--record", scratch("run.tkw"), "--plot", scratch("run.svg")]),
  ],
  ["replay", "frames in `replay`", 4 * FRAMES, 10, whole((frames) => ["replay", recording(frames)])],
  ["seek", "frames to seek among", 4 * FRAMES, 10, work((frames) => ours("seek", recording(frames), frames))],
  ["inputs", "rows of `--inputs`", FRAMES, 10, whole((rows) => ["sim", "--inputs", inputs(rows)])],
  ["trace", "rows of `--trace`", FRAMES, 10, whole((rows) => ["sim", "--players", 2, "--trace", trace(rows)])],
  [
    "reckon",
    "rows in `reckon --plot`",
    1500,
    10,
    whole((rows) => ["reckon", track(rows), "--plot", scratch("run.svg")]),
  ],
];

/**
 * @param {string} name
 * @param {string} title
 * @param {Case[]} cases
 * @returns {Row}
 */
function row(name, title, cases) {
  /** @type {(it: Case) => Figure[]} */
  const figures = ([id, what, size, expected, cost]) => {
    const sizes = [size, 10 * size];
    const [usual, large] = sizes.map((it) => cost(`${name}-${id}-${it}`, it));
    const label = `${what}: ${sizes.map((it) => it.toLocaleString("en-US")).join(" to ")}`;
    return [
      { id: `${id}-expected`, column: "Expected", ours: expected },
      { id: `${id}-instructions`, column: "Instructions", ours: large.instructions / usual.instructions },
      { id: `${id}-memory`, column: "Memory", ours: large.memory / usual.memory },
    ].map((figure) => ({ ...figure, label, isFactor: true }));
  };
  return { name, title, run: () => cases.flatMap(figures) };
}

export const scale = row("scale", "Growth at ten times the size: the library", LIBRARY);
export const scaleHost = row("scale-host", "Growth at ten times the size: the relay and the command", HOST);
