// Times the audit page of 50,000 tests on three devices in Chromium, and prints
// the median seconds to open it and for its slowest filter.
//
// Usage: node benches/page.cjs PATH-TO-GPU-EXPECT

const { Project, entry, launchChromium } = require("../tests/browser/project.cjs");

/** @import { Browser, Page } from "playwright-core" */

const TESTS = 50_000;
const ROUNDS = 5;

/**
 * One test in ten diverges on unified memory, and one in a hundred is red.
 * @param {string} command
 * @returns {string} the page's address
 */
function makePage(command) {
  const names = Array.from({ length: TESTS }, (_, at) => `module_${at % 500}::case_${at}`);
  const entries = Array.from({ length: 50 }, (_, at) =>
    entry({ test: `module_${at}::*`, unified: "fail", reason: `Known ${at}.`, permanent: true }),
  );
  /** @param {number} modules how many of them fail */
  const failures = (modules) => {
    const failing = names.filter((_, at) => at % 500 < modules);
    const body = "at a frame of the backtrace\n".repeat(20);
    return Object.fromEntries(failing.map((name) => [name, { message: name, body: name + body }]));
  };
  const project = new Project(command, entries.join(""));
  project.commit("2026-03-01");
  project.report("gb10", names, failures(50));
  project.report("gh200", names, failures(5));
  project.report("h100", names, {});
  return project.page("audit.html");
}

/**
 * The seconds from the start of `act` until the page has been painted again.
 * @param {Page} page
 * @param {() => Promise<unknown>} act
 * @returns {Promise<number>}
 */
async function seconds(page, act) {
  const start = performance.now();
  await act();
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  return (performance.now() - start) / 1000;
}

/**
 * @param {Browser} browser
 * @param {string} address
 * @returns {Promise<{open: number, filter: number}>}
 */
async function round(browser, address) {
  const page = await browser.newPage();
  const open = await seconds(page, () => page.goto(address));
  await page.getByText("50,000 tests", { exact: true }).waitFor();
  const filters = [];
  for (const search of ["case_4999", "module_7::*", "backtrace", "absent", ""]) {
    filters.push(await seconds(page, () => page.fill("#search", search)));
  }
  filters.push(await seconds(page, () => page.selectOption("#verdict", "red")));
  await page.getByText("500 of 50,000 tests").waitFor();
  await page.close();
  return { open, filter: Math.max(...filters) };
}

/** @param {number[]} numbers */
function median(numbers) {
  return numbers.sort((a, b) => a - b)[Math.floor(numbers.length / 2)];
}

async function main() {
  const address = makePage(process.argv[2]);
  const browser = await launchChromium();
  try {
    const rounds = [];
    while (rounds.length < ROUNDS) {
      rounds.push(await round(browser, address));
    }
    console.log(median(rounds.map(({ open }) => open)), median(rounds.map(({ filter }) => filter)));
  } finally {
    await browser.close();
  }
}

main();
