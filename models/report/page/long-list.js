// A list with one current row. Only the rows near its window exist, so its length costs nothing.

const ROW_HEIGHT = 22;
const SPARE_ROWS = 10;

export class LongList {
  #length = 0;
  #current = -1;
  /** @type {Map<number, HTMLElement>} */
  #drawn = new Map();
  #frame;
  #body;
  #makeRow;

  /**
   * @param {HTMLElement} frame scrolls, and holds a row of heads and then `body`
   * @param {HTMLElement} body
   * @param {(index: number) => HTMLElement} makeRow
   */
  constructor(frame, body, makeRow) {
    this.#frame = frame;
    this.#body = body;
    this.#makeRow = makeRow;
    frame.style.setProperty("--row-height", `${ROW_HEIGHT}px`);
    frame.onscroll = () => this.#draw();
    new ResizeObserver(() => this.#draw()).observe(frame);
  }

  /** @param {number} length */
  reset(length) {
    this.#length = length;
    this.#current = -1;
    this.#drawn.clear();
    this.#body.replaceChildren();
    this.#body.style.height = `${length * ROW_HEIGHT}px`;
    this.#frame.scrollTo(0, 0);
  }

  /**
   * Marks a row, scrolls the list to it and returns it.
   * @param {number} index negative for none
   */
  setCurrent(index, { scrolls = true } = {}) {
    this.#current = index;
    if (index >= 0 && scrolls) {
      const top = index * ROW_HEIGHT;
      const lowest = top + 2 * ROW_HEIGHT - this.#frame.clientHeight;
      this.#frame.scrollTop = Math.min(Math.max(this.#frame.scrollTop, lowest), top);
    }
    this.#draw();
    return this.#drawn.get(index);
  }

  /**
   * How many rows a key moves by, if it is one that moves.
   * @param {string} key
   */
  strideOf(key) {
    const page = Math.max(Math.floor(this.#frame.clientHeight / ROW_HEIGHT) - 2, 1);
    return new Map([
      ["ArrowUp", -1],
      ["ArrowDown", 1],
      ["PageUp", -page],
      ["PageDown", page],
      ["Home", -Infinity],
      ["End", Infinity],
    ]).get(key);
  }

  /** Rows that stay are not made again, which would lose a click or a selection. */
  #draw() {
    const { scrollTop, clientHeight } = this.#frame;
    const first = Math.max(Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
    const last = Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS;
    const end = Math.min(last, this.#length);
    for (const [index, row] of this.#drawn) {
      if (index >= first && index < end) continue;
      row.remove();
      this.#drawn.delete(index);
    }
    for (let index = end - 1; index >= first; --index) {
      const row = this.#drawn.get(index) ?? this.#add(index);
      row.ariaSelected = row.ariaCurrent = `${index === this.#current}`;
    }
    this.#frame.setAttribute("aria-activedescendant", this.#drawn.get(this.#current)?.id ?? "");
  }

  /** @param {number} index */
  #add(index) {
    const row = this.#makeRow(index);
    row.id = `${this.#body.id}-${index}`;
    row.role = "option";
    row.ariaPosInSet = `${index + 1}`;
    row.ariaSetSize = `${this.#length}`;
    row.style.top = `${index * ROW_HEIGHT}px`;
    this.#body.insertBefore(row, this.#drawn.get(index + 1) ?? null);
    this.#drawn.set(index, row);
    return row;
  }
}

/**
 * The nearest index that a list of this length has.
 * @param {number} index
 * @param {number} length
 */
export const within = (index, length) => Math.max(Math.min(index, length - 1), 0);
