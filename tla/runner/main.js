// Checks the specs and ties them to the C++. `make tla` runs it; docs/tla.md describes it.

import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

import { diagramOf, diagramPattern } from "./diagram.js";
import { InputError, messageOf, readText, writeText } from "./files.js";
import { actionsOf, outcomesOf } from "./graph.js";
import { readPlan } from "./plan.js";
import { coverageFaults, faultsOf, Specs } from "./specs.js";
import * as tie from "./tie.js";
import { tlaChecker } from "./tla_checker.js";
import { tlc } from "./tlc.js";
import { formatViolation, propertyName } from "./trace.js";

/** @import {Result} from "./checker.js" */
/** @import {Check} from "./plan.js" */

const usage = `usage: node tla/runner/main.js [OPTION]... [MODEL | BUG]...
  With names, runs only those checks and prints their counterexamples.
  --tlc JAR          use TLC, and run the large models too
  --ctlpool PROGRAM  tie the specs to the C++ through this checker
  --export FILE      tie these results of "ctlpool check --json" as well
  --draw             rewrite the diagram in docs/tla.md, and check nothing else
  --output FOLDER    for configurations and counterexamples (default: build/tla)`;

const folder = relative(".", dirname(dirname(fileURLToPath(import.meta.url)))) || ".";
const page = join(folder, "../docs/tla.md");

/**
 * @param {string} name
 * @param {string} summary
 * @param {string[]} faults
 */
function report(name, summary, faults) {
  console.log(`${faults.length > 0 ? "FAIL" : "ok  "}  ${name.padEnd(40)}  ${summary}`.trimEnd());
  for (const fault of faults) console.log(fault.replace(/^(?=.)/gm, "      "));
  if (faults.length > 0) process.exitCode = 1;
}

/**
 * @param {Specs} specs
 * @param {Check} check
 * @returns {Result}
 */
function runAndReport(specs, check) {
  const result = specs.run(check);
  const summary = result.violation
    ? `violates ${propertyName(result.violation.property)}`
    : `${result.states} states`;
  report(check.name, summary, faultsOf(check, result));
  return result;
}

/**
 * @param {Specs} specs
 * @param {boolean} redraw
 */
function checkCtl(specs, redraw) {
  const { graph } = runAndReport(specs, specs.plan.ctl);
  if (!graph) return;
  const diagram = diagramOf(graph);
  if (redraw) writeText(page, readText(page).replace(diagramPattern, diagram));
  const isCurrent = readText(page).includes(diagram);
  report("diagram", page, isCurrent ? [] : ["it differs from Ctl.tla: run make tla-diagram"]);
}

/**
 * @param {Specs} specs
 * @param {Check[]} checks
 * @returns {Map<Check, Set<string>>} The outcomes of each model that held.
 */
function checkPool(specs, checks) {
  const outcomes = new Map();
  const actions = new Set();
  for (const check of checks) {
    const { graph, violation } = runAndReport(specs, check);
    if (!graph || violation) continue;
    outcomes.set(check, outcomesOf(graph));
    for (const action of actionsOf(graph)) actions.add(action);
  }
  report("coverage", "every action, bug and property", coverageFaults(checks, actions));
  return outcomes;
}

/**
 * @param {Specs} specs
 * @param {Check[]} checks
 * @param {string[]} names
 */
function checkNamed(specs, checks, names) {
  /** @param {Check} check */
  const shortName = (check) => check.name.split(".")[0];
  for (const name of names) {
    const chosen = checks.filter((check) => [check.name, shortName(check)].includes(name));
    if (chosen.length === 0) {
      throw new InputError(
        `no check ${name}; use ${[...new Set(checks.map(shortName))].join(", ")}`,
      );
    }
    for (const check of chosen) {
      const { violation } = runAndReport(specs, check);
      if (violation && violation.property === check.violates) {
        console.log(`\n${formatViolation(violation)}`);
      }
    }
  }
}

/**
 * @param {Specs} specs
 * @param {Map<Check, Set<string>>} outcomes
 * @param {string} program
 * @param {tie.Export[]} imported
 */
function checkTie(specs, outcomes, program, imported) {
  const exports = [...imported];
  for (const [{ name, config }, specified] of outcomes) {
    const file = writeText(join(specs.output, `${name}.toml`), tie.scenarioOf(config.constants));
    const [found] = tie.exportsFrom(program, [file]);
    report(`tie: ${name}`, `outcomes: ${specified.size}`, tie.outcomeFaults(specified, found));
    exports.push(found);
  }
  exports.push(...tie.exportsFrom(program, [join(folder, "scenarios")]));
  report("tie: transitions are legal", `${exports.length} scenarios`, [
    ...tie.illegalTransitions(exports, (max) => specs.legalSteps(max)),
    ...exports.flatMap(tie.searchFaults),
  ]);
  const { ctl, unreachable } = specs.plan;
  const steps = specs.legalSteps(Number(ctl.config.constants.Max));
  const summary = `${steps.size} steps, ${Object.keys(unreachable).length} of them unreachable`;
  report("tie: steps are taken", summary, tie.untakenSteps(exports, steps, unreachable));
}

function main() {
  const { values: options, positionals: names } = parseArgs({
    allowPositionals: true,
    options: {
      tlc: { type: "string" },
      ctlpool: { type: "string" },
      export: { type: "string", multiple: true },
      draw: { type: "boolean" },
      output: { type: "string" },
      help: { type: "boolean" },
    },
  });
  if (options.help) return console.log(usage);
  if (options.export && !options.ctlpool) throw new InputError("--export needs --ctlpool");
  const imported = (options.export ?? []).flatMap((file) => tie.parseExports(readText(file), file));
  const plan = readPlan(folder);
  const checker = options.tlc ? tlc(options.tlc) : tlaChecker();
  const specs = new Specs(plan, checker, options.output ?? join(folder, "../build/tla"));
  const checks = plan.checks.filter((check) => options.tlc || !check.large);

  if (names.length > 0) return checkNamed(specs, [plan.ctl, ...checks], names);
  checkCtl(specs, options.draw ?? false);
  if (options.draw) return;
  const outcomes = checkPool(specs, checks);
  if (options.ctlpool) checkTie(specs, outcomes, options.ctlpool, imported);
}

try {
  main();
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 2;
}
