// Counterexamples in pool terms: one step a row, by thread and action.

import { isDeepStrictEqual } from "node:util";

import { ctlOf, fatesOf, parseValue, threadsOf } from "./values.js";

/** @import {Violation} from "./checker.js" */
/** @import {State} from "./values.js" */

/**
 * NoStrandedTask becomes no-stranded-task, as the C++ checker spells it.
 * @param {string} name
 */
export const propertyName = (name) => name.replace(/(?<=\w)[A-Z]/g, "-$&").toLowerCase();

/**
 * @param {State} state
 * @param {string} variable
 */
const listOf = (state, variable) => /** @type {string[]} */ (parseValue(state[variable]));

/**
 * Who moved, and by which action. A thread that was only started by the step did not move.
 * @param {State} before
 * @param {State} after
 */
function stepBetween(before, after) {
  const now = threadsOf(after);
  const [name, thread] = Object.entries(threadsOf(before)).find(
    ([name, thread]) => thread.pc.length > 0 && !isDeepStrictEqual(thread, now[name]),
  ) ?? ["", { pc: [""], tasks: [] }];
  const tookNothing = before.queue === after.queue && before.interrupted === after.interrupted;
  const action = thread.pc[0] === "Take" && tookNothing ? "TimeOut" : thread.pc[0];
  const isAboutTask = /^(Execute|ExecuteOffer|Reject|RunTask|RunTaskBody)$/.test(action);
  return [name, isAboutTask ? `${action} ${thread.tasks[0]}` : action];
}

/** @param {State} state */
function columnsOf(state) {
  const fates = Object.entries(fatesOf(state)).filter(([, fate]) => fate !== "none");
  return [
    ctlOf(state),
    `[${listOf(state, "queue").join(" ")}]`,
    listOf(state, "workers").join(" "),
    listOf(state, "mainLock")[0] ?? "",
    listOf(state, "interrupted").join(" "),
    fates.map(([task, fate]) => `${task} ${fate}`).join(", "),
  ];
}

/** @param {string[][]} rows */
function table(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  return rows.map((row) =>
    `  ${row.map((cell, i) => cell.padEnd(widths[i])).join("  ")}`.trimEnd(),
  );
}

/** @param {Violation} violation */
export function formatViolation({ property, behaviour, loopsTo }) {
  const title = `violated: ${propertyName(property)}`;
  if (!behaviour[0].thread) return `${title}\n\n  ${behaviour.map(ctlOf).join(" -> ")}\n`;

  const loops = loopsTo !== undefined && loopsTo < behaviour.length - 1;
  const states = loops ? [...behaviour, behaviour[loopsTo]] : behaviour;
  const rows = states
    .slice(1)
    .map((state, i) => [String(i + 1), ...stepBetween(states[i], state), ...columnsOf(state)]);
  const header = ["", "", "action", "ctl", "queue", "workers", "lock", "interrupted", "fates"];
  const unfinished = Object.entries(threadsOf(states[states.length - 1]))
    .filter(([, thread]) => thread.pc.length > 0)
    .map(([name, thread]) => `${name} is at ${thread.pc[0]}`);
  const ending = loops
    ? `steps ${loopsTo + 1} to ${rows.length} repeat forever`
    : unfinished.join(", ") || "every thread has finished";
  return [title, "", ...table([header, ...rows]), "", `  ${ending}`, ""].join("\n");
}
