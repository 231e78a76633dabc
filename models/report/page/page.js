// Joins the parts of the page: which result is shown, the address, and the keys.

import { Address, readPlace } from "./address.js";
import { byId, inputById, reveal } from "./dom.js";
import { ResultList } from "./result-list.js";
import { readResults } from "./results.js";
import { showSummary } from "./summary.js";
import { TraceView } from "./trace-view.js";

/** @import {Place} from "./address.js" */
/** @import {Result} from "./results.js" */

const results = readResults();
let picked = results[0];
/** A walk through the results by key is one entry of the history. */
let isWalking = false;

const address = new Address(visit);
const resultList = new ResultList(results, pick, noteChange);
const traceView = new TraceView(noteChange);

/** @param {string | null} name */
const resultsNamed = (name) => results.filter((result) => result.scenario === name);

/** @returns {Place} */
function currentPlace() {
  return {
    name: picked.scenario,
    nth: resultsNamed(picked.scenario).indexOf(picked),
    row: traceView.current,
    isUnfolded: traceView.isUnfolded,
    ...resultList.filter,
  };
}

function noteChange() {
  isWalking = false;
  address.replace(currentPlace());
}

/**
 * @param {Result} result
 * @param {number} row
 * @param {boolean} isUnfolded
 */
function showResult(result, row, isUnfolded) {
  picked = result;
  byId("notice").textContent = "";
  resultList.mark(result);
  showSummary(result);
  traceView.show(result, row, isUnfolded);
}

/**
 * @param {Result} result
 * @param {"click" | "key"} how
 */
function pick(result, how) {
  if (result !== picked) {
    showResult(result, 0, traceView.isUnfolded);
    if (how === "key" && isWalking) address.replace(currentPlace());
    else address.push(currentPlace());
    isWalking = how === "key";
  }
  // After a click the arrows are for the trace, not for the list.
  if (how === "click" && traceView.isShown) byId("lanes").focus({ preventScroll: true });
}

/** @param {Place} place */
function visit({ name, nth, row, isUnfolded, words, status }) {
  const named = name === null ? results[0] : resultsNamed(name).at(nth);
  isWalking = false;
  resultList.filter = { words, status };
  showResult(named ?? results[0], named ? row : 0, isUnfolded);
  if (!named) {
    byId("notice").textContent = `This report has no such result as the address names: ${name}`;
    reveal("notice");
  } else if (row > 0) traceView.bringIntoView();
  else reveal("subject");
}

function enterResult() {
  if (!traceView.isShown) return reveal("remarks", "subject");
  byId("lanes").focus({ preventScroll: true });
  traceView.bringIntoView();
}

/**
 * Each of these returns whether it had a use for the key.
 * @param {string} key
 */
function keyInFilter(key) {
  if (key !== "Enter") return key !== "Home" && key !== "End" && resultList.moveByKey(key);
  const match = isWalking ? picked : resultList.bestMatch;
  if (!match) return true;
  pick(match, "key");
  byId("results").focus({ preventScroll: true });
  enterResult();
  return true;
}

/** @param {string} key */
function keyInResults(key) {
  if (key !== "Enter") return resultList.moveByKey(key);
  enterResult();
  return true;
}

/** @param {string} key */
function keyAnywhere(key) {
  if (results.length < 2) return false;
  if (key === "j" || key === "k") {
    resultList.moveBy(key === "j" ? 1 : -1);
    reveal("subject");
  } else if (key === "/") {
    inputById("filter").focus();
    inputById("filter").select();
    reveal("results", "finder");
  } else return false;
  return true;
}

/** @param {KeyboardEvent} event */
function handleKey({ key, target }) {
  if (target === byId("filter")) return keyInFilter(key);
  if (keyAnywhere(key)) return true;
  if (target === byId("status")) return false;
  return target === byId("results") ? keyInResults(key) : traceView.moveByKey(key);
}

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (handleKey(event)) event.preventDefault();
};

if (results.length > 0) visit(readPlace());
else byId("trace").hidden = true;
