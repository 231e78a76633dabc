// TLA+ values, as both checkers print them. Sets and sequences become arrays, records objects.

/** @typedef {Record<string, string>} State Each variable's value, still as text. */

/** @type {Record<string, string>} */
const jsonTokens = {
  "<<": "[",
  ">>": "]",
  "{": "[",
  "}": "]",
  "[": "{",
  "]": "}",
  TRUE: "true",
  FALSE: "false",
};

/**
 * @param {string} text
 * @returns {unknown}
 */
export function parseValue(text) {
  const json = text.replace(/"[^"]*"|(\w+) \|->|<<|>>|[{}[\]]|TRUE|FALSE/g, (token, field) =>
    field ? `"${field}":` : (jsonTokens[token] ?? token),
  );
  return JSON.parse(json);
}

/**
 * A constant as a configuration file spells it. An array is a set.
 * @param {unknown} value
 * @returns {string}
 */
export function formatConstant(value) {
  if (Array.isArray(value)) return `{${value.map(formatConstant).join(", ")}}`;
  return typeof value === "boolean" ? String(value).toUpperCase() : JSON.stringify(value);
}

/**
 * Splits `name = value` lines. A value may go on over more lines.
 * @param {string} text
 * @returns {State}
 */
export function parseState(text) {
  const parts = text.split(/^(?:\/\\)? *(\w+) ?= ?/m);
  /** @type {State} */
  const state = {};
  for (let i = 1; i < parts.length; i += 2) state[parts[i]] = parts[i + 1].trim();
  return state;
}

/** @typedef {{state: string, count: number}} Ctl */
/** @typedef {{pc: string[], tasks: string[]}} Thread */

/** @param {Ctl} ctl */
export const ctlName = (ctl) => `${ctl.state}/${ctl.count}`;

/**
 * "RUNNING/1", for a state of either module.
 * @param {State} state
 */
export function ctlOf(state) {
  const record = state.ctl ?? `[state |-> ${state.state}, count |-> ${state.count}]`;
  return ctlName(/** @type {Ctl} */ (parseValue(record)));
}

/** @param {State} state */
export const threadsOf = (state) =>
  /** @type {Record<string, Thread>} */ (parseValue(state.thread));

/** @param {State} state */
export const fatesOf = (state) => /** @type {Record<string, string>} */ (parseValue(state.fate));
