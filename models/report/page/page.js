// Shows the records in the page's JSON elements. What comes from them is only ever set as text.

/**
 * @typedef {{ state: string, count: number }} Ctl
 * @typedef {{ function: string, file: string, line: number }} Frame
 * @typedef {{ thread: string, operation: string, text: string, frames: Frame[], ctl?: Ctl,
 *   queue: string[], stale?: string }} Step
 * @typedef {{ step: number, text: string, place?: Frame, indented: boolean }} Row
 * @typedef {{ property: string, message: string, trace: Step[], folded: Row[], unfolded: Row[],
 *   participants: { thread: string, doing: string, frames: Frame[] }[],
 *   sources: Record<string, [number, string][]> }} Violation
 * @typedef {{ scenario: string, variant: string, engine: string, verdict: string, status: string,
 *   reason?: string, states: number, seconds: number, notes: string[],
 *   outcomes: Record<string, string>[], ctl_transitions: [Ctl, Ctl][], violation?: Violation,
 *   fates?: Record<string, string[]>,
 *   sweep?: { passed: number, violated: number, incomplete: number,
 *     causes: { cause: string, count: number, message: string, text: string }[] } }} Result
 */

const ROW_HEIGHT = 22;
const ROWS_DRAWN = 120;
const LINES_AROUND = 6;
const RUN_STATES = ["RUNNING", "SHUTDOWN", "STOP", "TIDYING", "TERMINATED"];

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const slider = /** @type {HTMLInputElement} */ (byId("slider"));
const unfold = /** @type {HTMLInputElement} */ (byId("unfold"));

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {string} text
 * @param {() => void} action
 */
function link(text, action) {
  const button = make("button", "link", text);
  button.onclick = action;
  return button;
}

/** @param {Ctl | undefined} ctl */
const spellCtl = (ctl) => (ctl ? `${ctl.state}/${ctl.count}` : "");
/** @param {Step} step */
const spellQueue = (step) => (step.ctl ? `[${step.queue.join(" ")}]` : "");
/** @param {Frame | undefined} frame */
const spellPlace = (frame) => (frame ? `${frame.file.split("/").pop()}:${frame.line}` : "");

// ---- The ctl graph

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...children);
  return element;
}

/**
 * A column a run state and a row a worker count.
 * @param {[Ctl, Ctl][]} edges all that the search took
 * @param {Map<string, number>} taken the step at which the trace first takes an edge
 * @param {number} now
 * @param {Ctl | undefined} current
 */
function showGraph(edges, taken, now, current) {
  if (edges.length === 0) return byId("graph").replaceChildren();
  const nodes = [...new Map(edges.flat().map((ctl) => [spellCtl(ctl), ctl])).values()];
  const states = [...new Set([...RUN_STATES, ...nodes.map((ctl) => ctl.state)])];
  const counts = [...new Set(nodes.map((ctl) => ctl.count))].sort((a, b) => a - b);
  /** @param {Ctl} ctl */
  const at = (ctl) => [45 + 96 * states.indexOf(ctl.state), 38 + 46 * counts.indexOf(ctl.count)];
  const [width, height] = [96 * states.length - 6, 46 * counts.length + 12];
  const arrowhead = shape(
    "marker",
    {
      id: "head",
      refX: 6,
      refY: 3,
      orient: "auto",
      markerUnits: "userSpaceOnUse",
      overflow: "visible",
    },
    shape("path", { d: "M0 -0.5 L7 3 L0 6.5z" }),
  );
  const svg = shape("svg", { viewBox: `0 0 ${width} ${height}`, width, role: "img" }, arrowhead);
  states.forEach((state, column) =>
    svg.append(shape("text", { x: 45 + 96 * column, y: 10 }, state)),
  );
  for (const [from, to] of edges) {
    const [[x1, y1], [x2, y2]] = [at(from), at(to)];
    const length = Math.hypot(x2 - x1, y2 - y1);
    if (length === 0) continue;
    // Each edge bows to its left, which keeps opposite edges apart and long ones off the nodes.
    const [dx, dy, bow] = [(x2 - x1) / length, (y2 - y1) / length, length > 100 ? 34 : 12];
    const start = `${x1 + 12 * dx + 4 * dy} ${y1 + 12 * dy - 4 * dx}`;
    const middle = `${(x1 + x2) / 2 + bow * dy} ${(y1 + y2) / 2 - bow * dx}`;
    const end = `${x2 - 13 * dx + 4 * dy} ${y2 - 13 * dy - 4 * dx}`;
    const name = `${spellCtl(from)} to ${spellCtl(to)}`;
    const step = taken.get(name);
    const kind = step === undefined ? "edge" : step <= now ? "edge taken" : "edge taken later";
    const path = { class: kind, d: `M${start} Q${middle} ${end}`, "marker-end": "url(#head)" };
    svg.append(shape("path", path, shape("title", {}, name)));
  }
  for (const ctl of nodes) {
    const [x, y] = at(ctl);
    const kind = spellCtl(ctl) === spellCtl(current) ? "now" : "";
    svg.append(shape("circle", { cx: x, cy: y, r: 11, class: kind }));
    svg.append(shape("text", { x, y }, `${ctl.count}`));
  }
  const legend = current
    ? "blue on this trace, grey on other schedules"
    : "all that the search took";
  byId("graph").replaceChildren(make("h3", "", `Edges of ctl: ${legend}`), svg);
}

// ---- A trace

class TraceView {
  /**
   * @param {Result} result
   * @param {Violation} violation
   */
  constructor(result, violation) {
    this.edges = result.ctl_transitions;
    this.violation = violation;
    this.steps = violation.trace;
    this.hasPool = this.steps.some((step) => step.ctl);
    /** @type {Row[]} */
    this.rows = [];
    /** @type {Map<string, number>} */
    this.lanes = new Map();
    this.current = 0;
    /** @type {Map<string, number>} */
    this.taken = new Map();
    this.steps.forEach((step, index) => {
      const edge = `${spellCtl(this.steps[index - 1]?.ctl)} to ${spellCtl(step.ctl)}`;
      if (!this.taken.has(edge)) this.taken.set(edge, index);
    });
    this.layOut();
  }

  /** Stays as near as it can to the step that was shown. */
  layOut() {
    const shown = this.rows[this.current]?.step ?? 0;
    const { folded, unfolded } = this.violation;
    this.rows = unfold.checked || folded.length === 0 ? unfolded : folded;
    /** @type {Map<string, number>} */
    const widths = new Map();
    for (const row of this.rows) {
      const { thread, stale } = this.steps[row.step];
      const width = row.text.length + (row.indented ? 2 : 0) + (stale ? 8 : 0);
      widths.set(thread, Math.max(widths.get(thread) ?? thread.length, width));
    }
    const threads = [...new Set(this.steps.map((step) => step.thread))].filter((thread) =>
      widths.has(thread),
    );
    this.lanes = new Map(threads.map((thread, lane) => [thread, lane]));
    const columns = threads.map((thread) => `${Math.min(widths.get(thread) ?? 0, 44) + 3}ch`);
    const rest = this.hasPool ? "14ch 9ch minmax(22ch, 1fr)" : "minmax(28ch, 1fr)";
    byId("lanes").style.setProperty("--lanes", `${columns.join(" ")} ${rest}`);
    byId("lanes").style.setProperty("--row-height", `${ROW_HEIGHT}px`);
    byId("lane-heads").replaceChildren(
      ...threads.map((thread) => this.inLane(thread, "", thread)),
      ...(this.hasPool ? ["ctl", "queue"] : []).map((head) => make("span", "", head)),
    );
    byId("lane-rows").style.height = `${this.rows.length * ROW_HEIGHT}px`;
    slider.max = `${this.rows.length - 1}`;
    const index = this.rows.findIndex((row) => row.step >= shown);
    this.select(index < 0 ? Infinity : index);
  }

  /**
   * @param {string} thread
   * @param {string} className
   * @param {string} text
   */
  inLane(thread, className, text) {
    const lane = this.lanes.get(thread) ?? 0;
    const cell = make("span", `lane ${className}`, text);
    cell.title = text;
    cell.style.gridColumn = `${lane + 1}`;
    cell.style.setProperty("--hue", `${240 + 100 * lane}`);
    return cell;
  }

  /** Only the rows near the window exist, so the length of a trace costs nothing. */
  drawRows() {
    const first = Math.max(Math.floor(byId("lanes").scrollTop / ROW_HEIGHT) - 10, 0);
    const lines = this.rows.slice(first, first + ROWS_DRAWN).map((row, offset) => {
      const index = first + offset;
      const step = this.steps[row.step];
      const before = index > 0 ? this.steps[this.rows[index - 1].step] : undefined;
      const isAsBefore =
        before &&
        spellCtl(before.ctl) + spellQueue(before) === spellCtl(step.ctl) + spellQueue(step);
      const pool = isAsBefore ? ["", ""] : [spellCtl(step.ctl), spellQueue(step)];
      const cells = (this.hasPool ? pool : []).map((text) => make("span", "", text));
      cells.push(make("span", "faint", spellPlace(row.place)));
      cells[0].style.gridColumn = `${this.lanes.size + 1}`;
      const kind = ["call", "access"].includes(step.operation) ? step.operation : "";
      const classes = `${kind} ${row.indented ? "inner" : ""} ${step.stale ? "stale" : ""}`;
      const text = row.text + (step.stale ? " (stale)" : "");
      const line = make("div", "row", this.inLane(step.thread, classes, text), ...cells);
      line.style.top = `${index * ROW_HEIGHT}px`;
      line.ariaCurrent = `${index === this.current}`;
      line.onclick = () => this.select(index);
      return line;
    });
    byId("lane-rows").replaceChildren(...lines);
  }

  /** @param {number} index */
  select(index) {
    this.current = Math.max(Math.min(index, this.rows.length - 1), 0);
    const row = this.rows[this.current];
    const step = this.steps[row.step];
    slider.value = `${this.current}`;
    byId("position").textContent = `${this.current + 1} of ${this.rows.length}`;
    const lanes = byId("lanes");
    const top = this.current * ROW_HEIGHT;
    const lowest = top + 2 * ROW_HEIGHT - lanes.clientHeight;
    lanes.scrollTop = Math.min(Math.max(lanes.scrollTop, lowest), top);
    this.drawRows();
    this.showState(row);
    this.showSource(step.frames, row.place);
    showGraph(this.edges, this.taken, row.step, step.ctl);
  }

  /** @param {Row} row */
  showState(row) {
    const step = this.steps[row.step];
    const latest = new Map(
      this.rows.slice(0, this.current + 1).map((one) => [this.steps[one.step].thread, one]),
    );
    const facts = step.ctl
      ? [
          ["ctl", spellCtl(step.ctl)],
          ["queue", spellQueue(step)],
        ]
      : [];
    for (const [thread, one] of latest) {
      if (one === row || this.steps[one.step].operation !== "exit") facts.push([thread, one.text]);
    }
    const entries = facts.flatMap(([name, fact]) => [make("dt", "", name), make("dd", "", fact)]);
    byId("state").replaceChildren(make("h3", "", "After this row"), make("dl", "", ...entries));
    if (step.stale) byId("state").append(make("p", "incomplete", `Stale: ${step.stale}`));
  }

  /**
   * @param {Frame[]} frames the calls that are under way
   * @param {Frame | undefined} place
   */
  showSource(frames, place) {
    const calls = frames.flatMap((frame, depth) => [
      depth > 0 ? " › " : "",
      link(frame.function, () => this.showSource(frames, frame)),
    ]);
    const { sources } = this.violation;
    const lines = (place && Object.hasOwn(sources, place.file) ? sources[place.file] : [])
      .filter(([number]) => place && Math.abs(number - place.line) <= LINES_AROUND)
      .map(([number, text]) => {
        const line = make("div", "", make("span", "faint", `${number}`.padStart(4)), `  ${text}`);
        line.ariaCurrent = `${number === place?.line}`;
        return line;
      });
    const title = make(
      "h3",
      "",
      spellPlace(place) || "This row has no line in the code under test",
    );
    title.title = place?.file ?? "";
    byId("source").replaceChildren(title, make("p", "", ...calls), make("div", "code", ...lines));
  }
}

// ---- Results

/** @type {TraceView | undefined} */
let view;

/**
 * @param {string} title
 * @param {(Node | string)[][]} items
 */
function list(title, items) {
  if (items.length === 0) return [];
  const element = make("ul", "");
  for (const item of items) element.append(make("li", "", ...item));
  return [make("h3", "", title), element];
}

/** @param {Result} result */
function remarksOn({ violation, outcomes, fates, notes, sweep, verdict }) {
  const parties = (violation?.participants ?? []).map(({ thread, doing, frames }) => [
    make("span", "failed", `${thread} ${doing} `),
    link(spellPlace(frames.at(-1)), () => view?.showSource(frames, frames.at(-1))),
  ]);
  const endings = (violation ? [] : outcomes)
    .map((outcome) =>
      Object.entries(outcome)
        .map((fate) => fate.join(" "))
        .join(", "),
    )
    .filter((text) => text !== "")
    .map((text) => [text]);
  const reached = Object.entries(fates ?? {}).map(([task, all]) => [`${task}: ${all.join(", ")}`]);
  const causes = (sweep?.causes ?? []).map(({ cause, count, message, text }) => [
    `${cause} (${count}): ${message}`,
    make("pre", "", text),
  ]);
  return [
    ...list("At the end", parties),
    ...list(verdict === "verified" ? "Outcomes" : "Outcomes seen", endings),
    ...list(verdict === "verified" ? "Fates" : "Fates seen", reached),
    ...list("Causes", causes),
    ...list(
      "Notes",
      notes.map((note) => [note]),
    ),
  ];
}

/** @param {Result} result */
function showResult(result) {
  const { violation, verdict, status } = result;
  byId("headline").replaceChildren(
    make("b", status, violation ? `${verdict}: ${violation.property}` : verdict),
    ` \u2002${violation?.message ?? result.reason ?? result.scenario}`,
  );
  byId("remarks").replaceChildren(...remarksOn(result));
  byId("state").replaceChildren();
  byId("source").replaceChildren();
  byId("trace").hidden = !violation?.trace.length;
  view = violation?.trace.length ? new TraceView(result, violation) : undefined;
  if (!view) showGraph(result.ctl_transitions, new Map(), 0, undefined);
}

/**
 * A result of a sweep stands for a batch of scenarios.
 * @param {string} wanted
 * @param {Result} result
 */
function scenariosWith(wanted, { status, sweep }) {
  if (!sweep) return Number(status === wanted);
  if (wanted === "passed") return sweep.passed;
  return wanted === "failed" ? sweep.violated : sweep.incomplete;
}

/** @param {Result[]} results */
function showResults(results) {
  /** @param {string} status */
  const count = (status) => results.reduce((sum, result) => sum + scenariosWith(status, result), 0);
  const statuses = ["failed", "incomplete", "passed"];
  byId("totals").textContent = statuses.map((status) => `${count(status)} ${status}`).join(", ");
  const worstFirst = statuses.flatMap((status) => results.filter((one) => one.status === status));
  const lines = worstFirst.map((result) => {
    const choose = () => {
      for (const other of lines) other.ariaCurrent = `${other === line}`;
      showResult(result);
    };
    const property = result.violation?.property;
    const remark = property && result.status === "passed" ? `${property}, as expected` : property;
    const line = make(
      "tr",
      "",
      make("td", result.status, result.verdict),
      make("td", "", link(result.scenario, choose)),
      make("td", "", result.variant),
      make("td", "", result.engine),
      make("td", "number", result.states.toLocaleString("en")),
      make("td", "number", `${result.seconds.toFixed(2)} s`),
      make("td", "", remark ?? result.reason ?? ""),
    );
    byId("result-rows").append(line);
    return line;
  });
  byId("trace").hidden = true;
  lines[0]?.querySelector("button")?.click();
}

byId("back").onclick = () => view?.select(view.current - 1);
byId("forward").onclick = () => view?.select(view.current + 1);
byId("lanes").onscroll = () => view?.drawRows();
slider.oninput = () => view?.select(slider.valueAsNumber);
unfold.onchange = () => view?.layOut();

const KEYS = new Map([
  ["ArrowUp", -1],
  ["ArrowDown", 1],
  ["Home", -Infinity],
  ["End", Infinity],
]);
document.onkeydown = (event) => {
  const stride = KEYS.get(event.key);
  if (!view || stride === undefined) return;
  event.preventDefault();
  view.select(view.current + stride);
};

showResults(
  [...document.querySelectorAll('script[type="application/json"]')].map(
    (element) => /** @type {Result} */ (JSON.parse(element.textContent)),
  ),
);
