// tla-checker 0.9.0 gives wrong answers, some of them silent passes, on valid TLA+ outside a
// subset. This file refuses what is outside it. docs/tla.md lists the rules.

/** @import {Config} from "./config.js" */
/** @typedef {{text: string, line: number, column: number}} Token */
/** @typedef {(token: Token, cause: string) => void} Refuse */

const forbidden = new Map([
  ["~>", "write <>[](P) or []<>(P)"],
  ["-+->", "write <>[](P) or []<>(P)"],
  ["SF_", "write WF_"],
  ["<=>", "write (P) = (Q)"],
  ["\\equiv", "write (P) = (Q)"],
  ["Nat", "write an explicit range"],
  ["Int", "write an explicit range"],
  ["%", "keep the parts in separate variables"],
  ["\\div", "keep the parts in separate variables"],
  ["INSTANCE", "keep the module self-contained"],
  ["<-", "keep the module self-contained"],
  ["ENABLED", "write the guard out"],
]);
const standardModules = ["Naturals", "Integers", "Sequences", "FiniteSets"];
const tokenPattern =
  /\\\*.*|"(?:[^"\\\n]|\\.)*"|[WS]F_|\\[a-zA-Z]+|\w+|-{4,}|={4,}|\(\*|\*\)|-\+->|<=>|\|->|\[\]|<>|<<|>>|~>|=>|==|->|<-|<=|\/\\|\\\/|\S/g;

/**
 * The tokens outside comments.
 * @param {string} source
 */
function tokenize(source) {
  /** @type {Token[]} */
  const tokens = [];
  let commentDepth = 0;
  for (const [row, line] of source.split("\n").entries()) {
    for (const { 0: text, index: column } of line.matchAll(tokenPattern)) {
      if (text === "(*") commentDepth++;
      else if (text === "*)") commentDepth--;
      else if (commentDepth === 0 && !text.startsWith("\\*")) {
        tokens.push({ text, line: row + 1, column });
      }
    }
  }
  return tokens;
}

/**
 * Declarations and definitions: each begins at the left margin.
 * @param {Token[]} tokens
 */
function splitUnits(tokens) {
  const starts = tokens.flatMap((token, i) => (i === 0 || token.column === 0 ? [i] : []));
  return starts.map((start, i) => tokens.slice(start, starts[i + 1]));
}

/** @param {Token[]} tokens */
const namesIn = (tokens) => tokens.slice(1).filter((token) => token.text !== ",");

/**
 * Whether the name or parenthesis at `start` is a whole operand, reading in `direction`.
 * @param {Token[]} unit
 * @param {number} start
 * @param {1 | -1} direction
 */
function isWholeOperand(unit, start, direction) {
  let end = start;
  for (let depth = 0; unit[end];) {
    depth += direction * (Number(unit[end].text === "(") - Number(unit[end].text === ")"));
    end += direction;
    if (depth <= 0) break;
  }
  return (direction === 1 ? [")", undefined] : ["(", "=="]).includes(unit[end]?.text);
}

/**
 * Which of the two permitted temporal forms a definition has, if it is temporal at all.
 * @param {Token[]} unit
 * @returns {"spec" | "property" | "other" | undefined}
 */
function temporalForm(unit) {
  const texts = unit.map((token) => token.text);
  /** @param {string} text */
  const count = (text) => texts.filter((other) => other === text).length;
  // Each arm of a CASE has one arrow, and all but the first have a [] before them.
  const boxes = count("[]") - (count("CASE") > 0 ? count("->") - count("CASE") : 0);
  const operators = boxes + count("<>") + count("WF_");
  if (operators <= 0) return undefined;
  const formula = texts.join(" ");
  if (/^Spec == \w+ \/\\ \[\] \[ \w+ \] _vars( \/\\ WF_ vars \( \w+ \))*$/.test(formula)) {
    return "spec";
  }
  const isProperty = /^\w+ == (<> \[\]|\[\] <>) \(/.test(formula) && operators === 2;
  return isProperty && isWholeOperand(unit, 4, 1) ? "property" : "other";
}

/**
 * @param {Token[]} unit
 * @param {Set<string>} variables
 * @param {Refuse} refuse
 */
function checkExpressions(unit, variables, refuse) {
  for (const [i, token] of unit.entries()) {
    const advice = forbidden.get(token.text);
    if (advice) refuse(token, `${token.text}: ${advice}`);
    if (token.text === "'" && !variables.has(unit[i - 1]?.text)) {
      refuse(token, "a prime on something other than a variable");
    }
    if (
      token.text === "=>" &&
      !(isWholeOperand(unit, i - 1, -1) && isWholeOperand(unit, i + 1, 1))
    ) {
      refuse(token, "=> without parentheses: write ((P) => (Q))");
    }
  }
}

/**
 * One message for each construct that tla-checker cannot be trusted with.
 * @param {string} source
 * @param {Config} config
 * @param {string} file
 */
export function subsetFaults(source, config, file) {
  /** @type {string[]} */
  const faults = [];
  /** @type {Refuse} */
  const refuse = (token, cause) => {
    faults.push(`${file}:${token.line}: outside the safe subset: ${cause}`);
  };
  const units = splitUnits(tokenize(source));
  const [declared = [], ...again] = units.filter(([first]) => /^VARIABLES?$/.test(first.text));
  for (const [keyword] of again) refuse(keyword, "a second VARIABLES declaration");
  const variables = new Set(namesIn(declared).map((token) => token.text));

  for (const unit of units) {
    const [name] = unit;
    checkExpressions(unit, variables, refuse);
    for (const module of name.text === "EXTENDS" ? namesIn(unit) : []) {
      if (!standardModules.includes(module.text)) refuse(module, `EXTENDS ${module.text}`);
    }
    const form = temporalForm(unit);
    if (form === "other" || (name.text === "Spec" && form !== "spec")) {
      refuse(
        name,
        `${name.text} is not <>[](P), []<>(P) or Spec == I /\\ [][N]_vars /\\ WF_vars(A)`,
      );
    } else if (config.properties.includes(name.text) && form !== "property") {
      refuse(name, `${name.text} is listed as a PROPERTY; make it an INVARIANT`);
    } else if (config.invariants.includes(name.text) && form) {
      refuse(name, `${name.text} is temporal but listed as an INVARIANT`);
    }
  }
  return faults;
}
