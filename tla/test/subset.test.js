import assert from "node:assert/strict";
import { test } from "node:test";

import { parseConfig } from "../runner/config.js";
import { subsetFaults } from "../runner/subset.js";

/** @param {string} definitions */
function faultsIn(definitions) {
  const source = `---- MODULE M ----\nVARIABLES x, y\n${definitions}\n====\n`;
  return subsetFaults(
    source,
    { constants: {}, invariants: ["Safe"], properties: ["Live"] },
    "M.tla",
  );
}

const refused = [
  "P == x \\/ y => x",
  "P == x => y /\\ x",
  "P == (x) /\\ (y) => (x)",
  "P == (x) => (y) /\\ (x)",
  "P == x <=> y",
  "Live == (x = 1) ~> (y = 1)",
  "Live == <>(x = 1)",
  "Live == [](x = 1)",
  "Live == x = 1",
  "Live == <>[](x = 1) \\/ []<>(y = 1)",
  "Live == <>[](x = 1) /\\ (y = 1)",
  "Live == [][x' > x]_vars",
  "Live == CASE x -> [](y) [] y -> x",
  "Safe == <>[](x = 1)",
  "Spec == Init /\\ [][Next]_vars /\\ SF_vars(Next)",
  "Unused == Init /\\ [][Next]_vars /\\ WF_vars(Next)",
  "P == x \\in Nat",
  "P == x \\in Int",
  "P == x % 2",
  "P == x \\div 2",
  "Other == INSTANCE Ctl",
  "EXTENDS Integers, Ctl",
  "P == Safe'",
  "P == (x + y)' = 1",
  "VARIABLES z",
];

for (const definition of refused) {
  test(`refuses ${definition}`, () => {
    assert.match(faultsIn(definition).join(), /^M\.tla:3: outside the safe subset/);
  });
}

const accepted = [
  "P == (x \\/ y) => (x /\\ y)",
  "P ==\n  /\\ x\n  /\\ (x => (y))",
  "Live == []<>(x = 1)",
  "P == CASE x -> [a |-> 1] [] OTHER -> y'",
  "Spec == Init /\\ [][Next]_vars /\\ WF_vars(Next)",
  'P == "~> (*" \\* SF_ (*\n(* Nat (* % *)\nInt *)',
];

for (const definition of accepted) {
  test(`accepts ${JSON.stringify(definition)}`, () => assert.deepEqual(faultsIn(definition), []));
}

for (const line of [
  "VIEW x",
  "ACTION_CONSTRAINT",
  "CONSTRAINT Small",
  "Max <- Three",
  "Max = {1",
]) {
  test(`refuses ${line} in a configuration`, () => {
    for (const section of ["CONSTANTS", "INVARIANTS"]) {
      assert.throws(
        () => parseConfig(`${section}\n${line}\n`, "M.cfg"),
        /M\.cfg:2: .* safe subset/,
      );
    }
  });
}
