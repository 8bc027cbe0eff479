// The table of tests and devices, with its controls and pages.

import { audit, columnOf, NOT_RUN, VERDICTS } from "./data.js";
import { byId, counted, digits, make } from "./dom.js";
import { followArrowKeys, setTabStop } from "./keys.js";
import { resultButton, testName } from "./result.js";
import { columnsOf, testsOf, VERDICT_CHOICES } from "./search.js";
import { changeView, watchView } from "./view.js";

/** @import { Test } from "./data.js" */
/** @import { View } from "./view.js" */

/** Rows drawn at once, so that the page stays quick with any number of tests. */
const PAGE_ROWS = 50;

const GRAVEST_FIRST = [...Object.keys(VERDICTS), NOT_RUN];

/** In pixels: the least room for the names, and the bounds of a device's column. */
const NAME_WIDTH = 200;
const NARROWEST_COLUMN = 120;
const WIDEST_COLUMN = 190;
/** About what A4 and Letter paper leave, in pixels. */
const PAPER_WIDTH = 700;

const matrix = /** @type {HTMLTableElement} */ (byId("matrix"));
const matrixBody = matrix.tBodies[0];
const controls = {
  search: /** @type {HTMLInputElement} */ (byId("search")),
  verdict: /** @type {HTMLSelectElement} */ (byId("verdict")),
  device: /** @type {HTMLSelectElement} */ (byId("device")),
};

/** What is drawn. `key` tells whether another view would draw the same. */
let drawn = {
  key: "",
  tests: /** @type {Test[]} */ ([]),
  columns: /** @type {number[]} */ ([]),
  page: 1,
  pages: 1,
};

/**
 * @param {number} column
 * @returns {HTMLElement}
 */
function deviceHeading(column) {
  const { name, memory } = audit.devices[column];
  const note = make("div", { class: "dim" }, memory);
  return make("th", { scope: "col" }, make("div", {}, make("b", {}, name)), note);
}

/**
 * @param {Test} test
 * @returns {HTMLElement}
 */
function testRow(test) {
  // Stacked results name their devices, so the gravest can come first.
  const gravity = (/** @type {number} */ column) => GRAVEST_FIRST.indexOf(test.cells[column]);
  const isStacked = matrix.classList.contains("stacked");
  const columns = [...drawn.columns].sort((a, b) => (isStacked ? gravity(a) - gravity(b) : 0));
  const cells = columns.map((column) =>
    test.cells[column] === NOT_RUN
      ? make("td", { class: "absent" }, "not run")
      : make("td", {}, resultButton(test, column)),
  );
  return make("tr", {}, make("th", { scope: "row", class: "name" }, ...testName(test)), ...cells);
}

/** @param {Test[]} tests */
function drawRows(tests) {
  const rows = document.createDocumentFragment();
  for (const test of tests) {
    rows.append(testRow(test));
  }
  matrixBody.replaceChildren(rows);
  setTabStop(matrixBody);
}

/**
 * Sizes the columns, or stacks the results under each name where they do not fit.
 * @param {number} width
 */
function fitColumns(width = byId("tests").clientWidth) {
  const columns = drawn.columns.length;
  const share = Math.max((width * 0.6) / columns, NARROWEST_COLUMN);
  const column = Math.min(share, WIDEST_COLUMN, width * 0.42);
  matrix.style.setProperty("--column", `${column}px`);
  matrix.classList.toggle("stacked", columns > 1 && NAME_WIDTH + columns * column > width);
}

function drawPage() {
  const { tests, page, pages } = drawn;
  const from = (page - 1) * PAGE_ROWS;
  const to = Math.min(from + PAGE_ROWS, tests.length);
  fitColumns();
  drawRows(tests.slice(from, to));
  byId("pager").hidden = pages === 1;
  byId("range").textContent = `${digits(from + 1)} to ${digits(to)} of ${digits(tests.length)}`;
  // A button that is really disabled would drop the focus.
  byId("previous").setAttribute("aria-disabled", String(page === 1));
  byId("next").setAttribute("aria-disabled", String(page === pages));
}

/**
 * How many tests are found, and by what. On paper nothing else says so.
 * @param {number} found
 * @param {View} view
 * @returns {string}
 */
function countInWords(found, view) {
  const { search, verdict, device } = controls;
  const all = counted(audit.tests.length, "test");
  const filters = [
    search.value.trim() && `“${search.value.trim()}”`,
    verdict.value && verdict.selectedOptions[0].text.toLowerCase(),
    device.value && `on ${device.value}`,
    view.entry && `decided by line ${view.entry}`,
  ].filter(Boolean);
  const gone = [view.device, view.on].find((name) => name && columnOf(name) < 0);
  const note = gone ? `. This audit has no device “${gone}”.` : "";
  return (filters.length ? `${digits(found)} of ${all}: ${filters.join(", ")}` : all) + note;
}

/** @param {View} view */
function drawTable(view) {
  // An address may come from another audit, which had other devices.
  controls.device.value = columnOf(view.device) < 0 ? "" : view.device;
  controls.verdict.value = VERDICT_CHOICES.has(view.verdict) ? view.verdict : "";
  if (controls.search.value !== view.search) {
    controls.search.value = view.search;
  }

  // To open a detail must not redraw the button that the focus returns to.
  const key = JSON.stringify([view.search, view.verdict, view.device, view.entry, view.page]);
  if (key === drawn.key) {
    return;
  }
  const tests = testsOf(view);
  const pages = Math.max(Math.ceil(tests.length / PAGE_ROWS), 1);
  const page = Math.min(Math.max(Number.parseInt(view.page, 10) || 1, 1), pages);
  drawn = { key, tests, columns: columnsOf(view), page, pages };

  const first = make("th", { scope: "col" }, make("b", {}, "Test"));
  matrix.tHead?.replaceChildren(make("tr", {}, first, ...drawn.columns.map(deviceHeading)));
  byId("count").textContent = countInWords(tests.length, view);
  byId("clear").hidden = !view.entry && !Object.values(controls).some((control) => control.value);
  drawPage();
}

/**
 * Turns the page, and brings its first row into view. The focus stays on the
 * button, which stays on the screen.
 * @param {number} step
 */
function turnPage(step) {
  const page = drawn.page + step;
  if (page >= 1 && page <= drawn.pages) {
    changeView({ page: page === 1 ? "" : String(page) });
    byId("found").scrollIntoView();
  }
}

function followControls() {
  const { search, verdict, device } = controls;
  byId("controls").addEventListener("input", () => {
    changeView({ search: search.value, verdict: verdict.value, device: device.value, page: "" });
  });
  byId("controls").addEventListener("submit", (event) => event.preventDefault());
  byId("clear").addEventListener("click", () => {
    changeView({ search: "", verdict: "", device: "", entry: "", page: "" });
    byId("tests-title").focus();
  });
  byId("previous").addEventListener("click", () => turnPage(-1));
  byId("next").addEventListener("click", () => turnPage(1));
}

export function showTable() {
  byId("tests").hidden = audit.tests.length === 0;
  for (const { name } of audit.devices) {
    controls.device.append(make("option", { value: name }, name));
  }
  followControls();
  followArrowKeys(matrixBody);
  addEventListener("resize", () => {
    const wasStacked = matrix.classList.contains("stacked");
    fitColumns();
    if (wasStacked !== matrix.classList.contains("stacked")) {
      drawPage();
    }
  });
  addEventListener("beforeprint", () => {
    fitColumns(PAPER_WIDTH);
    drawRows(drawn.tests);
  });
  addEventListener("afterprint", drawPage);
  watchView(drawTable);
}
