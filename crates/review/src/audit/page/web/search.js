// Picks the tests that a view asks for.

import { audit, columnOf, detailOf, entryOf, NOT_RUN } from "./data.js";
import { resultWords } from "./result.js";

/** @import { Entry, Test } from "./data.js" */
/** @import { View } from "./view.js" */

/**
 * The letters that each choice of verdict stands for.
 * @type {Map<string, string>}
 */
export const VERDICT_CHOICES = new Map([
  ["red", "FU"],
  ["failed", "F"],
  ["unexpected-pass", "U"],
  ["diverged", "d"],
  ["skipped", "s"],
  ["passed", "p"],
]);

/** @typedef {(test: Test, column: number) => boolean} ResultFilter */

/**
 * The columns to show: that of the chosen device, or else all.
 * @param {View} view
 * @returns {number[]}
 */
export function columnsOf(view) {
  const chosen = columnOf(view.device);
  return chosen < 0 ? [...audit.devices.keys()] : [chosen];
}

/**
 * The tests with one result that meets the device, the verdict and the search.
 * @param {View} view
 * @returns {Test[]}
 */
export function testsOf(view) {
  const columns = columnsOf(view);
  const letters = VERDICT_CHOICES.get(view.verdict);
  const filters = searchFilters(view.search.trim());
  if (view.entry) {
    filters.push((test, column) => detailOf(test, column)?.line === Number(view.entry));
  }

  /** @type {ResultFilter} */
  const isWanted = (test, column) => {
    const letter = test.cells[column];
    const hasVerdict = letters ? letters.includes(letter) : letter !== NOT_RUN;
    return hasVerdict && filters.every((filter) => filter(test, column));
  };
  return audit.tests.filter((test) => columns.some((column) => isWanted(test, column)));
}

/**
 * Finds any of the search's words, in any letter case.
 * @param {string[]} words
 * @param {string} [flags]
 * @returns {RegExp}
 */
export function anyOf(words, flags = "") {
  const literals = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return new RegExp(`(${literals.join("|")})`, `i${flags}`);
}

/**
 * @param {string} search
 * @returns {string[]}
 */
export function wordsOf(search) {
  return search.split(/\s+/).filter(Boolean);
}

/**
 * A search with `*` is a pattern for whole names, as in the manifest, if some
 * name fits it. Any other search is words that must all occur.
 * @param {string} search
 * @returns {ResultFilter[]}
 */
function searchFilters(search) {
  if (search.includes("*")) {
    const pieces = search.split("*");
    /** @param {Test} test */
    const fitsTest = (test) => hasSpelling(test, (name) => fits(pieces, name));
    if (audit.tests.some(fitsTest)) {
      return [fitsTest];
    }
  }
  return wordsOf(search).map(wordFilter);
}

/**
 * @param {Test} test
 * @param {(name: string) => boolean} accepts
 * @returns {boolean}
 */
function hasSpelling(test, accepts) {
  return accepts(test.name) || (test.aliases?.some(accepts) ?? false);
}

/**
 * Whether a name is these pieces, with anything between them.
 * @param {string[]} pieces at least two
 * @param {string} name
 * @returns {boolean}
 */
function fits(pieces, name) {
  const last = pieces[pieces.length - 1];
  let from = pieces[0].length;
  if (!name.startsWith(pieces[0]) || !name.endsWith(last)) {
    return false;
  }
  for (const piece of pieces.slice(1, -1)) {
    const at = name.indexOf(piece, from);
    if (at < 0) {
      return false;
    }
    from = at + piece.length;
  }
  return from <= name.length - last.length;
}

/**
 * Accepts the results that have this word in their name, suite, device, entry,
 * verdict, failure or output.
 * @param {string} word
 * @returns {ResultFilter}
 */
function wordFilter(word) {
  const expression = anyOf([word]);
  /** @param {string} text */
  const has = (text) => expression.test(text);

  // Many results share each of these, so each is searched once.
  const suites = audit.suites.map(has);
  const devices = audit.devices.map((device) => has(`${device.name} ${device.memory}`));
  const texts = audit.texts.map(has);
  /** @type {Set<Entry | undefined>} */
  const entries = new Set(audit.entries.filter((one) => has(`${one.reason} ${one.issue ?? ""}`)));

  return (test, column) => {
    if (suites[test.suite] || devices[column] || hasSpelling(test, has)) {
      return true;
    }
    const detail = detailOf(test, column);
    const places = [detail?.message, detail?.notes, detail?.output];
    const isInText = places.some((place) => typeof place === "number" && texts[place]);
    return isInText || has(resultWords(test, column)) || entries.has(entryOf(detail));
  };
}
