// The audit page's address in Firefox, which restores forms and pages in ways of
// its own. tests/it/tools.rs runs this, with GPU_EXPECT set to the command's path.

const assert = require("node:assert/strict");
const { after, before, describe, test } = require("node:test");
const { pathToFileURL } = require("node:url");
const puppeteer = require("puppeteer-core");
const { makeSample, RTX } = require("./sample.cjs");

const { project, address } = makeSample();
const otherPage = pathToFileURL(project.write("other.html", "<!doctype html><p id=other>")).href;

const SCREENS = { desktop: { width: 1280, height: 800 }, phone: { width: 390, height: 760 } };
const FILTERED = {
  controls: ["stream", "red", RTX],
  rows: ["stream::boom", "stream::verbose"],
  detail: null,
};

let browser;
before(async () => {
  const executablePath = process.env.FIREFOX ?? "/usr/bin/firefox-esr";
  browser = await puppeteer.launch({ browser: "firefox", executablePath, timeout: 120_000 });
});
after(() => browser.close());

async function open(url, viewport) {
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  await page.setViewport(viewport);
  await page.goto(url);
  return page;
}

async function filtered(viewport) {
  const page = await open(address, viewport);
  await page.type("#search", "stream");
  await page.select("#verdict", "red");
  await page.select("#device", RTX);
  return page;
}

/** What a reader would say the page shows. */
function shown(page) {
  return page.evaluate(() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    return {
      controls: all("#search, #verdict, #device").map((control) => control.value),
      rows: all("#matrix tbody th").map((name) => name.textContent),
      detail: document.querySelector("#detail[open] h2")?.textContent ?? null,
    };
  });
}

for (const [name, viewport] of Object.entries(SCREENS)) {
  describe(`on a ${name}`, () => {
    test("the address shows the view and its open detail elsewhere", async () => {
      const page = await filtered(viewport);
      await page.click("#matrix button");
      const elsewhere = await open(await page.evaluate(() => location.href), viewport);
      assert.deepEqual(await shown(elsewhere), { ...FILTERED, detail: "stream::boom" });
    });

    test("a reload keeps the view", async () => {
      const page = await filtered(viewport);
      await page.reload();
      assert.deepEqual(await shown(page), FILTERED);
    });

    test("after Back the controls and the table agree", async () => {
      const page = await filtered(viewport);
      await page.goto(otherPage);
      // A page that comes from Firefox's cache loads nothing for goBack to wait for.
      await page.evaluate(() => history.back());
      await page.waitForSelector("#matrix tbody th");
      assert.deepEqual(await shown(page), FILTERED);
    });
  });
}
