// The results in the page's JSON elements, and the words for their parts.

/**
 * @typedef {{ state: string, count: number }} Ctl
 * @typedef {{ function: string, file: string, line: number }} Frame
 * @typedef {{ thread: string, operation: string, text: string, frames: Frame[], ctl?: Ctl,
 *   queue: string[], stale?: string }} Step
 * @typedef {{ step: number, text: string, place?: Frame, indented: boolean }} Row
 * @typedef {{ property: string, message: string, trace: Step[], folded: Row[], unfolded: Row[],
 *   participants: { thread: string, doing: string, frames: Frame[] }[],
 *   sources: Record<string, [number, string][]>, output?: string }} Violation
 * @typedef {{ cause: string, count: number, first: string, message: string, text: string }} Cause
 * @typedef {{ scenarios: number, set_aside: number, passed: number, violated: number,
 *   incomplete: number, causes: Cause[] }} Tally
 * @typedef {{ scenario: string, file: string, variant: string, engine: string, verdict: string,
 *   status: string, reason?: string, input?: string, states: number, seconds: number,
 *   notes: string[], outcomes: Record<string, string>[], ctl_transitions: [Ctl, Ctl][],
 *   violation?: Violation, fates?: Record<string, string[]>, sweep?: Tally }} Result
 */

export const STATUSES = ["failed", "incomplete", "passed"];

/** The worst first. */
export function readResults() {
  const results = [...document.querySelectorAll('script[type="application/json"]')].map(
    (element) => /** @type {Result} */ (JSON.parse(element.textContent)),
  );
  return STATUSES.flatMap((status) => results.filter((result) => result.status === status));
}

/**
 * A sweep gives a result for each cause, and one with the counts of each size.
 * @param {Result} result
 * @returns {Cause | undefined}
 */
export const causeOf = (result) => result.sweep?.causes[0];

/**
 * @param {string} wanted a status
 * @param {Result} result
 */
export function scenariosWith(wanted, { status, sweep }) {
  if (!sweep) return Number(status === wanted);
  if (wanted === "passed") return sweep.passed;
  return wanted === "failed" ? sweep.violated : sweep.incomplete;
}

const NUMBERS = new Intl.NumberFormat("en");

/** @param {number} number */
export const grouped = (number) => NUMBERS.format(number);
/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
/** @param {Result} result */
export const spellTime = (result) => `${result.seconds.toFixed(2)} s`;
/** @param {Ctl | undefined} ctl */
export const spellCtl = (ctl) => (ctl ? `${ctl.state}/${ctl.count}` : "");
/** @param {Frame | undefined} frame */
export const spellPlace = (frame) => (frame ? `${frame.file.split("/").pop()}:${frame.line}` : "");

/**
 * Names are left out whole, and counted, where the queue is longer than `width`.
 * @param {Step} step
 */
export function spellQueue({ ctl, queue }, width = Infinity) {
  if (!ctl) return "";
  let length = 1;
  const shown = queue.filter((task, at) => (length += task.length + 1) <= width || at === 0);
  const more = queue.length - shown.length;
  return `[${shown.join(" ")}${more > 0 ? ` +${more} more` : ""}]`;
}

/**
 * Why a result has its status. Empty for a plain pass.
 * @param {Result} result
 */
export function explain(result) {
  const { violation, reason = "", status, sweep } = result;
  const cause = causeOf(result);
  if (cause) {
    const first = cause.first && `; the first is ${cause.first}: ${cause.message}`;
    return counted(cause.count, "scenario") + first;
  }
  if (sweep) {
    const counts = STATUSES.map((one) => `${grouped(scenariosWith(one, result))} ${one}`);
    const aside = `${grouped(sweep.set_aside)} more set aside`;
    return `${counts.join(", ")} of ${counted(sweep.scenarios, "scenario")}; ${aside}`;
  }
  if (reason || !violation) return reason;
  const asExpected = status === "passed" ? ", as expected" : "";
  return `${violation.property}${asExpected}: ${violation.message}`;
}
