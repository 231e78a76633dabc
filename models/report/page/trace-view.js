// A trace as swimlanes, with the state, the source and the graph of its current row.

import { byId, cell, factList, inputById, make, reveal } from "./dom.js";
import { showGraph } from "./graph.js";
import { LongList, within } from "./long-list.js";
import { spellCtl, spellPlace, spellQueue } from "./results.js";
import { showSource } from "./source.js";

/** @import {Ctl, Result, Row, Step, Violation} from "./results.js" */

// In characters.
const WIDEST_LANE = 44;
const WIDEST_QUEUE = 48;
const CELL_PADDING = 3;

/** @param {Step} step */
const poolCells = (step) => [spellCtl(step.ctl), spellQueue(step, WIDEST_QUEUE)];

export class TraceView {
  current = 0;
  /** @type {Row[]} */
  #rows = [];
  /** @type {Step[]} */
  #steps = [];
  /** @type {Violation | undefined} */
  #violation;
  /** @type {[Ctl, Ctl][]} */
  #edges = [];
  /** @type {Map<string, number>} the step at which the trace first takes an edge */
  #taken = new Map();
  /** @type {Map<string, number>} */
  #lanes = new Map();
  #hasPool = false;
  #slider = inputById("slider");
  #unfold = inputById("unfold");
  #list = new LongList(byId("lanes"), byId("lane-rows"), (index) => this.#makeRow(index));
  #onMove;

  /** @param {() => void} onMove hears of each move by the user */
  constructor(onMove) {
    this.#onMove = onMove;
    byId("back").onclick = () => this.moveTo(this.current - 1);
    byId("forward").onclick = () => this.moveTo(this.current + 1);
    this.#slider.oninput = () => this.moveTo(this.#slider.valueAsNumber);
    this.#unfold.onchange = () => {
      const shown = this.#rows[this.current].step;
      this.#layOut();
      const index = this.#rows.findIndex((row) => row.step >= shown);
      this.moveTo(index < 0 ? Infinity : index);
    };
  }

  get isShown() {
    return this.#steps.length > 0;
  }

  get isUnfolded() {
    return this.#unfold.checked;
  }

  /**
   * @param {Result} result which need not have a trace
   * @param {number} row
   * @param {boolean} isUnfolded
   */
  show({ violation, ctl_transitions }, row, isUnfolded) {
    this.#violation = violation;
    this.#edges = ctl_transitions;
    this.#steps = violation?.trace ?? [];
    this.#hasPool = this.#steps.some((step) => step.ctl);
    this.#unfold.checked = isUnfolded;
    this.#taken.clear();
    this.#steps.forEach((step, index) => {
      const edge = `${spellCtl(this.#steps[index - 1]?.ctl)} to ${spellCtl(step.ctl)}`;
      if (!this.#taken.has(edge)) this.#taken.set(edge, index);
    });
    byId("trace").hidden = !this.isShown;
    byId("state").replaceChildren();
    byId("source").replaceChildren();
    this.current = 0;
    this.#layOut();
    if (this.isShown) this.#select(row);
    else showGraph(this.#edges, this.#taken, 0, undefined);
  }

  /** @param {number} index */
  moveTo(index) {
    this.#select(index);
    this.bringIntoView();
    this.#onMove();
  }

  /**
   * Returns whether the key is one that moves.
   * @param {string} key
   */
  moveByKey(key) {
    const stride = this.isShown ? this.#list.strideOf(key) : undefined;
    if (stride !== undefined) this.moveTo(this.current + stride);
    return stride !== undefined;
  }

  bringIntoView() {
    reveal("graph", "state", "subject", "source", "trace");
  }

  #layOut() {
    const { folded = [], unfolded = [] } = this.#violation ?? {};
    this.#rows = this.isUnfolded || folded.length === 0 ? unfolded : folded;
    /** @type {Map<string, number>} */
    const laneWidths = new Map();
    const heads = this.#hasPool ? ["ctl", "queue", ""] : [""];
    let widths = heads.map((head) => head.length);
    for (const row of this.#rows) {
      const step = this.#steps[row.step];
      const width = Math.min(this.#labelOf(row).length + (row.indented ? 2 : 0), WIDEST_LANE);
      laneWidths.set(
        step.thread,
        Math.max(laneWidths.get(step.thread) ?? step.thread.length, width),
      );
      const texts = [...(this.#hasPool ? poolCells(step) : []), spellPlace(row.place)];
      widths = widths.map((widest, column) => Math.max(widest, texts[column].length));
    }
    const threads = [...new Set(this.#steps.map((step) => step.thread))].filter((thread) =>
      laneWidths.has(thread),
    );
    this.#lanes = new Map(threads.map((thread, lane) => [thread, lane]));
    const columns = [...threads.map((thread) => laneWidths.get(thread) ?? 0), ...widths];
    const tracks = columns.map((width) => `${width + CELL_PADDING}ch`);
    byId("lanes").style.setProperty("--columns", tracks.join(" "));
    byId("lane-heads").replaceChildren(
      ...threads.map((thread) => this.#inLane(thread, "", thread)),
      ...heads.map((head) => make("span", "", head)),
    );
    this.#slider.max = `${this.#rows.length - 1}`;
    this.#list.reset(this.#rows.length);
  }

  /** @param {Row} row */
  #labelOf(row) {
    return row.text + (this.#steps[row.step].stale ? " (stale)" : "");
  }

  /**
   * @param {string} thread
   * @param {string} className
   * @param {string} text
   */
  #inLane(thread, className, text) {
    const lane = this.#lanes.get(thread) ?? 0;
    const element = cell(`lane ${className}`, text);
    element.style.gridColumn = `${lane + 1}`;
    element.style.setProperty("--hue", `${240 + 100 * lane}`);
    return element;
  }

  /** @param {number} index */
  #makeRow(index) {
    const row = this.#rows[index];
    const step = this.#steps[row.step];
    const before = index > 0 ? this.#steps[this.#rows[index - 1].step] : undefined;
    const isAsBefore =
      before && spellCtl(before.ctl) + spellQueue(before) === spellCtl(step.ctl) + spellQueue(step);
    const pool = isAsBefore ? ["", ""] : poolCells(step);
    const cells = (this.#hasPool ? pool : []).map((text) => make("span", "", text));
    cells.push(make("span", "faint", spellPlace(row.place)));
    cells[0].style.gridColumn = `${this.#lanes.size + 1}`;
    const kind = ["call", "access"].includes(step.operation) ? step.operation : "";
    const classes = `${kind} ${row.indented ? "inner" : ""} ${step.stale ? "stale" : ""}`;
    const line = make(
      "div",
      "row",
      this.#inLane(step.thread, classes, this.#labelOf(row)),
      ...cells,
    );
    line.onclick = () => this.moveTo(index);
    return line;
  }

  /** @param {number} index */
  #select(index) {
    this.current = within(index, this.#rows.length);
    const row = this.#rows[this.current];
    const step = this.#steps[row.step];
    this.#slider.value = `${this.current}`;
    byId("position").textContent = `${this.current + 1} of ${this.#rows.length}`;
    this.#showState(row);
    showGraph(this.#edges, this.#taken, row.step, step.ctl);
    showSource(this.#violation?.sources ?? {}, step.frames, row.place);
    const lane = this.#list.setCurrent(this.current)?.firstElementChild;
    if (!(lane instanceof HTMLElement)) return;
    const frame = byId("lanes");
    const least = lane.offsetLeft + lane.offsetWidth - frame.clientWidth;
    frame.scrollLeft = Math.min(Math.max(frame.scrollLeft, least), lane.offsetLeft);
  }

  /** @param {Row} row */
  #showState(row) {
    const step = this.#steps[row.step];
    /** @type {Map<string, Row>} */
    const latest = new Map();
    for (let index = 0; index <= this.current; ++index)
      latest.set(this.#steps[this.#rows[index].step].thread, this.#rows[index]);
    const facts = step.ctl
      ? [
          ["ctl", spellCtl(step.ctl)],
          ["queue", spellQueue(step)],
        ]
      : [];
    for (const [thread, one] of latest) {
      if (one === row || this.#steps[one.step].operation !== "exit") facts.push([thread, one.text]);
    }
    byId("state").replaceChildren(make("h3", "", "After this row"), factList(facts));
    if (step.stale) byId("state").append(make("p", "incomplete", `Stale: ${step.stale}`));
  }
}
