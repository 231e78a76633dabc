// The table of results, with its totals and its filter.

import { byId, cell, inputById, make } from "./dom.js";
import { LongList, within } from "./long-list.js";
import { STATUSES, causeOf, explain, grouped, scenariosWith, spellTime } from "./results.js";

/** @import {Result} from "./results.js" */

/** @param {Result} result */
function searchTextOf(result) {
  const { status, verdict, scenario, file, variant, engine } = result;
  return [status, verdict, scenario, file, variant, engine, explain(result)]
    .join("\n")
    .toLowerCase();
}

export class ResultList {
  /** @type {Result | undefined} */
  #picked;
  /** @type {Result[]} */
  #matches = [];
  /** @type {string[] | undefined} made when the filter is first used */
  #searchTexts;
  #words = inputById("filter");
  #status = /** @type {HTMLSelectElement} */ (byId("status"));
  #list = new LongList(byId("results"), byId("result-rows"), (index) => this.#makeRow(index));
  #results;
  #onPick;

  /**
   * @param {Result[]} results
   * @param {(result: Result, how: "click" | "key") => void} onPick
   * @param {() => void} onFilter
   */
  constructor(results, onPick, onFilter) {
    this.#results = results;
    this.#onPick = onPick;
    /** @param {string} status */
    const total = (status) => results.reduce((sum, one) => sum + scenariosWith(status, one), 0);
    byId("totals").textContent = STATUSES.map((one) => `${grouped(total(one))} ${one}`).join(", ");
    byId("finder").hidden = byId("results").hidden = results.length < 2;
    for (const column of /** @type {const} */ (["scenario", "variant"])) {
      const longest = results.reduce((most, one) => Math.max(most, one[column].length), 0);
      byId("results").style.setProperty(`--longest-${column}`, `${longest}ch`);
    }
    this.#words.oninput = this.#status.onchange = () => {
      this.#applyFilter();
      onFilter();
    };
  }

  get filter() {
    return { words: this.#words.value, status: this.#status.value };
  }

  set filter({ words, status }) {
    this.#words.value = words;
    this.#status.value = STATUSES.includes(status) ? status : "";
    this.#applyFilter();
  }

  /** @param {Result} result */
  mark(result) {
    this.#picked = result;
    this.#list.setCurrent(this.#matches.indexOf(result));
  }

  /**
   * From a result that the filter hides, any step but that to the end leads to the first match.
   * @param {number} stride
   */
  moveBy(stride) {
    const from = this.#picked ? this.#matches.indexOf(this.#picked) : -1;
    const result = this.#matches[within(from + stride, this.#matches.length)];
    if (result) this.#onPick(result, "key");
  }

  /**
   * Returns whether the key is one that moves.
   * @param {string} key
   */
  moveByKey(key) {
    const stride = this.#list.strideOf(key);
    if (stride !== undefined) this.moveBy(stride);
    return stride !== undefined;
  }

  /** The first that the filter shows, if it shows any. */
  get bestMatch() {
    return this.#matches.at(0);
  }

  /** A name that was typed in full comes first, since it may be a part of many others. */
  #applyFilter() {
    const typed = this.#words.value.trim().toLowerCase();
    const words = typed.split(/\s+/);
    const { status } = this.filter;
    /** @param {number} index */
    const hasWords = (index) => {
      const texts = (this.#searchTexts ??= this.#results.map(searchTextOf));
      return words.every((word) => texts[index].includes(word));
    };
    /** @param {Result} result */
    const rank = (result) => Number(result.scenario.toLowerCase() !== typed);
    this.#matches = this.#results
      .filter((one, index) => (!status || one.status === status) && (!typed || hasWords(index)))
      .sort((one, other) => rank(one) - rank(other));
    const [shown, all] = [this.#matches.length, this.#results.length];
    byId("matches").textContent = shown === 0 ? "No match" : `${grouped(shown)} of ${grouped(all)}`;
    this.#list.reset(shown);
    const at = this.#picked ? this.#matches.indexOf(this.#picked) : -1;
    this.#list.setCurrent(at, { scrolls: !typed });
  }

  /** @param {number} index */
  #makeRow(index) {
    const result = this.#matches[index];
    const isSearch = !causeOf(result);
    const row = make(
      "div",
      "row",
      cell(result.status, result.status),
      cell("name", result.scenario),
      cell("detail", result.verdict),
      cell("detail", result.variant),
      cell("detail", result.engine),
      cell("detail number", isSearch ? grouped(result.states) : ""),
      cell("detail number", isSearch ? spellTime(result) : ""),
      cell("", explain(result)),
    );
    row.onclick = () => this.#onPick(result, "click");
    return row;
  }
}
