// The manifest's entries.

import { audit } from "./data.js";
import { byId, counted, facts, growingList, make, outward } from "./dom.js";
import { viewLink } from "./view.js";

/** @import { Entry } from "./data.js" */
/** @import { Content } from "./dom.js" */

/**
 * "expectations.toml, line 12".
 * @param {Entry} entry
 * @returns {string}
 */
export function placeOf(entry) {
  return `${audit.manifest}, line ${entry.line}`;
}

/**
 * @param {Entry} entry
 * @returns {Content}
 */
export function issueOf(entry) {
  return entry.issue ? outward(entry.issue_link, entry.issue) : "";
}

/**
 * @param {Entry} entry
 * @returns {string}
 */
export function deadlineOf(entry) {
  if (entry.until === "permanent") {
    return "by design";
  }
  return entry.until === "untracked" ? "no deadline" : `to be fixed by ${entry.until}`;
}

/**
 * What real devices showed of the entry.
 * @param {Entry} entry
 * @returns {string}
 */
function evidenceOf(entry) {
  if (entry.flaky?.attempts) {
    return `flaky: failed ${entry.flaky.failed} of ${entry.flaky.attempts} attempts`;
  }
  if (entry.last_tried) {
    return `last tried on ${entry.last_tried.slice(0, 10)}`;
  }
  if (entry.findings.includes("unverified")) {
    return "not yet seen on a real device";
  }
  return entry.findings.includes("confirmed") ? "seen on a real device" : "";
}

/**
 * An entry's patterns, each a link to its tests. Those that match none come first.
 * @param {Entry} entry
 * @returns {HTMLElement[]}
 */
function patternsOf(entry) {
  const orphans = new Set(entry.orphans);
  const patterns = [...orphans, ...entry.tests.filter((pattern) => !orphans.has(pattern))];
  return growingList(patterns, 5, (pattern) => {
    if (orphans.has(pattern)) {
      const note = make("span", { class: "red toned small" }, " matches no test");
      return make("li", {}, make("span", { class: "name" }, pattern), note);
    }
    const view = { entry: String(entry.line), search: entry.tests.length > 1 ? pattern : "" };
    return make("li", {}, viewLink(view, { class: "name" }, pattern));
  });
}

/**
 * @param {number} red
 * @returns {string}
 */
function redNote(red) {
  return `It does not accept ${counted(red, "red result")} of its tests, and they block the release.`;
}

/**
 * @param {Entry} entry
 * @returns {HTMLLIElement}
 */
export function entryItem(entry) {
  const about = [
    make("p", {}, entry.reason),
    entry.red ? make("p", { class: "red toned" }, redNote(entry.red)) : "",
    facts(entry.expectation, evidenceOf(entry)),
    facts(issueOf(entry), deadlineOf(entry), placeOf(entry)),
  ];
  const patterns = make("div", {}, ...patternsOf(entry));
  return make("li", { class: "pair" }, patterns, make("div", {}, ...about));
}

export function showKnownDivergences() {
  const entries = audit.entries.filter((entry) => !entry.blocks);
  byId("known").hidden = entries.length === 0;
  byId("known").append(make("div", { class: "card" }, ...growingList(entries, 20, entryItem)));
}
