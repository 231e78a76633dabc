// Keeps the reader's place in the address's fragment, and so in the browser's history.

/**
 * `nth` tells results of one name apart. It and `row` count from 0, but from 1 in the address.
 * @typedef {{ name: string | null, nth: number, row: number, isUnfolded: boolean,
 *   words: string, status: string }} Place
 */

// Browsers refuse more than about ten changes of the address a second, and a held key makes 30.
const BURST = 30;
const BURST_MILLISECONDS = 10_000;
const DELAY_MILLISECONDS = 300;

/** @param {string | null} text */
const indexIn = (text) => Math.max(Number.parseInt(text ?? "", 10) - 1, 0) || 0;

/** @returns {Place} */
export function readPlace() {
  const fields = new URLSearchParams(location.hash.slice(1));
  return {
    name: fields.get("result"),
    nth: indexIn(fields.get("nth")),
    row: indexIn(fields.get("row")),
    isUnfolded: fields.get("steps") === "all",
    words: fields.get("filter") ?? "",
    status: fields.get("status") ?? "",
  };
}

/** @param {Place} place */
function fragmentOf({ name, nth, row, isUnfolded, words, status }) {
  const fields = new URLSearchParams({ result: name ?? "" });
  if (nth > 0) fields.set("nth", `${nth + 1}`);
  if (row > 0) fields.set("row", `${row + 1}`);
  if (isUnfolded) fields.set("steps", "all");
  if (words) fields.set("filter", words);
  if (status) fields.set("status", status);
  return `#${fields}`;
}

export class Address {
  /** @type {number[]} */
  #recentWrites = [];
  /** @type {string | undefined} */
  #pending;

  /** @param {(place: Place) => void} onVisit hears of Back, Forward and an edited address */
  constructor(onVisit) {
    history.scrollRestoration = "manual";
    addEventListener("popstate", () => {
      this.#pending = undefined;
      onVisit(readPlace());
    });
    addEventListener("beforeunload", () => this.#flush());
  }

  /**
   * Makes an entry that Back returns from.
   * @param {Place} place
   */
  push(place) {
    this.#flush();
    history.pushState(null, "", fragmentOf(place));
  }

  /** @param {Place} place */
  replace(place) {
    const isWaiting = this.#pending !== undefined;
    this.#pending = fragmentOf(place);
    if (isWaiting) return;
    const since = performance.now() - BURST_MILLISECONDS;
    this.#recentWrites = this.#recentWrites.filter((time) => time > since);
    if (this.#recentWrites.length < BURST) this.#flush();
    else setTimeout(() => this.#flush(), DELAY_MILLISECONDS);
  }

  #flush() {
    if (this.#pending !== undefined && this.#pending !== location.hash) {
      history.replaceState(null, "", this.#pending);
      this.#recentWrites.push(performance.now());
    }
    this.#pending = undefined;
  }
}
