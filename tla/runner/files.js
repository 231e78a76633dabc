import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/** Input that cannot be used. Its message names the file and the cause. */
export class InputError extends Error {}

/**
 * The text of a file, without a byte-order mark or carriage returns.
 * @param {string} path
 */
export function readText(path) {
  try {
    return new TextDecoder().decode(readFileSync(path)).replaceAll("\r\n", "\n");
  } catch (error) {
    throw new InputError(`${path}: ${messageOf(error)}`);
  }
}

/**
 * @param {string} path
 * @param {string} text
 */
export function writeText(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
