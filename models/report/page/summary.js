// Says what a result is about and how it ended: all of it that does not change with the row.

import { byId, link, make, reveal } from "./dom.js";
import { causeOf, counted, explain, spellPlace, spellTime } from "./results.js";
import { showSource } from "./source.js";

/** @import {Cause, Result} from "./results.js" */

/**
 * The tables of a scenario's TOML, or the command line of a program's JSON.
 * @param {string} input
 * @returns {[string, string[]][]}
 */
function settingsIn(input) {
  if (!input.startsWith("{")) {
    return input.split(/^(?=\[)/m).map((table) => {
      const [head, ...entries] = table.split("\n").filter((line) => line !== "");
      return [head, entries];
    });
  }
  try {
    /** @type {Record<string, unknown>} */
    const program = JSON.parse(input);
    return ["sources", "flags", "arguments"].map((key) => {
      const words = program[key];
      return [key, Array.isArray(words) ? words.map(String) : []];
    });
  } catch {
    return [["input", [input]]];
  }
}

/** @param {Result} result */
function showSubject(result) {
  const { scenario, status, verdict, variant, engine, file, input = "" } = result;
  const search = causeOf(result) ? [] : [counted(result.states, "state"), spellTime(result)];
  const facts = [verdict, `${variant} on ${engine}`, ...search, file].filter((fact) => fact !== "");
  byId("name").textContent = scenario;
  byId("facts").textContent = facts.join(" · ");
  const why = explain(result);
  byId("headline").replaceChildren(make("b", status, status), why && `: ${why}`);
  byId("settings").replaceChildren(
    ...settingsIn(input)
      .filter(([, entries]) => entries.length > 0)
      .map(([head, entries]) =>
        make("div", "", make("b", "faint", head), ...entries.map((one) => make("span", "", one))),
      ),
  );
}

/**
 * @param {string} title
 * @param {(Node | string)[][]} items
 */
function titledList(title, items) {
  if (items.length === 0) return [];
  const element = make("ul", "");
  for (const item of items) element.append(make("li", "", ...item));
  return [make("h3", "", title), element];
}

/** @param {Cause | undefined} cause */
function firstScenarioOf(cause) {
  if (!cause?.text) return [];
  return [
    make("h3", "", `The first scenario, ${cause.first}`),
    make("pre", "", cause.text),
    make(
      "p",
      "faint",
      "For its trace, save this text and run ctlpool check on it with the same variant.",
    ),
  ];
}

/** @param {Result} result */
function remarksOn(result) {
  const { violation, outcomes, fates, notes, verdict } = result;
  const parties = (violation?.participants ?? []).map(({ thread, doing, frames }) => {
    const party = make("span", "failed", `${thread} ${doing} `);
    const showPlace = () => {
      showSource(violation?.sources ?? {}, frames, frames.at(-1));
      reveal("source");
    };
    return frames.length > 0 ? [party, link(spellPlace(frames.at(-1)), showPlace)] : [party];
  });
  const endings = (violation ? [] : outcomes)
    .map((outcome) =>
      Object.entries(outcome)
        .map((fate) => fate.join(" "))
        .join(", "),
    )
    .filter((text) => text !== "")
    .map((text) => [text]);
  const reached = Object.entries(fates ?? {}).map(([task, all]) => [`${task}: ${all.join(", ")}`]);
  return [
    ...firstScenarioOf(causeOf(result)),
    ...titledList("At the end", parties),
    ...(violation?.output ? [make("h3", "", "Printed"), make("pre", "", violation.output)] : []),
    ...titledList(verdict === "verified" ? "Outcomes" : "Outcomes seen", endings),
    ...titledList(verdict === "verified" ? "Fates" : "Fates seen", reached),
    ...titledList(
      "Notes",
      notes.map((note) => [note]),
    ),
  ];
}

/** @param {Result} result */
export function showSummary(result) {
  document.title = `${result.scenario}: ${result.status} - ctlpool report`;
  showSubject(result);
  byId("remarks").replaceChildren(...remarksOn(result));
}
