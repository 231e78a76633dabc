// Holds what the C++ checker exports against the specs.

import { spawnSync } from "node:child_process";
import { stringify } from "smol-toml";

import { InputError } from "./files.js";
import { outcomeName, stepName } from "./graph.js";
import { ctlName } from "./values.js";

/** @import {Ctl} from "./values.js" */

/**
 * One line of `ctlpool check --json`, as far as the tie reads it.
 * @typedef {object} Export
 * @property {string} scenario
 * @property {string} variant
 * @property {string} engine
 * @property {{total: number}} shard
 * @property {string} verdict
 * @property {Record<string, string>[]} outcomes
 * @property {[Ctl, Ctl][]} ctl_transitions
 */

/**
 * @typedef {object} PoolConstants
 * @property {number} Core
 * @property {number} Max
 * @property {number} Capacity
 * @property {boolean} KeepAlive
 * @property {boolean} CoreTimeOut
 * @property {string[]} A
 * @property {string[]} B
 * @property {string[]} Throwing
 * @property {string[]} Waiting
 */

/** Above this a count is taken for a corrupt ctl: no scenario has so many threads. */
const largestCount = 64;

/**
 * The scenario file that a configuration of Pool.tla describes.
 * @param {Record<string, unknown>} constants
 */
export function scenarioOf(constants) {
  const model = /** @type {PoolConstants} */ (constants);
  const shutdowns = Object.entries({ Shutdown: "shutdown", ShutdownNow: "shutdown_now" });
  /** @param {string[]} calls */
  const steps = (calls) => [
    ...calls
      .filter((call) => !call.startsWith("Shutdown"))
      .sort()
      .map((task) => `execute ${task}`),
    ...shutdowns.filter(([call]) => calls.includes(call)).map(([, step]) => step),
  ];
  const clients = Object.entries({ A: steps(model.A), B: steps(model.B) });
  /** @param {string} task */
  const body = (task) => [
    ...(model.Waiting.includes(task) ? ["wait_interrupt"] : []),
    ...(model.Throwing.includes(task) ? ["throw"] : []),
  ];
  return stringify({
    pool: {
      core: model.Core,
      max: model.Max,
      queue: "array",
      capacity: model.Capacity,
      keep_alive: model.KeepAlive,
      core_timeout: model.CoreTimeOut,
    },
    clients: Object.fromEntries(clients.filter(([, calls]) => calls.length > 0)),
    tasks: Object.fromEntries(
      [...model.Waiting, ...model.Throwing].map((task) => [task, body(task)]),
    ),
  });
}

/**
 * @param {string} text One JSON object a line.
 * @param {string} origin
 * @returns {Export[]}
 */
export function parseExports(text, origin) {
  const exports = text.split("\n").flatMap((line, index) => {
    if (!line.trim()) return [];
    try {
      const found = /** @type {Export} */ (JSON.parse(line));
      if (Array.isArray(found.outcomes) && found.ctl_transitions.every(isTransition))
        return [found];
    } catch {
      // Reported below.
    }
    throw new InputError(`${origin}:${index + 1}: not a whole result with its ctl_transitions`);
  });
  if (exports.length === 0) throw new InputError(`${origin}: the export is empty`);
  const total = exports[0].shard?.total;
  if (exports.length !== total) {
    throw new InputError(`${origin}: the export has ${exports.length} of its ${total} results`);
  }
  return exports;
}

/** @param {Ctl[]} pair */
const isTransition = (pair) =>
  pair.length === 2 &&
  pair.every((ctl) => typeof ctl.state === "string" && Number.isInteger(ctl.count));

/**
 * Runs the C++ checker. Its verdicts are the caller's to judge.
 * @param {string} program
 * @param {string[]} options
 */
export function exportsFrom(program, options) {
  const run = spawnSync(program, ["check", "--json", ...options], {
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  if (run.error || ![0, 1, 3].includes(run.status ?? -1)) {
    throw new InputError(`${program} failed: ${run.error?.message ?? run.signal ?? run.stderr}`);
  }
  return parseExports(run.stdout, program);
}

/**
 * An export shows every transition only if the default engine searched the reference to the end.
 * @param {Export} found
 */
export function searchFaults({ scenario, variant, engine, verdict, ctl_transitions }) {
  if (ctl_transitions.length === 0 && verdict === "verified") {
    return [`${scenario}: no transition is exported, though every pool is closed`];
  }
  if (variant === "reference" && engine === "cached" && verdict !== "incomplete") return [];
  return [`${scenario}: ${verdict} on ${variant} under ${engine}; a plain make verify is needed`];
}

/** @param {Export} found */
const stepsOf = (found) =>
  found.ctl_transitions.map(([from, to]) => stepName(ctlName(from), ctlName(to)));

/**
 * Each transition of the C++ that is not a step of Ctl.tla.
 * @param {Export[]} exports
 * @param {(max: number) => Set<string>} legalSteps
 */
export function illegalTransitions(exports, legalSteps) {
  const counts = exports.flatMap((found) => found.ctl_transitions.flat().map((ctl) => ctl.count));
  const legal = legalSteps(
    Math.max(1, ...new Set(counts.filter((count) => count <= largestCount))),
  );
  return exports.flatMap((found) =>
    stepsOf(found)
      .filter((step) => !legal.has(step))
      .map((step) => `${found.scenario}: ${step} is not a step of Ctl.tla`),
  );
}

/**
 * Each step of Ctl.tla must be either taken or listed as unreachable.
 * @param {Export[]} exports
 * @param {Set<string>} steps
 * @param {Record<string, string>} unreachable
 */
export function untakenSteps(exports, steps, unreachable) {
  const taken = new Set(exports.flatMap(stepsOf));
  return [
    ...[...steps]
      .filter((step) => !taken.has(step) && !(step in unreachable))
      .map((step) => `no scenario takes ${step}`),
    ...Object.keys(unreachable)
      .filter((step) => taken.has(step) || !steps.has(step))
      .map((step) => `${step} is listed as unreachable, but is taken or is no step of Ctl.tla`),
  ];
}

/**
 * @param {Set<string>} specified
 * @param {Export} found
 */
export function outcomeFaults(specified, found) {
  if (found.verdict !== "verified") return [`the C++ checker's verdict is ${found.verdict}`];
  const observed = new Set(found.outcomes.map(outcomeName));
  return [
    ...[...specified]
      .filter((one) => !observed.has(one))
      .map((one) => `only Pool.tla gives ${one}`),
    ...[...observed].filter((one) => !specified.has(one)).map((one) => `only the C++ gives ${one}`),
  ];
}
