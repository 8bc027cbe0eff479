// What blocks the release. Each kind says why it does, and what to do about it.

import { audit, columnOf, detailOf, entryOf, textAt } from "./data.js";
import { byId, counted, facts, growingList, make, prose } from "./dom.js";
import { entryItem, placeOf } from "./entries.js";
import { resultButton, testName } from "./result.js";

/** @import { Problem, Test } from "./data.js" */

/**
 * A kind of blocker. Its title is a number, and then `one` or `many`.
 * @typedef {{one: string, many: string, advice: string}} Kind
 * @typedef {{test: Test, column: number}} Result
 */

/**
 * By the letter of the verdict.
 * @type {Record<string, Kind>}
 */
const RED_RESULTS = {
  F: {
    one: "unexpected failure",
    many: "unexpected failures",
    advice:
      "No entry accepts what happened here. Fix the cause or, if the release may have it, " +
      "record it as a known divergence with `gpu-expect update`.",
  },
  U: {
    one: "unexpected pass",
    many: "unexpected passes",
    advice:
      "An entry expects a failure here, so it would hide one that came back. " +
      "Take the test out of that entry; `gpu-expect update` does so.",
  },
};

/**
 * By an entry's finding.
 * @type {Record<string, Kind>}
 */
const ENTRY_FINDINGS = {
  due: {
    one: "known divergence is due",
    many: "known divergences are due",
    advice:
      "Its fix was promised by now. Fix it and remove the entry, " +
      "or agree on a later deadline and write that in `until`.",
  },
  untracked: {
    one: "known divergence has no plan",
    many: "known divergences have no plan",
    advice:
      "Without an issue and a deadline it would be forgotten. " +
      "Give the entry `issue` and `until`, or `permanent = true` if it is by design.",
  },
  fixed: {
    one: "entry is no longer needed",
    many: "entries are no longer needed",
    advice:
      "Its tests passed on every real device that ran them, and it would hide a relapse. " +
      "Remove the entry.",
  },
  orphan: {
    one: "entry names a test that does not exist",
    many: "entries name tests that do not exist",
    advice:
      "The test was renamed or removed, so the entry no longer covers it. " +
      "Correct the name or remove it, or add `optional = true` if the test may be absent.",
  },
  unverified: {
    one: "known divergence is unverified",
    many: "known divergences are unverified",
    advice:
      "No report from a real device covers it, and this audit is strict. " +
      "Run its tests on such a device, and add the report.",
  },
};

/**
 * By a problem's kind.
 * @type {Record<string, Kind>}
 */
const RUN_PROBLEMS = {
  red: {
    one: "fault in a run",
    many: "faults in runs",
    advice:
      "The run is red with no test to blame, so its passes show too little. " +
      "Mend what it says below, and run it again.",
  },
  incomplete: {
    one: "incomplete run",
    many: "incomplete runs",
    advice: "Some tests have no result, and any of them might fail. Run it again to its end.",
  },
  "absent-shard": {
    one: "run lacks a shard",
    many: "runs lack a shard",
    advice:
      "The suite was split, and the tests of one part have no result. " +
      "Add that shard's report, from the same commit.",
  },
  "absent-device": {
    one: "required device has no run",
    many: "required devices have no run",
    advice: "Nothing shows that the release works there. Run the tests on one, and add the report.",
  },
};

/**
 * The card for one kind of blocker, and its title. Nothing if there is none.
 * @template T
 * @param {Kind} kind
 * @param {T[]} items
 * @param {(item: T) => HTMLLIElement} draw
 * @returns {{title: string, card: HTMLElement}[]}
 */
function blockerCard(kind, items, draw) {
  if (items.length === 0) {
    return [];
  }
  const title = counted(items.length, kind.one, kind.many);
  const heading = make("h3", { class: "red toned" }, title);
  const header = make("header", {}, heading, make("p", {}, ...prose(kind.advice)));
  const card = make("article", { class: "card" }, header, ...growingList(items, 5, draw));
  return [{ title, card }];
}

/**
 * @param {string} letter
 * @returns {Result[]}
 */
function resultsWith(letter) {
  const tests = audit.tests.filter((test) => test.cells.includes(letter));
  return tests.flatMap((test) => {
    const columns = [...audit.devices.keys()].filter((column) => test.cells[column] === letter);
    return columns.map((column) => ({ test, column }));
  });
}

/**
 * @param {Result} result
 * @returns {HTMLLIElement}
 */
function redItem({ test, column }) {
  const detail = detailOf(test, column);
  const entry = entryOf(detail);
  const [firstLine] = textAt(detail?.message).trim().split("\n", 1);
  const opening = firstLine.length > 200 ? `${firstLine.slice(0, 200)}…` : firstLine;

  const name = make("p", { class: "name" }, make("b", {}, ...testName(test)));
  const expected = entry ? `${placeOf(entry)}, expects ${textAt(detail?.expected)}` : "";
  const about = facts(audit.devices[column].memory, textAt(detail?.since), expected);
  const what = make("div", {}, name, make("p", { class: "name" }, opening), about);
  return make("li", { class: "red-test" }, what, resultButton(test, column));
}

/**
 * @param {Problem} problem
 * @returns {HTMLLIElement}
 */
function problemItem({ device, message, remedy, output }) {
  const memory = audit.devices[columnOf(device)]?.memory ?? "";
  const where = make("div", {}, make("b", {}, device), facts(memory));
  const what = make("div", {}, make("p", {}, message), facts(remedy ?? ""));
  if (output) {
    what.append(make("details", {}, make("summary", {}, "Its output"), make("pre", {}, output)));
  }
  return make("li", { class: "pair" }, where, what);
}

/**
 * Draws the blockers.
 * @returns {string[]} the title of each kind that there is
 */
export function showBlockers() {
  const cards = [];
  for (const [letter, kind] of Object.entries(RED_RESULTS)) {
    cards.push(...blockerCard(kind, resultsWith(letter), redItem));
  }
  for (const [name, kind] of Object.entries(RUN_PROBLEMS)) {
    const problems = audit.problems.filter((problem) => problem.kind === name);
    cards.push(...blockerCard(kind, problems, problemItem));
  }
  for (const [finding, kind] of Object.entries(ENTRY_FINDINGS)) {
    if (finding !== "unverified" || audit.strict) {
      const entries = audit.entries.filter((entry) => entry.findings.includes(finding));
      cards.push(...blockerCard(kind, entries, entryItem));
    }
  }
  byId("blockers").hidden = cards.length === 0;
  byId("blockers").append(...cards.map(({ card }) => card));
  return cards.map(({ title }) => title);
}
