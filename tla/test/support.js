import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { readText, writeText } from "../runner/files.js";
import { readPlan } from "../runner/plan.js";
import { Specs } from "../runner/specs.js";
import { tlaChecker } from "../runner/tla_checker.js";

export const folder = fileURLToPath(new URL("..", import.meta.url));
export const scratch = mkdtempSync(join(tmpdir(), "ctlpool-tla-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

/**
 * The project's specs, with one file edited.
 * @param {string} [file]
 * @param {(text: string) => string} [edit]
 */
export function specsWith(file, edit = (text) => text) {
  const copy = mkdtempSync(join(scratch, "specs-"));
  for (const name of ["Ctl.tla", "Ctl.cfg", "Pool.tla", "Pool.cfg", "checks.toml"]) {
    const text = readText(join(folder, name));
    const edited = name === file ? edit(text) : text;
    if (name === file && edited === text) throw new Error(`the edit leaves ${file} as it is`);
    writeText(join(copy, name), edited);
  }
  return new Specs(readPlan(copy), tlaChecker(), copy);
}

/**
 * @param {Specs} specs
 * @param {string} name
 */
export function checkNamed(specs, name) {
  const check = specs.plan.checks.find((other) => other.name === name);
  if (!check) throw new Error(`checks.toml has no ${name}`);
  return check;
}
