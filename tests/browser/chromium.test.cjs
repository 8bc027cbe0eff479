// The audit page in Chromium, from file://, at desktop and phone widths.
// tests/it/tools.rs runs this, with GPU_EXPECT set to the command's path.

const assert = require("node:assert/strict");
const { after, before, describe, test } = require("node:test");
const { Project, entry, launchChromium } = require("./project.cjs");
const sample = require("./sample.cjs");

const { EIGHT, GB10, LONG_LINK, LONG_NAME, MARKUP, RTX, TESTS } = sample;
const { project, address, commit, firstRed } = sample.makeSample();

const NO_DEVICE = "This audit has no device “Gone”.";

const SCREENS = {
  desktop: { viewport: { width: 1280, height: 800 } },
  phone: { viewport: { width: 390, height: 760 }, hasTouch: true },
};

let browser;
before(async () => {
  browser = await launchChromium();
});
after(() => browser.close());

const names = (page) => page.locator("#matrix tbody th").allTextContents();
const cell = (page, name, device) => page.locator(`#matrix [aria-label^="${name} on ${device}:"]`);
const focused = (page) => page.locator(":focus");
const card = (page, title) => page.locator("#blockers .card", { hasText: title });

/** Asks the page. `page.url()` is a copy, which lags behind on a busy machine. */
const addressOf = (page) => page.evaluate(() => location.href);

async function filter(page, { search = "", verdict = "", device = "" }) {
  await page.fill("#search", search);
  await page.selectOption("#verdict", verdict);
  await page.selectOption("#device", device);
}

/** What a reader would say the page shows. */
async function shown(page) {
  return {
    search: await page.inputValue("#search"),
    verdict: await page.inputValue("#verdict"),
    device: await page.inputValue("#device"),
    rows: await names(page),
  };
}

/** Checks that all of it is on the screen, with nothing over its middle. */
async function assertInView(locator) {
  const isInView = await locator.evaluate((element) => {
    const { left, top, right, bottom } = element.getBoundingClientRect();
    const onTop = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
    const fits = left >= 0 && top >= -1 && right <= innerWidth && bottom <= innerHeight + 1;
    return fits && element.contains(onTop);
  });
  assert.ok(isInView, `${locator} is not in view`);
}

/** The elements that stick out of the screen, or cut their own text off. */
function overflowing(page) {
  return page.evaluate(() => {
    const { clientWidth } = document.documentElement;
    const overflows = (element) =>
      element.getBoundingClientRect().right > clientWidth + 1 ||
      (element.clientWidth > 0 && element.scrollWidth > element.clientWidth + 1);
    const elements = [...document.querySelectorAll("body *:not(input, select)")];
    return elements.filter(overflows).map((element) => element.outerHTML.slice(0, 100));
  });
}

const RED_STREAMS = { search: "stream", verdict: "red", device: RTX };
const RED_STREAMS_SHOWN = { ...RED_STREAMS, rows: ["stream::boom", "stream::verbose"] };

/** Each is run on both screens, with the sample's page open. */
const BEHAVIOURS = {
  async "a reload keeps the view"(page) {
    await filter(page, RED_STREAMS);
    await page.reload();
    assert.deepEqual(await shown(page), RED_STREAMS_SHOWN);
  },

  async "the address shows the view and its open detail elsewhere"(page) {
    await filter(page, RED_STREAMS);
    await cell(page, "stream::boom", RTX).click();
    const elsewhere = await page.context().newPage();
    await elsewhere.goto(await addressOf(page));
    assert.deepEqual(await shown(elsewhere), RED_STREAMS_SHOWN);
    assert.ok(await elsewhere.isVisible("#detail"));
    assert.equal(await elsewhere.textContent("#detail-title"), "stream::boom");
  },

  async "an address from another audit hides no test"(page) {
    await page.goto(`${address}#device=Gone&verdict=x&page=99&test=gone&on=Gone`);
    await page.reload();
    assert.equal(await page.textContent("#count"), `${TESTS} tests. ${NO_DEVICE}`);
    assert.ok(await page.isHidden("#detail"));
  },

  async "after Back the controls and the table agree"(page) {
    await filter(page, RED_STREAMS);
    await page.goto("about:blank");
    await page.goBack();
    assert.deepEqual(await shown(page), RED_STREAMS_SHOWN);
  },

  async "Back undoes a link within the page"(page) {
    await page.getByRole("link", { name: `2 red on ${RTX}` }).click();
    assert.deepEqual(await names(page), RED_STREAMS_SHOWN.rows);
    await page.goBack();
    await page.locator("#count", { hasText: new RegExp(`^${TESTS} tests`) }).waitFor();
    assert.equal(await page.inputValue("#device"), "");
  },

  async "the chosen device is shown, with the test's name beside it"(page) {
    await page.selectOption("#verdict", "red");
    await page.selectOption("#device", { index: 3 });
    const row = page.locator("#matrix tbody tr").first();
    await row.evaluate((element) => element.scrollIntoView({ block: "center" }));
    const [name, result] = [row.locator("th"), row.locator("button")];
    assert.match(await result.getAttribute("aria-label"), /RTX 4090: failed$/);
    await assertInView(name);
    await assertInView(result);
    await assertInView(page.locator("#matrix thead th", { hasText: RTX }));
    assert.ok((await name.boundingBox()).x < (await result.boundingBox()).x);
  },

  async "the cause in a JUnit failure's body is found and shown"(page) {
    await page.fill("#search", "exhausted");
    assert.deepEqual(await names(page), ["stream::boom"]);
    await cell(page, "stream::boom", RTX).click();
    assert.match(await page.innerText("#detail"), /boom.*the pool was exhausted by a leak/s);
  },

  async "a failure of 400 lines is found by its end, and shown whole"(page) {
    await page.fill("#search", "NEEDLE");
    await cell(page, "stream::verbose", RTX).click();
    const text = await page.locator("#detail pre").first().innerText();
    assert.equal(text.split("\n").length, 401);
    assert.equal(await page.textContent("#detail mark"), "needle");
  },

  async "a long failure opens at its top, with Close in reach"(page) {
    await cell(page, "stream::verbose", RTX).click();
    await page.locator("#detail-body").evaluate((body) => body.scrollTo(0, 1e6));
    await assertInView(page.locator("#close"));
    await page.click("#close");
    await cell(page, "stream::verbose", RTX).click();
    await assertInView(page.locator("#detail-body h3").first());
  },

  async "a click outside the detail closes it, and one inside does not"(page) {
    await cell(page, "stream::verbose", RTX).click();
    await page.click("#detail-title");
    assert.ok(await page.isVisible("#detail"));
    await page.mouse.click(3, 3);
    assert.ok(await page.isHidden("#detail"));
    assert.doesNotMatch(await addressOf(page), /test=/);
  },

  async "Escape closes the detail, and the focus is back on its cell"(page) {
    await cell(page, "stream::boom", RTX).press("Enter");
    await page.keyboard.press("Escape");
    assert.doesNotMatch(await addressOf(page), /test=/);
    assert.match(await focused(page).getAttribute("aria-label"), /^stream::boom on .* 4090/);
  },

  async "each blocker says why it blocks and what to do"(page) {
    for (const [title, wanted] of [
      ["2 unexpected failures", /No entry accepts.*Fix the cause.*stream::boom.*discrete memory/s],
      ["1 unexpected pass", /would hide.*Take the test out.*graph::capture.*unified memory/s],
      ["2 known divergences are due", /promised.*later deadline.*expectations.toml, line 3/s],
      ["1 known divergence has no plan", /forgotten.*Give the entry.*alloc::oversize/s],
      ["1 entry is no longer needed", /passed on every real device.*Remove.*graph::capture/s],
      ["1 entry names a test that does not exist", /renamed.*Correct.*renamed::test matches no/s],
    ]) {
      assert.match(await card(page, title).innerText(), wanted);
    }
    assert.doesNotMatch(await page.innerText("#blockers"), /orphan|\(pass\)/);
  },

  async "a red test says since when it has been red"(page) {
    const since = new RegExp(`since 2026-03-02.*${firstRed.slice(0, 7)}`);
    assert.match(await page.locator(".red-test", { hasText: "stream::boom" }).innerText(), since);
    await cell(page, "stream::boom", RTX).click();
    assert.match(await page.innerText("#detail"), since);
  },

  async "each device has its memory model"(page) {
    const devices = await page.innerText("#devices");
    assert.match(devices, /GB10\s+unified.*GH200 480GB\s+coherent.*4090\s+discrete/s);
  },

  async "Next by keyboard keeps the focus, and shows the first new row"(page) {
    await page.focus("#device");
    for (let tabs = 0; tabs < 3; tabs += 1) {
      await page.keyboard.press("Tab");
    }
    for (const range of ["51 to 100", `101 to ${TESTS}`]) {
      await page.keyboard.press("Enter");
      assert.equal(await page.textContent("#range"), `${range} of ${TESTS}`);
      assert.equal(await focused(page).getAttribute("id"), "next");
      await assertInView(focused(page));
      await assertInView(page.locator("#matrix tbody th").first());
    }
  },

  async "arrow keys move between results, and keep them in view"(page) {
    await cell(page, "copy::case_0", GB10).focus();
    await page.keyboard.press("ArrowRight");
    for (let rows = 0; rows < 20; rows += 1) {
      await page.keyboard.press("ArrowDown");
    }
    assert.match(await focused(page).getAttribute("aria-label"), /^copy::case_20 on NVIDIA GH200/);
    await assertInView(focused(page));
  },

  async "far down the table, a result's device is still named in view"(page) {
    const result = cell(page, "copy::case_25", RTX);
    await result.evaluate((element) => element.scrollIntoView({ block: "center" }));
    const label = result.getByText(RTX).or(page.locator("#matrix thead th", { hasText: RTX }));
    await assertInView(label.filter({ visible: true }));
  },

  async "long names and links wrap"(page) {
    assert.ok(await card(page, LONG_LINK).getByText(LONG_NAME).isVisible());
    assert.deepEqual(await overflowing(page), []);
    await page.fill("#search", LONG_NAME);
    await cell(page, LONG_NAME, GB10).click();
    assert.deepEqual(await overflowing(page), []);
  },

  async "an issue's number is a link, by the git remote"(page) {
    const link = await page.getByRole("link", { name: "#77" }).getAttribute("href");
    assert.equal(link, "https://git.example.com/acme/tensor-pool/issues/77");
  },

  async "all of an entry's tests can be seen"(page) {
    const due = card(page, "are due");
    await due.getByRole("button", { name: "Show 3 more" }).press("Enter");
    assert.equal(await focused(page).innerText(), EIGHT[5]);
    for (const name of EIGHT) {
      assert.ok(await due.getByText(name).isVisible(), name);
    }
  },

  async "a search for an entry's pattern gives its tests and their count"(page) {
    await page.fill("#search", "pool::*");
    assert.deepEqual(await names(page), ["pool::trim", "pool::grow"]);
    assert.match(await page.textContent("#count"), new RegExp(`^2 of ${TESTS} tests`));
  },

  async "a search for a device's name gives its tests and their count"(page) {
    await page.fill("#search", GB10);
    assert.match(await page.textContent("#count"), new RegExp(`^${TESTS - 3} of ${TESTS} tests`));
    await page.selectOption("#verdict", "red");
    assert.deepEqual(await names(page), ["graph::capture"]);
  },

  async "the project, the commit and its date are near the top"(page) {
    await assertInView(page.locator("#commit"));
    const wanted = new RegExp(`^acme/tensor-pool.*${commit.slice(0, 10)} of 2026-03-03`, "s");
    assert.match(await page.innerText("body > header"), wanted);
  },

  async "it prints whole"(page) {
    await page.evaluate(() => {
      addEventListener("beforeprint", () => {
        const rows = document.querySelectorAll("#matrix tbody tr").length;
        window.printed = { rows, blockers: document.querySelector("#blockers").textContent };
      });
    });
    await page.pdf();
    const printed = await page.evaluate(() => window.printed);
    assert.equal(printed.rows, TESTS);
    assert.ok(printed.blockers.includes(EIGHT[7]));
    assert.equal((await names(page)).length, 50);
    await page.emulateMedia({ media: "print" });
    assert.deepEqual(await overflowing(page), []);
  },

  async "a cell has a full accessible name, and a finger's size"(page) {
    const name = `${EIGHT[0]} on ${GB10}: known failure`;
    assert.equal(await page.getByRole("button", { name, exact: true }).count(), 1);
    const sides = await page.locator("#matrix button").evaluateAll((buttons) => {
      return buttons.flatMap((button) => [button.offsetWidth, button.offsetHeight]);
    });
    assert.ok(Math.min(...sides) >= 44);
  },

  async "markup in names, reasons, issues and failures stays text"(page) {
    await page.fill("#search", "onerror");
    await page.locator("#matrix tr", { hasText: MARKUP }).locator("button").first().click();
    const detail = await page.innerText("#detail");
    assert.equal(detail.split(MARKUP).length, 4, detail);
    assert.ok(detail.includes("javascript:alert(3)"));
    assert.equal(await page.locator('img, a[href^="javascript"]').count(), 0);
  },
};

/** Runs `act` on an open page, and fails on any error, alert or use of the network. */
async function onPage(screen, url, act) {
  const context = await browser.newContext(screen);
  context.setDefaultTimeout(60_000);
  const surprises = [];
  context.on("weberror", (error) => surprises.push(error.error().message));
  context.on("console", (message) => surprises.push(message.text()));
  context.on("dialog", (dialog) => surprises.push(dialog.message()) && dialog.dismiss());
  context.on("request", (sent) => sent.url().startsWith("file:") || surprises.push(sent.url()));
  try {
    const page = await context.newPage();
    await page.goto(url);
    assert.deepEqual(surprises, []);
    await act(page);
    assert.deepEqual(surprises, []);
  } finally {
    await context.close();
  }
}

for (const [name, screen] of Object.entries(SCREENS)) {
  describe(`on a ${name}`, () => {
    for (const [behaviour, act] of Object.entries(BEHAVIOURS)) {
      test(behaviour, () => onPage(screen, address, act));
    }
  });
}

test("a green audit says yes, and shows no blockers", () => {
  const known = entry({ test: "b", all: "fail", reason: "Known.", permanent: true });
  const green = new Project(process.env.GPU_EXPECT, known);
  green.commit("2026-03-01");
  green.report("gb10", ["a", "b"], { b: { message: "no" } });
  return onPage(SCREENS.desktop, green.page("audit.html"), async (page) => {
    assert.match(await page.innerText("#answer"), /^Yes, 0.68.0 may be cut.*2 tests on 1 device/s);
    assert.ok(await page.isHidden("#blockers"));
  });
});

test("a fault of a whole run is a blocker too", () => {
  project.write("gated.toml", "version = 1\n[run]\nmin-passed = { gpu = 1000 }");
  const gated = project.page("gated.html", "--manifest", "gated.toml");
  return onPage(SCREENS.desktop, gated, async (page) => {
    assert.match(await card(page, "3 faults in runs").innerText(), /min-passed asks for 1000/);
  });
});
