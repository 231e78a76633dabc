// The default checker: the npm package tla-checker, which runs in this process as WebAssembly.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { isDeepStrictEqual } from "node:util";
import { check_spec_with_options, initSync } from "tla-checker";

import { formatConfig } from "./config.js";
import { InputError, readText } from "./files.js";
import { parseDot } from "./graph.js";
import { subsetFaults } from "./subset.js";
import { parseState } from "./values.js";

/** @import {Checker, Job, Result} from "./checker.js" */

/**
 * @typedef {object} Answer
 * @property {boolean} success
 * @property {string | null} error_type
 * @property {string | null} error_message
 * @property {number} states_explored
 * @property {string[] | null} [trace] A behaviour, and for a temporal property then its cycle.
 * @property {string | null} dot
 * @property {string[]} warnings
 */

const wasm = createRequire(import.meta.url).resolve("tla-checker/tla_checker_bg.wasm");

/** @param {string} text */
const parseBehaviour = (text) =>
  text
    .split(/^State \d+$/m)
    .slice(1)
    .map((state) => parseState(state.replace(/^\*/gm, " ")));

/**
 * @param {Answer} answer
 * @param {Job} job
 * @param {Checker} check
 * @returns {Result}
 */
function resultOf(answer, job, check) {
  if (answer.warnings.length > 0)
    throw new Error(`tla-checker warns: ${answer.warnings.join("; ")}`);
  const states = answer.states_explored;
  if (answer.success) return { states, graph: answer.dot ? parseDot(answer.dot) : undefined };

  const [behaviour, cycle] = (answer.trace ?? []).map(parseBehaviour);
  const { invariants, properties } = job.config;
  if (answer.error_type === "InvariantViolation") {
    const property = invariants[Number(/\d+/.exec(answer.error_message ?? "")?.[0])];
    return { states, violation: { property, behaviour } };
  }
  if (answer.error_type !== "LivenessViolation") {
    throw new Error(`tla-checker: ${answer.error_type}: ${answer.error_message}`);
  }
  if (properties.length > 1) {
    // The answer does not name the property, so ask about one at a time.
    for (const property of properties) {
      const result = check({ ...job, config: { ...job.config, properties: [property] } });
      if (result.violation) return result;
    }
    throw new Error("tla-checker reports a violation that no one property has");
  }
  if (isDeepStrictEqual(behaviour.at(-1), cycle[0])) behaviour.pop();
  if (cycle.length > 1 && isDeepStrictEqual(cycle.at(-1), cycle[0])) cycle.pop();
  const loopsTo = behaviour.length;
  return {
    states,
    violation: { property: properties[0], behaviour: [...behaviour, ...cycle], loopsTo },
  };
}

/**
 * @param {{max_states: number, max_depth: number}} limits
 * @returns {Checker}
 */
export function tlaChecker(limits = { max_states: 300_000, max_depth: 10_000 }) {
  initSync({ module: readFileSync(wasm) });
  return function check(job) {
    const source = readText(job.module);
    const faults = subsetFaults(source, job.config, job.module);
    if (faults.length > 0) throw new InputError(faults.join("\n"));
    const options = {
      ...limits,
      cfg_source: formatConfig(job.config),
      export_dot: job.wantsGraph,
      dot_mode: "full",
    };
    return resultOf(
      JSON.parse(check_spec_with_options(source, JSON.stringify(options))),
      job,
      check,
    );
  };
}
