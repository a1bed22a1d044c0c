// Frame sync beside GGRS.

import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";

import { Failure, fastest, ggrs, instructions, ours, tickwire } from "../programs.js";

/** @import { Figure, Options, Row } from "../figures.js" */
/** @typedef {{players: number, hertz: number, delays: number[], csv?: [path: string, frames: number]}} Game */

const PEER = "GGRS";
const ENCRYPTED = "frame-sync-encrypted";
const HERTZ = 60;
/** Microseconds from player to player: the middles of four equal parts of 2 to 5 ticks, each at another phase of a tick. */
const DELAYS = [39_584, 52_084, 64_584, 77_084];
/** Exactly three ticks, where any wait costs a whole frame. */
const EDGE_DELAY = 50_000;
/** At each delay. Callgrind is slow, and our 1,250 hold ten checkpoints and two snapshots. GGRS has no such cycle. */
const FRAMES = { ours: 20_000, theirs: 2500 };
const COUNTED_FRAMES = { ours: 1250, theirs: 300 };
/** Enough to make the start of the process and the lobby a small part. */
const SIM_FRAMES = 6000;
/** @type {[name: string, hertz: number][]} */
const RECORDINGS = [
  ["freedoom_2p", 35],
  ["freedoom_4p", 35],
  ["melee_2p", 60],
];

/** @param {number[]} values */
function mean(values) {
  return values.reduce((sum, value) => sum + value) / values.length;
}

/**
 * A program's arguments at each delay.
 * @param {Game} game
 * @param {number} frames
 */
function scripts({ players, hertz, delays, csv }, frames) {
  return delays.map((delay) => [players, frames, hertz, delay, ...(csv ? [csv[0]] : [])]);
}

/**
 * GGRS's cost with or without sparse saving, whichever is less.
 * @param {Options} options
 * @param {(saving: string) => number} cost
 */
function leastOfGgrs({ peers }, cost) {
  return peers ? Math.min(cost("dense"), cost("sparse")) : undefined;
}

/** @type {Map<string, unknown>} */
const remembered = new Map();

/**
 * Several rows need the same runs of GGRS.
 * @template T
 * @param {(string | number)[]} key
 * @param {() => T} run
 */
function once(key, run) {
  if (!remembered.has(key.join())) remembered.set(key.join(), run());
  return /** @type {T} */ (remembered.get(key.join()));
}

/**
 * Plays natively, and returns a function that reads one cost of both sides: the mean over the delays.
 * @param {Options} options
 * @param {Game} game
 */
function play(options, game, program = "frame-sync") {
  const frames = game.csv ? { ours: game.csv[1], theirs: game.csv[1] } : FRAMES;
  const run = (/** @type {string[]} */ command) =>
    once(command, () => fastest(Math.max(options.rounds, 1), [command])[0]);
  return (/** @type {string} */ name, isForEachFrame = true) => {
    const cost = (/** @type {number} */ count, /** @type {typeof ours} */ side, /** @type {string} */ work) =>
      mean(scripts(game, count).map((script) => run(side(work, ...script))[name])) /
      (isForEachFrame ? game.players * count : 1);
    return {
      ours: cost(frames.ours, ours, program),
      theirs: leastOfGgrs(options, (saving) => cost(frames.theirs, ggrs, saving)),
      peer: PEER,
    };
  };
}

/**
 * A side's mean instructions for each player and frame. The last delay's profile is kept.
 * @param {string} profile
 * @param {Game} game
 * @param {number} frames
 * @param {(script: (string | number)[]) => string[]} command
 */
function meanInstructions(profile, game, frames, command) {
  const counts = scripts(game, frames).map((script) =>
    once([profile, ...script], () => instructions(profile, command(script))),
  );
  return mean(counts) / (game.players * frames);
}

/**
 * @param {Options} options
 * @param {string} name
 * @param {Game} game
 */
function ggrsInstructions(options, name, game) {
  const frames = COUNTED_FRAMES[game.csv ? "ours" : "theirs"];
  return leastOfGgrs(options, (saving) =>
    meanInstructions(`ggrs-${name}-${saving}`, game, frames, (script) => ggrs(saving, ...script)),
  );
}

/**
 * @param {Options} options
 * @param {string} name
 * @param {Game} game
 */
function count(options, name, game, program = "frame-sync") {
  const own = meanInstructions(`${program}-${name}`, game, COUNTED_FRAMES.ours, (script) => ours(program, ...script));
  return { ours: own, theirs: ggrsInstructions(options, name, game), peer: PEER };
}

/**
 * The figures of a game of each size, ordered by kind.
 * @param {Options} options
 * @param {(game: Game) => Figure[]} measure
 * @returns {Figure[]}
 */
function forEachSize(options, measure) {
  const games = options.players.map((players) =>
    measure({ players, hertz: HERTZ, delays: DELAYS }).map((figure) => ({
      ...figure,
      id: `${figure.id}-${players}`,
      label: `${figure.label}, ${players} players`,
      headline: figure.headline && `${figure.headline}, ${players} players`,
    })),
  );
  return games[0].flatMap((_, kind) => games.map((figures) => figures[kind]));
}

/** @type {Row} */
export const frameSync = {
  name: "frame-sync",
  title: "Plain frame sync: a client and its share of the relay, for each frame",
  run: (options) =>
    forEachSize(options, (game) => {
      const [cost, counted] = [play(options, game), count(options, `${game.players}`, game)];
      const [memory, bytes] = [cost("memory", false), cost("bytes")];
      return [
        { id: "instructions", label: "Instructions", ...counted, headline: "Plain frame sync instructions" },
        ...(options.rounds > 0 ? [{ id: "time", label: "CPU time, ns", ...cost("nanoseconds") }] : []),
        { id: "allocations", label: "Allocations", ...cost("allocations") },
        { id: "memory", label: "Bytes of memory a client", ...memory, headline: "Plain frame sync memory" },
        { id: "bytes", label: "Payload bytes up and down", ...bytes, headline: "Plain frame sync bytes" },
        { id: "packets", label: "Packets up and down", ...cost("packets") },
        { id: "steps", label: "Game steps", ...cost("steps") },
        { id: "ahead", label: "Unconfirmed frames", ...cost("frames_ahead", false) },
      ];
    }),
};

/** @type {Row} */
export const threeTicks = {
  name: "three-ticks",
  title: "The same at a delay of exactly three ticks",
  run: (options) =>
    forEachSize(options, (swept) => {
      const game = { ...swept, delays: [EDGE_DELAY] };
      const cost = play({ ...options, rounds: 1 }, game);
      return [
        { id: "instructions", label: "Instructions", ...count(options, `three-ticks-${game.players}`, game) },
        { id: "bytes", label: "Payload bytes up and down", ...cost("bytes") },
        { id: "steps", label: "Game steps", ...cost("steps") },
      ];
    }),
};

/** @type {Row} */
export const encrypted = {
  name: "encrypted",
  title: "Frame sync with encryption, which GGRS does not have",
  run: (options) =>
    forEachSize(options, (game) => {
      const cost = play({ ...options, rounds: 1 }, game, ENCRYPTED);
      return [
        { id: "instructions", label: "Instructions", ...count(options, `${game.players}`, game, ENCRYPTED) },
        { id: "memory", label: "Bytes of memory a client", ...cost("memory", false) },
        { id: "bytes", label: "Payload bytes up and down", ...cost("bytes") },
      ];
    }),
};

/** @type {Row} */
export const simulator = {
  name: "simulator",
  title: "The library's `Sim`, which is most of `tickwire sim` and quicker to build",
  run: (options) =>
    forEachSize(options, (game) => {
      const counted = count({ ...options, peers: false }, `${game.players}`, { ...game, delays: [EDGE_DELAY] }, "sim");
      return [{ id: "instructions", label: "Instructions", ours: counted.ours }];
    }),
};

/** @type {Row} */
export const sim = {
  name: "sim",
  title: "The whole of `tickwire sim --security plain`, for each player and frame",
  run: (options) =>
    forEachSize(options, (game) => {
      // It fails unless every player ends on the relay's digest.
      const flags = ["--json", "--seed", 1, "--players", game.players, "--frames", SIM_FRAMES, "--tick-hz", HERTZ];
      const counts = DELAYS.map((delay) => {
        const command = tickwire("sim", "--security", "plain", ...flags, "--delay-ms", Math.round(delay / 2000));
        return instructions(`sim-${game.players}`, command, "process") / (game.players * SIM_FRAMES);
      });
      const theirs = ggrsInstructions(options, `${game.players}`, game);
      return [{ id: "instructions", label: "Instructions", ours: mean(counts), theirs, peer: PEER }];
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
      /** @type {Game} */
      const game = { players: header.split(",").length, hertz, delays: DELAYS, csv: [path, rows.length] };
      const cost = play({ ...options, rounds: 1 }, game);
      return [
        { id: `bytes-${name}`, label: `Payload bytes, ${name}`, ...cost("bytes") },
        { id: `instructions-${name}`, label: `Instructions, ${name}`, ...count(options, name, game) },
        { id: `steps-${name}`, label: `Game steps, ${name}`, ...cost("steps") },
      ];
    });
  },
};
