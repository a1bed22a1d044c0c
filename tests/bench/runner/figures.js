// What a row of the benchmark yields, and how it is printed.

/**
 * @typedef {object} Figure
 * @property {string} id Names it in limits.json.
 * @property {string} label
 * @property {number} ours
 * @property {number} [theirs] The peer's cost for the same work.
 * @property {string} [peer]
 * @property {boolean} [isNoCost] Less is not better, so there is no ratio.
 * @property {string} [column] Figures that have one share a line of the table with those of the same label.
 * @property {boolean} [isFactor] It is printed with a multiplication sign.
 * @property {string} [headline] Its label in the chart, if it is there.
 */

/**
 * @typedef {object} Options
 * @property {boolean} peers Whether other people's code runs too.
 * @property {number} rounds How often timed work runs. Zero leaves out every figure that depends on timing.
 * @property {number[]} players
 */

/**
 * @typedef {object} Row
 * @property {string} name
 * @property {string} title
 * @property {(options: Options) => Figure[] | Promise<Figure[]>} run
 */

/** @typedef {{name: string, title: string, figures: Figure[]}} Result */

/**
 * How many times less ours is, if there is a peer.
 * @param {Figure} figure
 */
export function ratio({ ours, theirs, isNoCost }) {
  return theirs === undefined || ours === 0 || isNoCost ? undefined : theirs / ours;
}

/**
 * Three significant digits, or the whole number.
 * @param {number} value
 */
export function formatNumber(value) {
  return value.toLocaleString("en-US", value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
}

/** @param {Figure} figure */
export function formatRatio(figure) {
  const times = ratio(figure);
  if (times === undefined) return "";
  return times >= 1 ? `${formatNumber(times)}×` : `${formatNumber(1 / times)}× worse`;
}

/**
 * Markdown that also reads well in a terminal: a table of the figures that have a column, and one of the rest.
 * @param {Figure[]} figures
 */
export function table(figures) {
  const layouts = [byColumn(figures.filter((it) => it.column)), besidePeers(figures.filter((it) => !it.column))];
  return layouts
    .filter(([first]) => first.cells.length > 0)
    .map(markdown)
    .join("\n\n");
}

/** @typedef {{heading: string, isNumeric: boolean, cells: string[]}} Column */

/**
 * @param {Figure[]} figures
 * @returns {Column[]}
 */
function byColumn(figures) {
  const labels = [...new Set(figures.map(({ label }) => label))];
  const headings = [...new Set(figures.map(({ column }) => column ?? ""))];
  const cells = (/** @type {string} */ heading) =>
    labels.map((label) => {
      const figure = figures.find((it) => it.column === heading && it.label === label);
      return figure ? formatNumber(figure.ours) + (figure.isFactor ? "×" : "") : "";
    });
  return [
    { heading: figures[0]?.isFactor ? "Ten times the" : "Figure", isNumeric: false, cells: labels },
    ...headings.map((heading) => ({ heading, isNumeric: true, cells: cells(heading) })),
  ];
}

/**
 * @param {Figure[]} figures
 * @returns {Column[]}
 */
function besidePeers(figures) {
  const peers = new Set(figures.flatMap(({ peer, theirs }) => (theirs === undefined ? [] : [peer])));
  const onlyPeer = peers.size === 1 ? [...peers][0] : undefined;
  /** @type {[heading: string, isNumeric: boolean, cell: (figure: Figure) => string][]} */
  const layout = [
    ["Figure", false, ({ label }) => label],
    ["tickwire", true, ({ ours }) => formatNumber(ours)],
    [onlyPeer ?? "Peer", true, ({ theirs }) => (theirs === undefined ? "" : formatNumber(theirs))],
    ["Against", false, ({ peer, theirs }) => (onlyPeer || theirs === undefined ? "" : (peer ?? ""))],
    ["Ratio", true, formatRatio],
  ];
  return layout.map(([heading, isNumeric, cell]) => ({ heading, isNumeric, cells: figures.map(cell) }));
}

/** @param {Column[]} layout */
function markdown(layout) {
  const columns = layout
    .filter(({ cells }) => cells.some(Boolean))
    .map(({ heading, isNumeric, cells }) => {
      const width = Math.max(heading.length, ...cells.map((text) => text.length));
      const [head, ...body] = [heading, ...cells].map((text) =>
        isNumeric ? text.padStart(width) : text.padEnd(width),
      );
      return [head, (isNumeric ? ":" : "").padStart(width, "-"), ...body];
    });
  return columns[0].map((_, line) => `| ${columns.map((column) => column[line]).join(" | ")} |`).join("\n");
}
