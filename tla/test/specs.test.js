import assert from "node:assert/strict";
import { test } from "node:test";

import { coverageFaults, faultsOf, Specs } from "../runner/specs.js";
import { tlaChecker } from "../runner/tla_checker.js";
import { parseTlcOutput } from "../runner/tlc.js";
import { formatViolation } from "../runner/trace.js";
import { checkNamed, scratch, specsWith } from "./support.js";

/** @import {Check} from "../runner/plan.js" */

/**
 * @param {Specs} specs
 * @param {string} name
 * @param {Partial<Check>} changes
 */
function faults(specs, name, changes = {}) {
  const check = { ...checkNamed(specs, name), ...changes };
  return faultsOf(check, specs.run(check)).join("\n");
}

const specs = specsWith();
const backlog = checkNamed(specs, "backlog");

test("a count that differs from the recorded one fails", () => {
  assert.equal(faults(specs, "backlog"), "");
  assert.match(faults(specs, "backlog", { states: 1 }), /but states = 1 is recorded/);
  assert.match(faults(specs, "NoRollback.WorkerCount", { steps: 1 }), /but steps = 1 is recorded/);
});

test("a bug that breaks nothing, or another property, fails", () => {
  assert.match(faults(specs, "backlog", { violates: "TaskFate" }), /every property held/);
  assert.match(
    faults(specs, "NoRollback.WorkerCount", { violates: "TaskFate" }),
    /expected task-fate to fail\nviolated: worker-count/,
  );
});

test("a hang does not pass for a livelock", () => {
  assert.match(faults(specs, "JdkHang.EveryTaskMeetsAFate", { livelock: true }), /it hangs/);
});

test("an unexpected temporal violation is named, and its loop shown", () => {
  const constants = { ...backlog.config.constants, Bug: "LeaveOnShutdown" };
  assert.match(
    faults(specs, "backlog", { config: { ...backlog.config, constants } }),
    /^violated: every-task-meets-a-fate[^]*steps \d+ to \d+ repeat forever/,
  );
});

test("a counterexample names threads and actions, and decodes the state", () => {
  const { violation } = specs.run(checkNamed(specs, "JdkHang.NoStrandedTask"));
  assert.ok(violation);
  assert.match(formatViolation(violation), /A +AddWorkerFailed +SHUTDOWN\/0 +\[b\]/);
});

test("Pool is held to Ctl.tla itself", () => {
  const stricter = specsWith("Ctl.tla", (text) => text.replace(" \\/ Shutdown \\/", " \\/"));
  assert.match(faults(stricter, "backlog"), /violated: refines-ctl/);
});

test("a limit is no verdict", () => {
  for (const limits of [
    { max_states: 10, max_depth: 1000 },
    { max_states: 1000, max_depth: 10 },
  ]) {
    const limited = new Specs(specs.plan, tlaChecker(limits), scratch);
    assert.throws(() => limited.run(backlog), /Max(States|Depth)Exceeded/);
  }
});

test("a spec outside the subset is not run", () => {
  const unsafe = specsWith("Pool.tla", (text) => text.replace("WF_vars", "SF_vars"));
  assert.throws(() => faults(unsafe, "backlog"), /Pool\.tla:\d+: outside the safe subset: SF_/);
});

test("a property that the spec lacks is an error", () => {
  const misspelt = specsWith("Pool.cfg", (text) => `${text}  NoSuchProperty\n`);
  assert.throws(() => faults(misspelt, "backlog"), /NoSuchProperty/);
});

test("an action, bug or property that no check covers is named", () => {
  const uncovered = coverageFaults([backlog], new Set(["Execute"]));
  assert.ok(uncovered.includes("no model reaches the action DrainQueue"));
  assert.ok(!uncovered.includes("no model reaches the action Execute"));
  assert.ok(uncovered.includes("no check exposes the bug JdkHang"));
  assert.ok(uncovered.includes("no bug breaks CoreKept"));
});

test("bad input in checks.toml names its place", () => {
  /** @type {[string, string, RegExp][]} */
  const edits = [
    ["Core = 0", "Cores = 0", /models\.no-core: unknown key Cores/],
    ["Core = 0", 'Core = "0"', /models\.no-core: Core must be of type number/],
    ["Core = 0", "Core = ", /checks\.toml:\d+: /],
    ['model = "stranded"', 'model = "x"', /bug 1: .* an existing model/],
    ['violates = "NoStrandedTask"', 'violates = "X"', /bug 1: "X" is not a property/],
    ["[unreachable]", '[unreachable]\n"STOP/1 -> STOP/0" = ""', /needs a reason/],
  ];
  for (const [from, to, message] of edits) {
    assert.throws(() => specsWith("checks.toml", (text) => text.replace(from, to)), message);
  }
});

test("a byte-order mark and CRLF change nothing", () => {
  for (const file of ["checks.toml", "Pool.cfg", "Pool.tla"]) {
    const saved = specsWith(file, (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`);
    assert.equal(faults(saved, "backlog"), "");
  }
});

test("TLC passes only with a verdict and without a warning", () => {
  /**
   * @param {number} code
   * @param {number} severity
   * @param {string} text
   */
  const message = (code, severity, text) =>
    `@!@!@STARTMSG ${code}:${severity} @!@!@\n${text}\n@!@!@ENDMSG ${code} @!@!@\n`;
  const counted = message(2199, 0, "9 states generated, 5 distinct states found");
  const passed = message(2193, 0, "No error has been found.") + counted;
  assert.deepEqual(parseTlcOutput(passed, backlog.config), { states: 5 });
  assert.throws(() => parseTlcOutput(counted, backlog.config), /no verdict/);
  assert.throws(() => parseTlcOutput(message(1, 3, "Beware") + passed, backlog.config), /Beware/);
});
