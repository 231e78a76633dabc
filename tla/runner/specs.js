// Runs one check of a spec, and judges its result against what is recorded.

import { join } from "node:path";

import { formatConfig } from "./config.js";
import { readText, writeText } from "./files.js";
import { ctlSteps, illegalBehaviour } from "./graph.js";
import { refinement, withConstants } from "./plan.js";
import { formatViolation, propertyName } from "./trace.js";

/** @import {Checker, Result} from "./checker.js" */
/** @import {Check, Plan} from "./plan.js" */

export class Specs {
  /** @type {Map<number, Set<string>>} */
  #legalSteps = new Map();

  /**
   * @param {Plan} plan
   * @param {Checker} checker
   * @param {string} output The folder for configurations and counterexamples.
   */
  constructor(plan, checker, output) {
    this.plan = plan;
    this.checker = checker;
    this.output = output;
  }

  /**
   * The steps of Ctl.tla for a pool of at most `max` workers.
   * @param {number} max
   */
  legalSteps(max) {
    let steps = this.#legalSteps.get(max);
    if (!steps) {
      const name = `Ctl-${max}`;
      const { graph } = this.run({ ...withConstants(this.plan.ctl, { Max: max }), name });
      if (!graph) throw new Error(`Ctl.tla does not hold with Max = ${max}`);
      steps = new Set(ctlSteps(graph).map((step) => step.name));
      this.#legalSteps.set(max, steps);
    }
    return steps;
  }

  /**
   * @param {Check} check
   * @returns {Result}
   */
  run({ name, module, config, large, violates }) {
    writeText(join(this.output, `${name}.cfg`), formatConfig(config));
    const wantsGraph = !large && (violates ?? refinement) === refinement;
    const result = this.checker({ module, config, folder: this.output, wantsGraph });
    if (wantsGraph && !result.violation && result.graph?.states.size !== result.states) {
      throw new Error(`the exported graph does not hold all ${result.states} states`);
    }
    if (result.graph && module !== this.plan.ctl.module) {
      const legal = this.legalSteps(Number(config.constants.Max));
      const behaviour = illegalBehaviour(result.graph, legal);
      if (behaviour) result.violation = { property: refinement, behaviour };
    }
    if (result.violation) {
      writeText(join(this.output, `${name}.txt`), formatViolation(result.violation));
    }
    return result;
  }
}

/**
 * How a result differs from what its check pins.
 * @param {Check} check
 * @param {Result} result
 * @returns {string[]}
 */
export function faultsOf(check, { states, violation }) {
  if (violation?.property !== check.violates) {
    const expected = check.violates ? [`expected ${propertyName(check.violates)} to fail`] : [];
    return [...expected, violation ? formatViolation(violation) : "every property held"];
  }
  const steps = (violation?.behaviour.length ?? 0) - 1;
  if (violation && violation.loopsTo === undefined) {
    if (steps === check.steps) return [];
    return [`the counterexample has ${steps} steps, but steps = ${check.steps} is recorded`];
  }
  if (check.livelock && violation?.loopsTo === steps) return ["it hangs, where it should loop"];
  return states === check.states
    ? []
    : [`${states} states, but states = ${check.states} is recorded`];
}

/**
 * What the checks leave out. tla-checker accepts errors in an action that it never evaluates, and
 * a property that no bug breaks may be unable to fail.
 * @param {Check[]} checks Models first.
 * @param {Set<string>} actionsReached
 */
export function coverageFaults(checks, actionsReached) {
  if (checks.length === 0) return ["checks.toml has no model"];
  const [{ module, config }] = checks;
  const source = readText(module);
  /** @param {RegExp} pattern */
  const names = (pattern) => [...new Set([...source.matchAll(pattern)].map((match) => match[1]))];
  return [
    ...names(/action = "(\w+)" ->/g)
      .filter((action) => !actionsReached.has(action))
      .map((action) => `no model reaches the action ${action}`),
    ...names(/Bug [=#] "(\w+)"/g)
      .filter((bug) => !checks.some((check) => check.config.constants.Bug === bug))
      .map((bug) => `no check exposes the bug ${bug}`),
    ...[...config.invariants, ...config.properties, refinement]
      .filter((property) => !checks.some((check) => check.violates === property))
      .map((property) => `no bug breaks ${property}`),
  ];
}
