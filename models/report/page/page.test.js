// Uses the page as a reader would.

import assert from "node:assert/strict";
import { test } from "node:test";

import { ctlpool, expectInView, expectText, reportOn, scratchFile, withPage } from "./harness.js";

/** @import {Page} from "playwright-core" */
/** @import {Result, Violation} from "./results.js" */

const stranded = ["check", "models/suite/stranded.toml", "--variant", "jdk"];
const strandedJson = ctlpool([...stranded, "--json"]);
/** @type {Result & { violation: Violation }} */
const failure = JSON.parse(strandedJson);

/** @param {string} scenario */
const passOf = (scenario) => ({
  ...failure,
  scenario,
  file: "",
  status: "passed",
  verdict: "verified",
  reason: undefined,
  violation: undefined,
  ctl_transitions: [],
});

/**
 * @param {Page} page
 * @param {string[]} keys
 */
async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/**
 * @param {Page} page
 * @param {string} fragment
 */
const goToFragment = (page, fragment) => page.goto(new URL(fragment, page.url()).href);

const CURRENT_RESULT = '#result-rows [aria-current="true"]';
const CURRENT_ROW = '#lane-rows [aria-current="true"]';
const CURRENT_LINE = '#source [aria-current="true"]';

test("steps through a trace beside its source, the pool and the graph", () =>
  withPage("report", stranded, async (page) => {
    await expectText(page, "#headline", /^failed: no-stranded-task is violated: b was accepted/);
    await expectText(
      page,
      "#subject",
      /^stranded[^]*jdk on cached[^]*capacity = 1[^]*A = \["execute a"\]/,
    );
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

    const rows = async () => Number(await page.getAttribute("#slider", "max")) + 1;
    const folded = await rows();
    await page.check("#unfold");
    assert.ok((await rows()) > 2 * folded);
    await expectText(page, CURRENT_ROW, /give the slot back/);
    await page.uncheck("#unfold");
    await expectText(page, CURRENT_LINE, /ctl_\.add\(-1\)/);
  }));

test("lists results, the worst first, with outcomes where there is no trace", () => {
  const files = ["s2", "stranded", "hang-nested-get"].map((name) => `models/suite/${name}.toml`);
  return withPage("results", ["check", ...files, "--variant", "jdk"], async (page) => {
    await expectText(page, "#totals", /1 failed, 0 incomplete, 2 passed/);
    await expectText(
      page,
      "#result-rows",
      /^failed\s+stranded\s+violated[^]*no-deadlock, as expected/,
    );
    await page.getByRole("option", { name: "passed s2" }).click();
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
  const text = "</script><!--<script><b id=markup>&amp;#%</b>";
  const hostile = JSON.parse(
    strandedJson.replace(/"(A|b|stranded|execute a|[^"]*executor\.hpp)"/g, JSON.stringify(text)),
  );
  return withPage("text", reportOn([failure, { ...hostile, reason: text }]), async (page) => {
    await press(page, "j");
    await page.reload();
    for (const part of [
      "#result-rows",
      "#name",
      "#headline",
      "#lane-heads",
      "#lane-rows",
      "#state",
    ])
      assert.ok((await page.innerText(part)).includes(text), part);
    assert.equal(await page.locator("#markup").count(), 0);
    await goToFragment(page, "#result=<b id=markup>%E0%&filter=<b id=markup>(&status=x&nth=-1");
    await expectText(page, "#notice", /no such result.*<b id=markup>/);
    assert.equal(await page.locator("#markup").count(), 0);
  });
});

test("draws only the visible part of 10,000 steps", () => {
  const steps = failure.violation.trace;
  const trace = Array.from({ length: 10_000 }, (_, at) => steps[at % steps.length]);
  const command = reportOn([{ ...failure, violation: { ...failure.violation, trace } }]);
  return withPage("long", command, async (page) => {
    await page.check("#unfold");
    await page.keyboard.press("End");
    await expectText(page, "#position", /10000 of 10000/);
    await expectInView(page, `${CURRENT_ROW} .lane`);
    assert.ok((await page.locator("#lane-rows .row").count()) <= 120);

    // More moves than Chromium lets a page write to its address in a row.
    await page.evaluate(() => {
      for (let move = 0; move < 210; ++move) document.getElementById("back")?.click();
    });
    await page.waitForFunction(() => location.hash.includes("row=9790&"));
  });
});

test("keeps the result and the row in the address, and results in the history", () => {
  const namesake = { ...failure, variant: "other" };
  const command = reportOn([failure, namesake, passOf("third"), passOf("fourth")]);
  return withPage("address", command, async (page) => {
    const expectPlace = () => expectText(page, "body", /other on cached[^]*\b3 of \d\d/);
    await page.getByText("other", { exact: true }).click();
    await press(page, "ArrowDown");
    await expectText(page, "#position", /^2 of/);
    await page.check("#unfold");
    await press(page, "Home", "ArrowDown", "ArrowDown");
    assert.equal(new URL(page.url()).hash, "#result=stranded&nth=2&row=3&steps=all");
    await page.reload();
    await expectPlace();
    assert.ok(await page.isChecked("#unfold"));

    await press(page, "j", "j");
    await expectText(page, "#name", /fourth/);
    await page.goBack();
    await expectPlace();
    await page.goBack();
    await expectText(page, "body", /jdk on cached[^]*\b1 of \d\d/);
    await page.goForward();
    await expectPlace();

    await goToFragment(page, "#result=stranded&row=999");
    await expectText(page, "#position", /^(\d+) of \1$/);
  });
});

test("shows a merged sweep by cause and by size", () => {
  /** @type {Result} */
  const real = JSON.parse(ctlpool(["sweep", "--size", "1", "--variant", "jdk", "--json"]));
  /** @type {(cause: string, count: number, first: string) => object} */
  const blame = (cause, count, first) => ({
    cause,
    count,
    first,
    message: "m",
    text: `# ${first}`,
  });
  /** @type {(violated: number, incomplete: number, ...causes: object[]) => object} */
  const batch = (violated, incomplete, ...causes) => {
    const passed = 50 - violated - incomplete;
    const sweep = { size: 2, scenarios: 150, set_aside: 7, passed, violated, incomplete, causes };
    return { ...real, status: "failed", verdict: "violated", violation: failure.violation, sweep };
  };
  const batches = [
    real,
    batch(2, 0, blame("stranded", 2, "2-19")),
    batch(4, 0, blame("stranded", 3, "2-60"), blame("overflow", 1, "2-77")),
    batch(1, 5, blame("overflow", 1, "2-101"), blame("incomplete: stopped by time", 5, "2-102")),
  ];
  return withPage("sweep", reportOn(batches, 2), async (page) => {
    await expectText(page, "#totals", /7 failed, 5 incomplete, 156 passed/);
    const rows = await page.locator("#result-rows > *").allInnerTexts();
    assert.deepEqual(
      rows.map((row) => row.replace(/\n[^]*\n/, (cells) => ` | ${cells.split("\n")[1]} | `)),
      [
        "failed | stranded | 5 scenarios; the first is 2-19: m",
        "failed | overflow | 2 scenarios; the first is 2-77: m",
        "failed | size 2 | 7 failed, 5 incomplete, 138 passed of 150 scenarios; 7 more set aside",
        "incomplete | incomplete: stopped by time | 5 scenarios; the first is 2-102: m",
        "passed | size 1 | 0 failed, 0 incomplete, 18 passed of 18 scenarios; 8 more set aside",
      ],
    );
    await expectText(page, "#remarks", /The first scenario, 2-19\s+# 2-19/);
  });
});

test("keeps the row and its source in view in a small window", () => {
  const others = Array.from({ length: 30 }, (_, at) => passOf(`other-${at}`));
  return withPage("narrow", reportOn([failure, ...others]), async (page) => {
    for (const [width, height] of [
      [1366, 650],
      [420, 650],
    ]) {
      await page.setViewportSize({ width, height });
      for (const key of ["End", "Home", "PageDown"]) {
        await page.evaluate(() => scrollTo(0, 0));
        await press(page, key);
        await expectInView(page, `${CURRENT_ROW} .lane`, CURRENT_LINE);
      }
    }
    await goToFragment(page, "#result=stranded&row=5");
    await page.reload();
    await expectText(page, CURRENT_ROW, /recheck/);
    await expectInView(page, `${CURRENT_ROW} .lane`, CURRENT_LINE);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 420);
  });
});

const longNames = scratchFile(
  "long-names.toml",
  `[pool]
   core = 1
   max = 1
   [clients]
   A = ["execute hold", "execute resize_image", "execute write_log", "execute send_the_newsletter",
        "execute rebuild_the_index"]
   [tasks]
   hold = ["wait never"]
   [expect]
   verdict = "violated"
   property = "no-stranded-task"`,
);

test("a failure against [expect], with long names", (context) =>
  withPage("unexpected", ["check", longNames, "--variant", "jdk"], async (page) => {
    await context.test("gives its status and its reason in words", () =>
      expectText(
        page,
        "#headline",
        /^failed: expected a violation of no-stranded-task, but no-deadlock is violated/,
      ),
    );
    await context.test("shows whole names in the queue", async () => {
      await press(page, "End");
      const queues = page.locator("#lane-rows span", { hasText: /^\[resize_image/ });
      const cut = await queues.evaluateAll((all) =>
        all.map((one) => one.scrollWidth > one.clientWidth),
      );
      assert.ok(cut.length > 0 && !cut.includes(true));
      await expectText(page, "#lane-rows", /write_log send_the_newsletter \+1 more\]/);
      await expectText(page, "#state", /write_log send_the_newsletter rebuild_the_index\]/);
    });
  }));

test("finds one of 1,000 results by filter, keys or a click", () => {
  const passes = Array.from({ length: 999 }, (_, at) => passOf(`case-${999 - at}`));
  return withPage("many", reportOn([...passes, failure]), async (page) => {
    assert.ok((await page.locator("#result-rows > *").count()) < 50);
    await press(page, "/");
    await page.keyboard.insertText("CASE-12");
    await expectText(page, "#matches", /^11 of 1,000$/);
    await press(page, "Enter");
    await expectText(page, "#name", /^case-12$/);
    await press(page, "End", "ArrowUp");
    await expectText(page, "#name", /^case-121$/);
    await expectInView(page, CURRENT_RESULT);
    await page.reload();
    await expectText(page, "#matches", /^11 of/);
    await expectInView(page, CURRENT_RESULT);
    await page.click(`${CURRENT_RESULT} + * > :last-child`);
    await expectText(page, "#name", /^case-120$/);

    await page.selectOption("#status", "failed");
    await expectText(page, "#matches", /No match/);
    await page.fill("#filter", "queued jdk");
    await press(page, "ArrowDown", "Enter", "ArrowDown");
    await expectText(page, CURRENT_ROW, /reserve a slot/);
  });
});
