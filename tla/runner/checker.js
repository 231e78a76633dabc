// What the runner asks of a model checker. tla_checker.js and tlc.js each provide it.

/** @import {Config} from "./config.js" */
/** @import {Graph} from "./graph.js" */
/** @import {State} from "./values.js" */

/**
 * @typedef {object} Job
 * @property {string} module The path of a .tla file.
 * @property {Config} config
 * @property {string} folder For the files of this run.
 * @property {boolean} wantsGraph
 */

/**
 * @typedef {object} Violation
 * @property {string} property
 * @property {State[]} behaviour
 * @property {number} [loopsTo] For a temporal property: the index of the state after the last.
 */

/** @typedef {{states: number, violation?: Violation, graph?: Graph}} Result */

/**
 * Throws on a warning, a limit or an error, none of which is a verdict.
 * @typedef {(job: Job) => Result} Checker
 */

export {};
