// State graphs, and the questions that are put to them.

import { ctlOf, fatesOf, parseState, threadsOf } from "./values.js";

/** @import {State} from "./values.js" */
/** @typedef {{from: string, to: string, action: string}} Edge */
/** @typedef {{states: Map<string, State>, edges: Edge[]}} Graph The first state is the initial one. */

/**
 * Reads the DOT that either checker writes: one state or edge a line.
 * @param {string} dot
 * @returns {Graph}
 */
export function parseDot(dot) {
  /** @type {Graph} */
  const graph = { states: new Map(), edges: [] };
  const line = /^ *(s?-?\d+)(?: -> (s?-?\d+))?(?: \[label=("(?:[^"\\]|\\.)*"))?/gm;
  for (const [, from, to, quoted = '""'] of dot.matchAll(line)) {
    const label = JSON.parse(quoted);
    if (to) graph.edges.push({ from, to, action: label });
    else graph.states.set(from, parseState(label));
  }
  return graph;
}

/**
 * @param {string} from
 * @param {string} to
 */
export const stepName = (from, to) => `${from} -> ${to}`;

/**
 * Each edge that changes ctl, with that change by name.
 * @param {Graph} graph
 */
export function ctlSteps(graph) {
  const ctls = new Map([...graph.states].map(([id, state]) => [id, ctlOf(state)]));
  return graph.edges.flatMap((edge) => {
    const [before, after] = [ctls.get(edge.from), ctls.get(edge.to)];
    if (!before || !after) throw new Error(`the state graph lacks ${edge.from} or ${edge.to}`);
    return before === after ? [] : [{ ...edge, before, after, name: stepName(before, after) }];
  });
}

/**
 * A shortest behaviour that ends with a change of ctl outside `legal`, if there is one.
 * @param {Graph} graph
 * @param {Set<string>} legal
 * @returns {State[] | undefined}
 */
export function illegalBehaviour(graph, legal) {
  const illegal = ctlSteps(graph).filter((step) => !legal.has(step.name));
  if (illegal.length === 0) return undefined;
  const lastSteps = new Map(illegal.map((step) => [step.from, step.to]));
  /** @type {Map<string, string[]>} */
  const successors = new Map([...graph.states.keys()].map((id) => [id, []]));
  for (const { from, to } of graph.edges) successors.get(from)?.push(to);

  const [initial] = graph.states.keys();
  const paths = new Map([[initial, [initial]]]); // grows as it is walked: breadth first
  for (const [id, path] of paths) {
    const last = lastSteps.get(id);
    if (last) return [...path, last].map((on) => graph.states.get(on) ?? {});
    for (const next of successors.get(id) ?? []) {
      if (!paths.has(next)) paths.set(next, [...path, next]);
    }
  }
  throw new Error("the state graph is not connected");
}

/**
 * "a=ran b=rejected"
 * @param {Record<string, string>} fates
 */
export const outcomeName = (fates) =>
  Object.entries(fates)
    .map(([task, fate]) => `${task}=${fate}`)
    .sort()
    .join(" ");

/**
 * The ways in which Pool can end. A fate is final, so any state with all of them will do.
 * @param {Graph} graph
 */
export function outcomesOf(graph) {
  const settled = [...graph.states.values()].filter((state) => !state.fate.includes('"none"'));
  return new Set(settled.map((state) => outcomeName(fatesOf(state))));
}

/**
 * The actions of Pool that some thread comes to.
 * @param {Graph} graph
 */
export function actionsOf(graph) {
  const distinct = new Map([...graph.states.values()].map((state) => [state.thread, state]));
  const threads = [...distinct.values()].flatMap((state) => Object.values(threadsOf(state)));
  return new Set(threads.flatMap((thread) => thread.pc.slice(0, 1)));
}
