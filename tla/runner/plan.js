// Reads checks.toml: the configurations, the seeded bugs, and what each must give.

import { dirname, join } from "node:path";
import { parse, TomlError } from "smol-toml";

import { parseConfig } from "./config.js";
import { InputError, readText } from "./files.js";

/** @import {Config} from "./config.js" */

/**
 * @typedef {object} Check
 * @property {string} name
 * @property {string} module The path of a .tla file.
 * @property {Config} config
 * @property {boolean} large For TLC only.
 * @property {string} [violates]
 * @property {boolean} [livelock] The counterexample must be a cycle of real steps.
 * @property {number} [states] Recorded when the search runs to its end.
 * @property {number} [steps] Recorded when it stops at a shortest counterexample.
 */

/**
 * @typedef {object} Plan
 * @property {Check} ctl
 * @property {Check[]} checks Of Pool.
 * @property {Record<string, string>} unreachable Steps of Ctl that no scenario can take, and why.
 */

/** @typedef {Record<string, unknown>} Table */

export const refinement = "RefinesCtl";

/** @param {unknown} value */
const typeOf = (value) => (Array.isArray(value) ? "list" : typeof value);

/**
 * Checks that each key of `table` is in `example`, with a value of the same type.
 * @template {Table} T
 * @param {unknown} table
 * @param {T} example
 * @param {string} place
 * @returns {Partial<T>}
 */
function shaped(table, example, place) {
  if (typeOf(table) !== "object") throw new InputError(`${place}: expected a table`);
  for (const [key, value] of Object.entries(/** @type {Table} */ (table))) {
    if (!Object.hasOwn(example, key)) {
      throw new InputError(`${place}: unknown key ${key}; use ${Object.keys(example).join(", ")}`);
    }
    if (typeOf(value) !== typeOf(example[key])) {
      throw new InputError(`${place}: ${key} must be of type ${typeOf(example[key])}`);
    }
  }
  return /** @type {Partial<T>} */ (table);
}

/**
 * @param {string} folder
 * @param {string} name
 * @returns {Check}
 */
function defaultCheck(folder, name) {
  const file = join(folder, `${name}.cfg`);
  const config = parseConfig(readText(file), file);
  return { name, module: join(folder, `${name}.tla`), config, large: false };
}

/**
 * @param {Check} base
 * @param {Table} constants
 * @returns {Check}
 */
export const withConstants = (base, constants) => ({
  ...base,
  config: { ...base.config, constants: { ...base.config.constants, ...constants } },
});

/**
 * @param {Check} pool
 * @param {string} name
 * @param {unknown} table
 * @param {string} place
 * @returns {Check}
 */
function modelCheck(pool, name, table, place) {
  const example = { ...pool.config.constants, states: 0, large: false };
  const { states, large = false, ...constants } = shaped(table, example, place);
  const check = { ...withConstants(pool, constants), name, states, large };
  if (!large) return check;
  // Too large a graph to export, so TLC checks the refinement itself.
  const config = { ...check.config, properties: [...check.config.properties, refinement] };
  return { ...check, config, module: join(dirname(pool.module), "Refinement.tla") };
}

/**
 * @param {Check[]} models
 * @param {unknown} table
 * @param {string} place
 * @returns {Check}
 */
function bugCheck(models, table, place) {
  const example = { name: "", model: "", violates: "", livelock: false, states: 0, steps: 0 };
  const { name, model, violates = "", livelock, states, steps } = shaped(table, example, place);
  const base = models.find((check) => check.name === model);
  if (!name || !base) throw new InputError(`${place}: a bug needs a name and an existing model`);
  const { constants, invariants, properties } = withConstants(base, { Bug: name }).config;
  if (![...invariants, ...properties, refinement].includes(violates)) {
    throw new InputError(`${place}: "${violates}" is not a property in Pool.cfg`);
  }
  // Only the named property, lest another fail first. A pure livelock must break no invariant.
  const config = {
    constants,
    invariants: invariants.filter((other) => livelock || other === violates),
    properties: properties.filter((other) => other === violates),
  };
  return { ...base, name: `${name}.${violates}`, config, violates, livelock, states, steps };
}

/** @param {string} file */
function readToml(file) {
  try {
    return parse(readText(file));
  } catch (error) {
    throw error instanceof TomlError
      ? new InputError(`${file}:${error.line}: ${error.message}`)
      : error;
  }
}

/**
 * @param {string} folder Holds the specs and checks.toml.
 * @returns {Plan}
 */
export function readPlan(folder) {
  const file = join(folder, "checks.toml");
  const example = { ctl: {}, models: {}, bugs: [{}], unreachable: {} };
  const {
    ctl = {},
    models = {},
    bugs = [],
    unreachable = {},
  } = shaped(readToml(file), example, file);
  const pool = defaultCheck(folder, "Pool");
  const modelChecks = Object.entries(models).map(([name, table]) =>
    modelCheck(pool, name, table, `${file}: models.${name}`),
  );
  const bugChecks = bugs.map((table, i) => bugCheck(modelChecks, table, `${file}: bug ${i + 1}`));
  for (const [step, reason] of Object.entries(unreachable)) {
    if (typeof reason !== "string" || !reason.trim()) {
      throw new InputError(`${file}: unreachable: "${step}" needs a reason`);
    }
  }
  return {
    ctl: { ...defaultCheck(folder, "Ctl"), ...shaped(ctl, { states: 0 }, `${file}: ctl`) },
    checks: [...modelChecks, ...bugChecks],
    unreachable,
  };
}
