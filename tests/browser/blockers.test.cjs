// What the page says of reds that are not a plain failure, and of weak evidence.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const { after, before, test } = require("node:test");
const { Project, entry, launchChromium } = require("./project.cjs");

const PHONE = { viewport: { width: 390, height: 760 }, hasTouch: true };
const KNOWN = { all: "fail", reason: "Known.", permanent: true };

let browser;
before(async () => {
  browser = await launchChromium();
});
after(() => browser.close());

/** Writes a report for each of `runs`, and opens their audit. */
async function open(manifest, runs, { screen = {}, hash = "", prepare = () => {} } = {}) {
  const project = new Project(process.env.GPU_EXPECT, manifest);
  const commit = project.commit("2020-03-01");
  fs.mkdirSync(`${project.folder}/reports`);
  for (const [number, { device = "Spark", head, results, errors = [] }] of runs.entries()) {
    const devices = [{ name: device, memory_model: "unified", memory_bytes: 2 ** 33 }];
    const time = "2020-03-01T23:30:00Z";
    const records = [
      { type: "run", version: 1, origin: "probe", time, commit, devices, ...head },
      { type: "suite", suite: "gpu", size: results.length, selected: results.length },
      ...results.map((one) => ({ type: "result", suite: "gpu", verdict: "pass", ...one })),
      ...errors.map((error) => ({ type: "error", ...error })),
      { type: "end", exit: 0 },
    ];
    const lines = records.map((record) => `${JSON.stringify(record)}\n`);
    project.write(`reports/${number}.jsonl`, lines.join(""));
  }
  prepare(project);
  const page = await browser.newPage(screen);
  await page.goto(project.page("audit.html") + hash);
  return page;
}

const pass = (name) => ({ name, outcome: "pass" });
const fail = (name, message = "wrong") => ({ name, outcome: "fail", message });
const names = (page) => page.locator("#matrix tbody th").allTextContents();
const openResult = (page, name) => page.click(`#matrix [aria-label^="${name} on"]`);

test("a detail has the refusals, notes, causes and each failure", async () => {
  const attempts = [
    { outcome: "fail", message: "out of memory" },
    { outcome: "fail", message: "teardown broke", further: true },
  ];
  const facts = { refusals: ["1 TiB managed"], notes: ["it leaked 2 GiB"], caused_by: ["leaky"] };
  const results = [
    { ...fail("a"), attempts, ...facts },
    { name: "big", outcome: "guarded" },
  ];
  const page = await open("", [{ results }]);
  await openResult(page, "a");
  const text = await page.textContent("#detail-body");
  for (const part of ["out of memory", "teardown broke", "1 TiB", "leaked 2 GiB", "by: leaky"]) {
    assert.ok(text.includes(part), part);
  }
  await page.goBack();
  await openResult(page, "big");
  assert.match(await page.textContent("#detail-body"), /Guarded: it asked for more memory/);
});

test("an error's output can be opened", async () => {
  const errors = [{ suite: "gpu", message: "it aborted", output: "double free" }];
  const page = await open("", [{ results: [pass("a")], errors }]);
  await page.click("#blockers summary");
  assert.equal(await page.locator("#blockers pre").innerText(), "double free");
});

test("a card and a run show that they block", async () => {
  const results = [pass("a")];
  for (const [manifest, run] of [
    ["", { results, errors: [{ message: "it aborted" }] }],
    ["", { results, head: { shard: "1/2" } }],
    ["[run]\nmin-passed = { gpu = 2 }", { results }],
  ]) {
    const page = await open(manifest, [run]);
    assert.match(await page.textContent("#devices"), /blocked by 1 fault/);
    assert.match(await page.textContent("#runs"), /blocks the release/);
  }
});

test("Back closes a detail, and keeps the view and the place", async () => {
  const results = Array.from({ length: 40 }, (_, number) => pass(`t${number}`));
  const page = await open("", [{ results }]);
  await page.fill("#search", "t");
  await openResult(page, "t39");
  const place = await page.evaluate(() => scrollY);
  await page.goBack();
  await page.waitForSelector("#detail", { state: "hidden" });
  assert.equal(await page.inputValue("#search"), "t");
  assert.ok(place > 0);
  assert.equal(await page.evaluate(() => scrollY), place);
});

test("an entry leads to the tests that it decides", async () => {
  const results = [fail("gemm::case_1"), pass("gemm::case_10"), pass("gemm::case_11")];
  const page = await open(entry({ test: "gemm::case_1", ...KNOWN }), [{ results }]);
  await page.click("#known a.name");
  assert.deepEqual(await names(page), ["gemm::case_1"]);
});

test("a remote gives the right link, or none", async () => {
  const manifest = entry({ test: "a", all: "fail", reason: "Known.", issue: "#7", until: "9" });
  for (const [remote, links] of [
    ["git@github.com-work:a/b", ["https://github.com/a/b/issues/7"]],
    ["ssh://git@ssh.github.com:443/a/b", ["https://github.com/a/b/issues/7"]],
    ["git@ssh.dev.azure.com:v3/a/b/c", []],
  ]) {
    const prepare = (project) => project.git("remote", "set-url", "origin", remote);
    const page = await open(manifest, [{ results: [fail("a")] }], { prepare });
    const found = page.locator("#known a", { hasText: "#7" });
    assert.deepEqual(await found.evaluateAll((all) => all.map((link) => link.href)), links);
  }
});

test("the answer says when its evidence is old, or from a profile", async () => {
  const results = [pass("a")];
  const old = await open("", [{ results }], { prepare: (project) => project.commit("2020-04-01") });
  assert.match(await old.textContent("#answer"), /But the newest runs come from the commit/);
  const profile = await open("", [{ results, head: { origin: "profile" } }]);
  assert.match(await profile.textContent("#answer"), /But no report is from a real device/);
});

test("an entry whose test is red with another message is marked", async () => {
  const manifest = entry({ test: "a", message: "no pools", ...KNOWN });
  const page = await open(manifest, [{ results: [fail("a", "illegal address")] }]);
  assert.match(await page.textContent("#known"), /does not accept 1 red result/);
});

test("on a phone the failure comes first, and its words are found", async () => {
  const runs = Array.from({ length: 12 }, (_, number) => ({
    device: `Card ${String.fromCharCode(65 + number)}`,
    results: [
      number === 11 ? { name: "a", outcome: "crash" } : pass("a"),
      number === 11 ? { name: "b", outcome: "timeout" } : pass("b"),
    ],
  }));
  const page = await open("", runs, { screen: PHONE, hash: "#device=Gone" });
  assert.match(await page.locator("#matrix .result").first().textContent(), /crashed.*Card L/);
  assert.match(await page.textContent("#count"), /no device “Gone”/);
  for (const [search, found] of [
    ["crashed", ["a"]],
    ["timed out", ["b"]],
  ]) {
    await page.fill("#search", search);
    assert.deepEqual(await names(page), found);
  }
});
