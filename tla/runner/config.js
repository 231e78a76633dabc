// TLC's configuration files, in the part of their syntax that tla-checker honours.

import { InputError } from "./files.js";
import { formatConstant, parseValue } from "./values.js";

/**
 * @typedef {object} Config
 * @property {Record<string, unknown>} constants
 * @property {string[]} invariants
 * @property {string[]} properties Temporal ones.
 */

// The specs say for themselves which states may have no successor: see NoDeadlock.
const preamble = ["SPECIFICATION Spec", "CHECK_DEADLOCK FALSE"];

/**
 * @param {string} text
 * @param {string} file
 * @returns {Config}
 */
export function parseConfig(text, file) {
  /** @type {Config} */
  const config = { constants: {}, invariants: [], properties: [] };
  let section = "";
  for (const [index, raw] of text.split("\n").entries()) {
    const line = raw
      .replace(/\\\*.*/, "")
      .replace(/\s+/g, " ")
      .trim();
    const refusal = () =>
      new InputError(
        `${file}:${index + 1}: "${line}" is outside the safe subset; write CONSTANTS, ` +
          "INVARIANTS and PROPERTIES, each on its own line, with one entry a line below it",
      );
    if (line === "" || preamble.includes(line)) continue;
    const constant = /^(\w+) ?= ?(.+)$/.exec(line);
    const isName = /^\w+$/.test(line) && /[a-z]/.test(line); // keywords are all capitals
    if (/^(CONSTANTS?|INVARIANTS?|PROPERTY|PROPERTIES)$/.test(line)) section = line;
    else if (section.startsWith("INVARIANT") && isName) config.invariants.push(line);
    else if (section.startsWith("PROPERT") && isName) config.properties.push(line);
    else if (section.startsWith("CONSTANT") && constant) {
      try {
        config.constants[constant[1]] = parseValue(constant[2]);
      } catch {
        throw refusal();
      }
    } else throw refusal();
  }
  return config;
}

/** @param {Config} config */
export function formatConfig({ constants, invariants, properties }) {
  const sections = {
    CONSTANTS: Object.entries(constants).map(([name, is]) => `${name} = ${formatConstant(is)}`),
    INVARIANTS: invariants,
    PROPERTIES: properties,
  };
  const lines = Object.entries(sections)
    .filter(([, entries]) => entries.length > 0)
    .flatMap(([keyword, entries]) => [keyword, ...entries.map((entry) => `  ${entry}`)]);
  return [...preamble, ...lines, ""].join("\n");
}
