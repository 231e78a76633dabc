// Opens pages that the real program wrote, from local files, in headless Chromium.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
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

const json = join(scratch, "stranded.json");
const stranded = ["check", "models/suite/stranded.toml", "--variant", "jdk", "--save-json", json];

/**
 * Fails if the page raises an error, breaks its own policy or asks for anything but itself.
 * @param {string} name of the page and its screenshot
 * @param {string[]} command
 * @param {(page: Page) => Promise<void>} use
 */
async function withPage(name, command, use) {
  const file = join(scratch, `${name}.html`);
  const ran = spawnSync(CTLPOOL, [...command, "--html", file], { encoding: "utf8" });
  assert.notEqual(ran.status, 2, ran.stderr);
  const page = await browser.newPage({ viewport: { width: 1280, height: 670 }, offline: true });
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
async function expectText(page, selector, pattern) {
  assert.match(await page.innerText(selector), pattern);
}

/**
 * The arguments that report on the stranded task after a change to its JSON.
 * @param {(text: string) => string} change
 */
function reportOn(change) {
  spawnSync(CTLPOOL, stranded);
  writeFileSync(json, change(readFileSync(json, "utf8")));
  return ["report", json];
}

const CURRENT_ROW = '#lane-rows [aria-current="true"]';
const CURRENT_LINE = '#source [aria-current="true"]';

test("steps through a trace beside its source, the pool and the graph", () =>
  withPage("report", stranded, async (page) => {
    await expectText(page, "#headline", /no-stranded-task\s+b was accepted/);
    await expectText(page, "#lane-heads", /A\s+B\s+ctl\s+queue/);
    await expectText(page, "#remarks", /B waits for termination/);
    await page.click("#forward");
    await expectText(page, CURRENT_ROW, /reserve a slot/);
    await expectText(page, CURRENT_LINE, /compare_and_set\(c, plus_workers\(c, 1\)\)/);
    await expectText(page, "#state", /RUNNING\/1/);
    assert.equal(await page.locator(".edge.taken").count(), 3);
    assert.equal(await page.locator(".edge.taken.later").count(), 2);

    await page.keyboard.press("End");
    await expectText(page, "#state", /SHUTDOWN\/0\s+queue\s+\[b\]/);
    await page.getByText("give the slot back").first().click();
    await page.getByRole("button", { name: "try_execute" }).click();
    await expectText(page, CURRENT_LINE, /add_worker\(task/);

    const folded = await page.locator("#lane-rows .row").count();
    await page.check("#unfold");
    assert.ok((await page.locator("#lane-rows .row").count()) > 2 * folded);
    await expectText(page, CURRENT_ROW, /give the slot back/);
    await page.uncheck("#unfold");
    await expectText(page, CURRENT_LINE, /ctl_\.add\(-1\)/);
  }));

test("lists results, the worst first, with outcomes where there is no trace", () => {
  const files = ["s2", "stranded", "hang-nested-get"].map((name) => `models/suite/${name}.toml`);
  return withPage("results", ["check", ...files, "--variant", "jdk"], async (page) => {
    await expectText(page, "#totals", /1 failed, 0 incomplete, 2 passed/);
    await expectText(page, "#result-rows", /^violated\s+stranded[^]*no-deadlock, as expected/);
    await page.getByRole("button", { name: "s2" }).click();
    await expectText(page, "#remarks", /Outcomes\s+a ran\s+a rejected/);
    assert.ok(await page.isHidden("#trace"));
    assert.ok((await page.locator(".edge").count()) > 3);
  });
});

test("shows both sides of a data race", () =>
  withPage("race", ["races", "unlocked-size"], async (page) => {
    assert.equal(await page.locator(".lane.access").count(), 2);
    await page.emulateMedia({ colorScheme: "dark" });
    await page.keyboard.press("End");
  }));

test("users' text stays text", () => {
  const text = "</script><!--<script><b id=markup>&amp;</b>";
  const command = reportOn((report) =>
    report.replace(/"(A|b|stranded|execute a|[^"]*executor\.hpp)"/g, JSON.stringify(text)),
  );
  return withPage("text", command, async (page) => {
    for (const part of ["#result-rows", "#lane-heads", "#lane-rows", "#state"])
      assert.ok((await page.innerText(part)).includes(text), part);
    assert.equal(await page.locator("#markup").count(), 0);
  });
});

test("draws only the visible part of 10,000 steps", () => {
  const command = reportOn((report) => {
    /** @type {{ violation: { trace: unknown[] } }} */
    const result = JSON.parse(report);
    const { trace } = result.violation;
    result.violation.trace = Array.from({ length: 10_000 }, (_, at) => trace[at % trace.length]);
    return JSON.stringify(result);
  });
  return withPage("long", command, async (page) => {
    await page.check("#unfold");
    await page.keyboard.press("End");
    await expectText(page, "#position", /10000 of 10000/);
    assert.ok(await page.isVisible(CURRENT_ROW));
    assert.ok((await page.locator("#lane-rows .row").count()) <= 120);
  });
});
