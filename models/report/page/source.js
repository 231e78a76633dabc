// Shows the lines around a place, under the calls that lead to it.

import { byId, link, make } from "./dom.js";
import { spellPlace } from "./results.js";

/** @import {Frame, Violation} from "./results.js" */

const LINES_AROUND = 6;

/**
 * @param {Violation["sources"]} sources
 * @param {Frame[]} frames the calls that are under way
 * @param {Frame | undefined} place
 */
export function showSource(sources, frames, place) {
  const title = make("h3", "", "This row has no line in the code under test");
  const calls = make("p", "calls");
  for (const frame of frames) {
    if (calls.hasChildNodes()) calls.append(" › ");
    calls.append(link(frame.function, () => showLines(frame)));
  }
  const code = make("div", "code");
  byId("source").replaceChildren(title, calls, code);
  showLines(place);
  calls.scrollTop = calls.scrollHeight;

  /** @param {Frame | undefined} shown */
  function showLines(shown) {
    if (!shown) return;
    title.textContent = spellPlace(shown);
    title.title = shown.file;
    const lines = (Object.hasOwn(sources, shown.file) ? sources[shown.file] : [])
      .filter(([number]) => Math.abs(number - shown.line) <= LINES_AROUND)
      .map(([number, text]) => {
        const line = make("div", "", make("span", "faint", `${number}`.padStart(4)), `  ${text}`);
        line.ariaCurrent = `${number === shown.line}`;
        return line;
      });
    code.replaceChildren(...lines);
    const line = lines.find((one) => one.ariaCurrent === "true");
    if (line)
      code.scrollTop = line.offsetTop - Math.max(code.clientHeight - line.offsetHeight, 0) / 2;
  }
}
