// One test's result on one device, as a button that opens its detail.

import { audit, detailOf, VERDICTS } from "./data.js";
import { make } from "./dom.js";
import { enterDetail } from "./view.js";

/** @import { Test } from "./data.js" */
/** @import { Content } from "./dom.js" */

/**
 * The word for an outcome that is neither a pass nor a plain failure.
 * @type {Record<string, string>}
 */
const OUTCOME_WORDS = {
  crash: "crashed",
  timeout: "timed out",
  withheld: "withheld",
  guarded: "guarded",
  missing: "no result",
};

/**
 * A result in a word or two, such as "crashed" or "known failure".
 * @param {Test} test
 * @param {number} column
 * @returns {string}
 */
export function resultWords(test, column) {
  const letter = test.cells[column];
  const outcome = detailOf(test, column)?.outcome ?? "pass";
  if (letter === "d") {
    const isWithheld = outcome === "withheld" || outcome === "skip";
    return isWithheld ? "withheld" : `known ${outcome === "fail" ? "failure" : outcome}`;
  }
  if (letter === "F" && outcome === "pass") {
    return "must not run";
  }
  return OUTCOME_WORDS[outcome] ?? VERDICTS[letter].word;
}

/**
 * A test's name, after its suite if there are several.
 * @param {Test} test
 * @returns {Content[]}
 */
export function testName(test) {
  if (audit.suites.length === 1) {
    return [test.name];
  }
  return [make("span", { class: "dim" }, `${audit.suites[test.suite]} `), test.name];
}

/**
 * @param {Test} test
 * @param {number} column
 * @returns {HTMLButtonElement}
 */
export function resultButton(test, column) {
  const { tone, sign } = VERDICTS[test.cells[column]];
  const words = resultWords(test, column);
  const suite = audit.suites[test.suite];
  const device = audit.devices[column].name;
  const inSuite = audit.suites.length > 1 ? ` in ${suite}` : "";

  const attributes = {
    type: "button",
    class: `result ${tone}`,
    "aria-label": `${test.name}${inSuite} on ${device}: ${words}`,
    "aria-haspopup": "dialog",
  };
  const where = make("span", { class: "where" }, device);
  const button = make("button", attributes, `${sign}\u00a0${words}`, where);
  button.addEventListener("click", () => enterDetail({ test: test.name, suite, on: device }));
  return button;
}
