// Draws the changes of ctl.

import { byId, make } from "./dom.js";
import { spellCtl } from "./results.js";

/** @import {Ctl} from "./results.js" */

const RUN_STATES = ["RUNNING", "SHUTDOWN", "STOP", "TIDYING", "TERMINATED"];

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
export function showGraph(edges, taken, now, current) {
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
    ? "bold on this trace, thin on other schedules"
    : "all that the search took";
  byId("graph").replaceChildren(make("h3", "", `Edges of ctl: ${legend}`), svg);
}
