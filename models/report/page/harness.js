// Opens pages that the real program wrote, from local files, in headless Chromium.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

/** @import {Page} from "playwright-core" */

const {
  CTLPOOL = "build/ctlpool",
  SCREENSHOTS = "build/page",
  CHROMIUM = "chromium",
} = process.env;
const scratch = mkdtempSync(join(tmpdir(), "ctlpool-page-"));
const browser = await chromium.launch({
  executablePath: execFileSync("which", [CHROMIUM], { encoding: "utf8" }).trim(),
  chromiumSandbox: process.getuid?.() !== 0,
  args: ["--disable-gpu", "--disable-quic", "--disable-lcd-text"],
});
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

/**
 * Writes a file that lasts as long as the tests, and returns its path.
 * @param {string} name
 * @param {string} text
 */
export function scratchFile(name, text) {
  writeFileSync(join(scratch, name), text);
  return join(scratch, name);
}

/**
 * Returns what it prints.
 * @param {string[]} command
 */
export function ctlpool(command) {
  const ran = spawnSync(CTLPOOL, command, { encoding: "utf8", maxBuffer: Infinity });
  assert.notEqual(ran.status, 2, ran.stderr);
  return ran.stdout;
}

/**
 * Fails if the page raises an error, breaks its own policy or asks for anything but itself.
 * @param {string} name of the page and its screenshot
 * @param {string[]} command
 * @param {(page: Page) => Promise<void>} use
 */
export async function withPage(name, command, use) {
  const file = join(scratch, `${name}.html`);
  ctlpool([...command, "--html", file]);
  const page = await browser.newPage({ viewport: { width: 1280, height: 670 }, offline: true });
  page.setDefaultTimeout(15_000);
  const url = pathToFileURL(file).href;
  /** @type {string[]} */
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => problems.push(message.text()));
  page.on("request", (request) => request.url() === url || problems.push(request.url()));
  await page.goto(url);
  assert.deepEqual(problems, []);
  await use(page);
  await page.screenshot({ path: join(SCREENSHOTS, `${name}.png`) });
  assert.deepEqual(problems, []);
  await page.close();
}

/**
 * @param {Page} page
 * @param {string} selector
 * @param {RegExp} pattern
 */
export async function expectText(page, selector, pattern) {
  assert.match(await page.innerText(selector), pattern);
}

/**
 * Fails unless each selector's element is what the window shows at its start and at its middle.
 * @param {Page} page
 * @param {string[]} selectors
 */
export async function expectInView(page, ...selectors) {
  const hidden = await page.evaluate(
    (all) =>
      all.filter((selector) => {
        const element = document.querySelector(selector);
        if (!element) return true;
        const { left, top, width, height } = element.getBoundingClientRect();
        return [left + 4, left + width / 2].some(
          (x) => !element.contains(document.elementFromPoint(x, top + height / 2)),
        );
      }),
    selectors,
  );
  assert.deepEqual(hidden, [], "out of view");
}

/**
 * The arguments that report on these records, as one run that is dealt over some shards.
 * @param {object[]} records
 */
export function reportOn(records, shards = 1) {
  const lines = records.map((record, at) => {
    const [index, total] = [(at % shards) + 1, records.length];
    const shard = { index, count: shards, position: at + 1, total, run: "run" };
    return `${JSON.stringify({ ...record, shard })}\n`;
  });
  const files = Array.from({ length: shards }, (_, shard) =>
    scratchFile(`${shard}.json`, lines.filter((_, at) => at % shards === shard).join("")),
  );
  return ["report", ...files.reverse()];
}
