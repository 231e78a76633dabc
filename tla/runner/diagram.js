// Draws Ctl's state graph for the docs.

import { ctlSteps } from "./graph.js";

/** @import {Graph} from "./graph.js" */

export const diagramPattern = /^```mermaid\n[^]*?^```$/m;

/**
 * One node for each run state. An arrow lists its actions, each with the counts that enable it.
 * @param {Graph} graph
 */
export function diagramOf(graph) {
  /** @type {Record<string, Record<string, string[]>>} */
  const arrows = {};
  for (const { before, after, action } of ctlSteps(graph)) {
    const [[from, count], [to]] = [before.split("/"), after.split("/")];
    const actions = (arrows[`${from} --> ${to}`] ??= {});
    (actions[action] ??= []).push(count);
  }
  const lines = Object.entries(arrows).map(([arrow, actions]) => {
    const labels = Object.entries(actions).map(
      ([name, at]) => `${name} at ${at.sort().join(", ")}`,
    );
    return `  ${arrow}: ${labels.sort().join("<br>")}`;
  });
  return ["```mermaid", "stateDiagram-v2", ...lines.sort(), "```"].join("\n");
}
