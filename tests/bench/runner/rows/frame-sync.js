// Frame sync beside GGRS.

import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";

import { Failure, fastest, ggrs, instructions, ours, tickwire } from "../programs.js";

/** @import { Figure, Options, Row } from "../figures.js" */
/** @typedef {[players: number, frames: number, hertz: number, ...csv: string[]]} Script */

const PEER = "GGRS";
const ENCRYPTED = "frame-sync-encrypted";
const HERTZ = 60;
const FRAMES = 20_000;
/** Callgrind is slow. This many frames hold ten checkpoints and two snapshots. */
const COUNTED_FRAMES = 1250;
/** Enough to make the start of the process and the lobby a small part. */
const SIM_FRAMES = 6000;
/** @type {Record<number, {atMost: number}>} */
const BYTE_TARGETS = { 2: { atMost: 28 }, 4: { atMost: 35 }, 8: { atMost: 48 } };
/** @type {[name: string, hertz: number][]} */
const RECORDINGS = [
  ["freedoom_2p", 35],
  ["freedoom_4p", 35],
  ["melee_2p", 60],
];

/**
 * GGRS with and without sparse saving. Each figure takes whichever suits it better.
 * @param {Options} options
 * @param {Script} script
 */
function ggrsCommands({ peers }, script) {
  return peers ? ["dense", "sparse"].map((saving) => ggrs(saving, ...script)) : [];
}

/**
 * @param {number[]} values
 * @param {number} divisor
 */
function least(values, divisor) {
  return values.length > 0 ? Math.min(...values) / divisor : undefined;
}

/**
 * Runs a script natively, and returns a function that reads one cost of both sides.
 * @param {Options} options
 * @param {Script} script
 */
function play(options, script, program = "frame-sync") {
  const commands = [ours(program, ...script), ...ggrsCommands(options, script)];
  const [own, ...others] = fastest(Math.max(options.rounds, 1), commands);
  return (/** @type {string} */ name, divisor = script[0] * script[1]) => ({
    ours: own[name] / divisor,
    theirs: least(
      others.map((other) => other[name]),
      divisor,
    ),
    peer: PEER,
  });
}

/** @type {Map<string, number>} */
const ggrsCounts = new Map();

/**
 * GGRS's instructions a player a frame. Several rows need them.
 * @param {Options} options
 * @param {string} name
 * @param {Script} script
 */
function ggrsInstructions(options, name, script) {
  const counts = ggrsCommands(options, script).map((command) => {
    const profile = `ggrs-${name}-${command[1]}`;
    const count = ggrsCounts.get(profile) ?? instructions(profile, command);
    ggrsCounts.set(profile, count);
    return count;
  });
  return least(counts, script[0] * script[1]);
}

/**
 * @param {Options} options
 * @param {string} name
 * @param {Script} script
 */
function count(options, name, script, program = "frame-sync") {
  const own = instructions(`${program}-${name}`, ours(program, ...script)) / (script[0] * script[1]);
  return { ours: own, theirs: ggrsInstructions(options, name, script), peer: PEER };
}

/** @type {Row} */
export const frameSync = {
  name: "frame-sync",
  title: "Plain frame sync: a client and its share of the relay, for each frame",
  run(options) {
    const games = options.players.map((players) => {
      const cost = play(options, [players, FRAMES, HERTZ]);
      /** @type {Figure[]} */
      const figures = [
        {
          id: "instructions",
          label: "Instructions",
          ...count(options, `${players}`, [players, COUNTED_FRAMES, HERTZ]),
          target: { ratio: 10 },
          headline: "Plain frame sync instructions",
        },
        ...(options.rounds > 0 ? [{ id: "time", label: "CPU time, ns", ...cost("nanoseconds") }] : []),
        { id: "allocations", label: "Allocations", ...cost("allocations"), target: { atMost: 0 } },
        {
          id: "memory",
          label: "Bytes of memory a client",
          ...cost("memory", 1),
          target: { ratio: 5 },
          headline: "Plain frame sync memory",
        },
        {
          id: "bytes",
          label: "Payload bytes up and down",
          ...cost("bytes"),
          target: BYTE_TARGETS[players],
          headline: "Plain frame sync bytes",
        },
        { id: "packets", label: "Packets up and down", ...cost("packets") },
        { id: "steps", label: "Game steps", ...cost("steps") },
        { id: "ahead", label: "Unconfirmed frames", ...cost("frames_ahead", 1) },
      ];
      return figures.map((figure) => ({
        ...figure,
        id: `${figure.id}-${players}`,
        label: `${figure.label}, ${players} players`,
        headline: figure.headline && `${figure.headline}, ${players} players`,
      }));
    });
    return games[0].flatMap((_, kind) => games.map((figures) => figures[kind]));
  },
};

/** @type {Row} */
export const encrypted = {
  name: "encrypted",
  title: "The same with encryption, which GGRS does not have",
  run(options) {
    const games = options.players.map((players) => {
      const cost = play({ ...options, rounds: 1 }, [players, FRAMES, HERTZ], ENCRYPTED);
      const counted = count(options, `${players}`, [players, COUNTED_FRAMES, HERTZ], ENCRYPTED);
      return [
        { id: `instructions-${players}`, label: `Instructions, ${players} players`, ...counted },
        { id: `memory-${players}`, label: `Bytes of memory a client, ${players} players`, ...cost("memory", 1) },
        { id: `bytes-${players}`, label: `Payload bytes up and down, ${players} players`, ...cost("bytes") },
      ];
    });
    return games[0].flatMap((_, kind) => games.map((figures) => figures[kind]));
  },
};

/** @type {Row} */
export const sim = {
  name: "sim",
  title: "The whole of `tickwire sim --security plain`, for each player and frame",
  run: (options) =>
    options.players.map((players) => {
      // It fails unless every player ends on the relay's digest.
      const flags = ["--players", players, "--frames", SIM_FRAMES, "--tick-hz", HERTZ, "--delay-ms", 25];
      const command = tickwire("sim", "--security", "plain", "--json", "--seed", 1, ...flags);
      return {
        id: `instructions-${players}`,
        label: `Instructions, ${players} players`,
        ours: instructions(`sim-${players}`, command, "process") / (players * SIM_FRAMES),
        theirs: ggrsInstructions(options, `${players}`, [players, COUNTED_FRAMES, HERTZ]),
        peer: PEER,
        target: { ratio: 5 },
      };
    }),
};

/** @type {Row} */
export const recorded = {
  name: "recorded",
  title: "Frame sync on recorded inputs, for each player and frame",
  run(options) {
    const folder = process.env.TICKWIRE_RECORDINGS;
    if (!folder) throw new Failure("the row `recorded` needs TICKWIRE_RECORDINGS to name a folder");
    return RECORDINGS.flatMap(([name, hertz]) => {
      const path = join(resolve(folder), "inputs", `${name}.csv`);
      const [header, ...rows] = readFileSync(path, "utf8").trim().split("\n");
      const players = header.split(",").length;
      const cost = play({ ...options, rounds: 1 }, [players, rows.length, hertz, path]);
      const counted = count(options, name, [players, COUNTED_FRAMES, hertz, path]);
      return [
        { id: `bytes-${name}`, label: `Payload bytes, ${name}`, ...cost("bytes"), target: { ratio: 4 } },
        { id: `instructions-${name}`, label: `Instructions, ${name}`, ...counted },
        { id: `steps-${name}`, label: `Game steps, ${name}`, ...cost("steps") },
      ];
    });
  },
};
