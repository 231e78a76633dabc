import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";

import { writeText } from "../runner/files.js";
import { outcomesOf } from "../runner/graph.js";
import * as tie from "../runner/tie.js";
import { checkNamed, folder, scratch, specsWith } from "./support.js";

const program = process.env.CTLPOOL ?? join(folder, "../build/ctlpool");
const specs = specsWith();
const model = checkNamed(specs, "no-core-shutdown");
const scenario = writeText(join(scratch, "model.toml"), tie.scenarioOf(model.config.constants));
const [reference] = tie.exportsFrom(program, [scenario]);

/** @param {tie.Export[]} exports */
const illegalIn = (exports) => tie.illegalTransitions(exports, (max) => specs.legalSteps(max));

test("an executor patched to make an illegal transition fails", () => {
  assert.deepEqual(illegalIn([reference]), []);
  const patch = join(folder, "test/skip-tidying.patch");
  assert.match(
    illegalIn(tie.exportsFrom(program, ["--patch", patch, scenario])).join(),
    /SHUTDOWN\/0 -> TERMINATED\/0 is not a step of Ctl\.tla/,
  );
});

test("a count that has wrapped round is illegal", () => {
  const from = { state: "SHUTDOWN", count: 0 };
  const to = { state: "RUNNING", count: 2 ** 29 - 1 };
  assert.equal(illegalIn([{ ...reference, ctl_transitions: [[from, to]] }]).length, 1);
});

test("an empty export fails the run", () => {
  const empty = writeText(join(scratch, "empty.json"), "\n");
  const options = ["--ctlpool", program, "--export", empty];
  const run = spawnSync(process.execPath, [join(folder, "runner/main.js"), ...options]);
  assert.equal(run.status, 2);
  assert.match(String(run.stderr), /empty\.json: the export is empty/);
});

test("an export that is cut off fails", () => {
  const line = JSON.stringify({ ...reference, shard: { total: 2 } });
  assert.equal(tie.parseExports(`${line}\n${line}\n`, "x").length, 2);
  assert.throws(() => tie.parseExports(`${line}\n`, "x"), /x: the export has 1 of its 2 results/);
  assert.throws(() => tie.parseExports(`${line}\n${line.slice(0, -9)}`, "x"), /x:2: not a whole/);
});

test("only a whole search of the reference counts", () => {
  assert.deepEqual(tie.searchFaults(reference), []);
  const changes = [
    { verdict: "incomplete" },
    { variant: "jdk" },
    { engine: "native" },
    { ctl_transitions: [] },
  ];
  for (const change of changes) {
    assert.equal(tie.searchFaults({ ...reference, ...change }).length, 1);
  }
});

test("a step must be taken or listed as unreachable, and not both", () => {
  const [taken, untaken] = ["RUNNING/0 -> RUNNING/1", "STOP/1 -> STOP/0"];
  /** @param {Record<string, string>} listed */
  const faults = (listed) => tie.untakenSteps([reference], new Set([taken, untaken]), listed);
  assert.deepEqual(faults({}), [`no scenario takes ${untaken}`]);
  assert.deepEqual(faults({ [untaken]: "why" }), []);
  assert.match(faults({ [untaken]: "why", [taken]: "why" }).join(), /listed as unreachable/);
});

test("an outcome that only one side gives fails", () => {
  const { graph } = specs.run(model);
  assert.ok(graph);
  assert.deepEqual(tie.outcomeFaults(outcomesOf(graph), reference), []);
  const changed = { ...reference, outcomes: [{ a: "ran" }, { a: "threw" }] };
  assert.deepEqual(tie.outcomeFaults(outcomesOf(graph), changed), [
    "only Pool.tla gives a=rejected",
    "only the C++ gives a=threw",
  ]);
});
