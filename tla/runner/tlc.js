// TLC, the authority on what the specs mean, from a tla2tools.jar that the user brings.

import { spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { resolve } from "node:path";

import { formatConfig } from "./config.js";
import { InputError, readText, writeText } from "./files.js";
import { parseDot } from "./graph.js";
import { parseState } from "./values.js";

/** @import {Checker, Result} from "./checker.js" */
/** @import {Config} from "./config.js" */

// From tlc2.output.EC and tlc2.output.MP.
const Code = {
  invariantInitially: 2107,
  invariant: 2110,
  actionProperty: 2112,
  temporalProperty: 2116,
  behaviourFollows: 2121,
  backToState: 2122,
  success: 2193,
  statistics: 2199,
  state: 2217,
  stuttering: 2218,
  counterexampleFollows: 2264,
};
const faultSeverities = [1, 2, 3]; // error, bug in TLC, warning

/**
 * @param {string} output What TLC prints with -tool.
 * @param {Config} config
 * @returns {Result}
 */
export function parseTlcOutput(output, config) {
  const framed = /^@!@!@STARTMSG (\d+):(\d+) @!@!@\n([^]*?)\n@!@!@ENDMSG \1/gm;
  const messages = [...output.matchAll(framed)].map(([, code, severity, text]) => ({
    code: Number(code),
    isFault: faultSeverities.includes(Number(severity)),
    text,
  }));
  /** @param {number[]} codes */
  const find = (...codes) => messages.find(({ code }) => codes.includes(code))?.text;

  const fault = messages.find(
    ({ code, isFault }) => isFault && !Object.values(Code).includes(code),
  );
  if (fault)
    throw new Error(`TLC: ${fault.text}\n${/^\*\*\*[^@]*/m.exec(output)?.[0] ?? ""}`.trim());
  const states = Number(/(\d+) distinct states/.exec(find(Code.statistics) ?? "")?.[1]);
  if (find(Code.success) && states > 0) return { states };
  const verdict = find(
    Code.invariantInitially,
    Code.invariant,
    Code.actionProperty,
    Code.temporalProperty,
  );
  if (!verdict) throw new Error(`TLC gave no verdict:\n${output.slice(-2000)}`);

  // Not every version of TLC names a temporal property.
  const property =
    [...config.invariants, ...config.properties].find((name) =>
      verdict.split(/\W+/).includes(name),
    ) ?? config.properties.join(" or ");
  const printed = messages.filter(({ code }) =>
    [Code.state, Code.invariantInitially].includes(code),
  );
  const behaviour = printed.map(({ text }) => parseState(text));
  const loop = find(Code.backToState);
  const stutters = find(Code.stuttering) ? behaviour.length - 1 : undefined;
  return {
    states,
    violation: { property, behaviour, loopsTo: loop ? parseInt(loop) - 1 : stutters },
  };
}

/**
 * @param {string} jar
 * @returns {Checker}
 */
export function tlc(jar) {
  if (!existsSync(jar)) throw new InputError(`${jar}: no such file; TLC_JAR names tla2tools.jar`);
  return ({ module, config, folder, wantsGraph }) => {
    const home = resolve(folder, "tlc");
    const dot = resolve(home, "graph.dot");
    // Without this file, TLC looks up a host to send usage statistics to.
    writeText(resolve(home, ".tlaplus/esc.txt"), "NO_STATISTICS\n");
    const java = ["-XX:+UseParallelGC", `-Duser.home=${home}`, `-Djava.io.tmpdir=${home}`];
    const options = [
      ...["-tool", "-noGenerateSpecTE", "-metadir", home],
      ...["-workers", "1"], // so that a counterexample is a shortest one
      ...["-lncheck", "final"], // so that the count of states is whole when liveness fails
      ...["-config", writeText(resolve(home, "model.cfg"), formatConfig(config))],
      ...(wantsGraph ? ["-dump", "dot,actionlabels", dot] : []),
    ];
    const run = spawnSync("java", [...java, "-cp", jar, "tlc2.TLC", ...options, resolve(module)], {
      encoding: "utf8",
      maxBuffer: Infinity,
    });
    try {
      if (run.error) throw new InputError(`cannot run java: ${run.error.message}`);
      const result = parseTlcOutput(run.stdout + run.stderr, config);
      return wantsGraph && !result.violation
        ? { ...result, graph: parseDot(readText(dot)) }
        : result;
    } finally {
      rmSync(home, { recursive: true });
    }
  };
}
