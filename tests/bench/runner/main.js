// The command line of tests/bench/run.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";

import { chart } from "./chart.js";
import { table } from "./figures.js";
import { checkLimits } from "./limits.js";
import { Failure, ROOT, output } from "./programs.js";
import { firmware } from "./rows/firmware.js";
import { encrypted, frameSync, recorded, sim, simulator, threeTicks } from "./rows/frame-sync.js";
import { pomelo } from "./rows/pomelo.js";
import { reckon } from "./rows/reckon.js";
import { relay } from "./rows/relay.js";
import { scale, scaleHost } from "./rows/scale.js";
import { schedule } from "./rows/schedule.js";
import { sweep } from "./rows/sweep.js";
import { tracer } from "./rows/tracer.js";

/** @import { Result } from "./figures.js" */
/** @typedef {{machine: string, rows: Result[]}} Results */

const ROWS = [
  frameSync,
  threeTicks,
  encrypted,
  simulator,
  sim,
  recorded,
  sweep,
  firmware,
  reckon,
  tracer,
  pomelo,
  schedule,
  relay,
  scale,
  scaleHost,
];
const PAGE = join(ROOT, "docs/performance.md");

const USAGE = `Usage: tests/bench/run [OPTION...] [ROW...]

Runs tickwire beside its peers and prints the ratios. Callgrind's profiles are left in target/callgrind.

Rows (default: all; \`recorded\` only if TICKWIRE_RECORDINGS is set):
${ROWS.map(({ name, title }) => `  ${name.padEnd(14)}${title}`).join("\n")}

Options:
  --ours        Leave the peers out
  --players N   Play frame sync with 2 to 16 players. May be repeated (default: 2, 4 and 8)
  --rounds N    Keep the fastest of N timed runs, up to 100; 0 times nothing (default: 5)
  --check       Hold our figures that do not depend on timing to tests/bench/limits.json
  --json FILE   Write the results. Rows that the file holds and that did not run are kept
  --svg FILE    Draw the headline ratios of those results
  --docs        Put those results into the tables and the chart of docs/performance.md`;

/**
 * @param {string} flag
 * @param {string} text
 * @param {number} low
 * @param {number} high
 */
function whole(flag, text, low, high) {
  if (/^\d+$/.test(text) && Number(text) >= low && Number(text) <= high) return Number(text);
  throw new Failure(`${flag} takes a whole number from ${low} to ${high}, not ${JSON.stringify(text)}`);
}

function readArguments() {
  try {
    return parseArgs({
      allowPositionals: true,
      options: {
        ours: { type: "boolean" },
        players: { type: "string", multiple: true },
        rounds: { type: "string" },
        check: { type: "boolean" },
        json: { type: "string" },
        svg: { type: "string" },
        docs: { type: "boolean" },
        help: { type: "boolean", short: "h" },
      },
    });
  } catch (cause) {
    throw new Failure(cause instanceof Error ? cause.message : String(cause));
  }
}

/** @param {string[]} names */
function chooseRows(names) {
  if (names.length === 0) return ROWS.filter((row) => row !== recorded || process.env.TICKWIRE_RECORDINGS);
  const unknown = names.find((name) => !ROWS.some((row) => row.name === name));
  if (unknown === undefined) return ROWS.filter((row) => names.includes(row.name));
  throw new Failure(
    `there is no row ${JSON.stringify(unknown)}; choose from ${ROWS.map((row) => row.name).join(", ")}`,
  );
}

/**
 * @param {string | undefined} path
 * @returns {Result[]}
 */
function earlierRows(path) {
  if (path === undefined || !existsSync(path)) return [];
  try {
    return /** @type {Results} */ (JSON.parse(readFileSync(path, "utf8"))).rows.filter((row) => row.figures);
  } catch {
    throw new Failure(`${path} does not hold results of this benchmark; choose another file for --json`);
  }
}

function describeMachine() {
  const rust = output(["rustc", "--version"]).split(" ")[1];
  return `${cpus()[0].model.trim()}, ${cpus().length} cores, Rust ${rust}, Node.js ${process.versions.node}`;
}

/**
 * Replaces what stands between `<!-- NAME -->` and `<!-- end -->`. The two rows on scale share a table.
 * @param {Results} results
 */
function refreshPage({ machine, rows }) {
  const blocks = new Map(rows.map(({ name, figures }) => [name, table(figures)]));
  const scales = rows.filter(({ name }) => name === scale.name || name === scaleHost.name);
  if (scales.length === 2) blocks.set("ten-times", table(scales.flatMap((row) => row.figures)));
  blocks.set("machine", `Measured on: ${machine}.`);
  const page = readFileSync(PAGE, "utf8").replace(/<!-- ([\w-]+) -->\n[^]*?<!-- end -->/g, (old, name) =>
    blocks.has(name) ? `<!-- ${name} -->\n${blocks.get(name)}\n<!-- end -->` : old,
  );
  writeFileSync(PAGE, page);
  if (ROWS.every((row) => row === recorded || blocks.has(row.name))) {
    writeFileSync(PAGE.replace(/md$/, "svg"), chart(rows.flatMap((row) => row.figures)));
  } else {
    console.error("The chart needs every row, so it is as it was.");
  }
}

async function main() {
  const { values: flags, positionals } = readArguments();
  if (flags.help) return console.log(USAGE);
  if (flags.docs && (flags.ours || flags.check || flags.players || flags.rounds === "0")) {
    throw new Failure("--docs needs whole tables, so it cannot go with --ours, --check, --players or --rounds 0");
  }
  const options = {
    peers: !flags.ours && !flags.check,
    rounds: flags.check ? 0 : whole("--rounds", flags.rounds ?? "5", 0, 100),
    players: flags.players?.map((text) => whole("--players", text, 2, 16)) ?? [2, 4, 8],
  };
  const known = new Map(earlierRows(flags.json).map((row) => [row.name, row]));
  /** @type {Results} */
  const results = { machine: describeMachine(), rows: [] };
  for (const { name, title, run } of chooseRows(positionals)) {
    const figures = await run(options);
    if (figures.length > 0) {
      console.log(`${title}\n\n${table(figures)}\n`);
      known.set(name, { name, title, figures });
    }
    if (flags.check && !checkLimits(name, figures, !flags.players)) process.exitCode = 1;
    results.rows = ROWS.flatMap((row) => known.get(row.name) ?? []);
    // After each row, so that a later failure loses nothing.
    if (flags.json) writeFileSync(flags.json, `${JSON.stringify(results, null, 2)}\n`);
  }
  if (flags.svg) writeFileSync(flags.svg, chart(results.rows.flatMap((row) => row.figures)));
  if (flags.docs) refreshPage(results);
}

await main().catch((error) => {
  if (!(error instanceof Failure || "syscall" in error)) throw error;
  console.error(`error: ${error.message}`);
  process.exitCode = 2;
});
