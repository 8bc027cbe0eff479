// What the audit is of, its answer, and the devices and runs behind it.

import { audit } from "./data.js";
import { byId, counted, digits, facts, growingList, make, outward } from "./dom.js";
import { VERDICT_CHOICES } from "./search.js";
import { viewLink } from "./view.js";

/** @import { Device, Run } from "./data.js" */
/** @import { Content } from "./dom.js" */

/** Each is a choice of verdict and a class of the style sheet, with its word. */
const SHARES = [
  { verdict: "red", word: "red" },
  { verdict: "diverged", word: "known" },
  { verdict: "skipped", word: "skipped" },
  { verdict: "passed", word: "passed" },
];

/** As many digits of a commit as people read. */
const SHORT_COMMIT = 10;

/**
 * "2027-03-01 02:30 UTC".
 * @param {string} time in RFC 3339 and UTC
 * @returns {string}
 */
function toTheMinute(time) {
  return `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;
}

/** @returns {Content[]} */
function commitLine() {
  const times = audit.runs.map((run) => run.time);
  const newest = times.sort().at(-1);
  const tested = newest ? `Last run ${toTheMinute(newest)}.` : "No report was given.";
  if (!audit.commit) {
    return [tested];
  }
  const { id, link, date, others } = audit.commit;
  return [
    "Commit ",
    outward(link, make("code", {}, id.slice(0, SHORT_COMMIT))),
    date ? ` of ${date}` : "",
    others ? `, and ${counted(others, "other commit")}` : "",
    `. ${tested}`,
  ];
}

export function showHeading() {
  const title = `GPU test audit for ${audit.milestone}`;
  document.title = `${audit.project}: ${title}`;
  byId("project").textContent = audit.project;
  byId("title").textContent = title;
  byId("commit").append(...commitLine());
  byId("manifest").textContent = audit.manifest;
  byId("made").textContent = audit.made;
}

/** @returns {string} */
function groundsForYes() {
  const tests = counted(audit.tests.length, "test");
  const devices = counted(audit.devices.length, "device");
  const red = audit.runs.length ? `Nothing is red in ${tests} on ${devices}.` : "No test was run.";
  const unverified = audit.entries.filter((entry) => entry.findings.includes("unverified"));
  const known = counted(audit.entries.length, "known divergence");
  const unseen = unverified.length ? `, ${unverified.length} not yet seen on a real device` : "";
  const caveats = audit.caveats.length ? ` But ${audit.caveats.join("; ")}.` : "";
  return `${red} ${known}, none due${unseen}.${caveats}`;
}

/** @param {string[]} blockers the title of each kind of blocker */
export function showAnswer(blockers) {
  const { may_cut: mayCut, is_blocked: isBlocked, milestone } = audit;
  const unblocked = mayCut ? `Yes, ${milestone} may be cut.` : "Only the manifest was judged.";
  const answer = isBlocked ? `No, do not cut ${milestone}.` : unblocked;
  const grounds = isBlocked ? `${blockers.join("; ")}.` : groundsForYes();
  const isSure = mayCut && audit.caveats.length === 0;
  byId("answer").className = isBlocked ? "red" : isSure ? "passed" : "diverged";
  byId("answer").append(make("strong", {}, answer), " ", grounds);
}

/**
 * How many of a device's cells have each letter.
 * @param {number} column
 * @returns {Map<string, number>}
 */
function countLetters(column) {
  const counts = new Map();
  for (const { cells } of audit.tests) {
    counts.set(cells[column], (counts.get(cells[column]) ?? 0) + 1);
  }
  return counts;
}

/**
 * @param {Device} device
 * @param {number} column
 * @returns {HTMLLIElement}
 */
function deviceItem({ name, memory }, column) {
  const counts = countLetters(column);
  const bar = make("div", { class: "bar", "aria-hidden": "true" });
  const links = [];
  for (const { verdict, word } of SHARES) {
    const wanted = [...(VERDICT_CHOICES.get(verdict) ?? "")];
    const number = wanted.reduce((sum, letter) => sum + (counts.get(letter) ?? 0), 0);
    if (number > 0) {
      const words = `${digits(number)} ${word}`;
      const attributes = { class: `${verdict} toned`, "aria-label": `${words} on ${name}` };
      links.push(viewLink({ device: name, verdict }, attributes, words));
      bar.append(make("span", { class: verdict, style: `flex: ${number}` }));
    }
  }
  const problems = audit.problems.filter((problem) => problem.device === name).length;
  if (problems > 0) {
    const words = `blocked by ${counted(problems, "fault")} in its runs`;
    links.unshift(make("span", { class: "red toned" }, words));
    bar.prepend(make("span", { class: "red", style: `flex: ${audit.tests.length}` }));
  }
  const title = viewLink({ device: name }, {}, make("b", {}, name));
  return make("li", {}, title, facts(memory), bar, facts(...links));
}

export function showDevices() {
  byId("devices").append(...audit.devices.map(deviceItem));
}

export function showWarnings() {
  const list = growingList(audit.warnings, 5, (warning) => make("li", {}, warning));
  byId("warnings").hidden = audit.warnings.length === 0;
  byId("warnings").append(make("div", { class: "card" }, ...list));
}

/**
 * @param {Run} run
 * @returns {HTMLLIElement}
 */
function runItem(run) {
  const what = make("p", {}, make("span", { class: "name" }, run.label), ` on ${run.device}`);
  const about = facts(
    toTheMinute(run.time),
    run.commit ? `commit ${run.commit.slice(0, SHORT_COMMIT)}` : "",
    run.full ? "every test" : "only some tests",
  );
  const counts = facts(
    `${digits(run.passed)} passed`,
    `${digits(run.diverged)} known`,
    `${digits(run.skipped)} skipped`,
    make("span", { class: run.red ? "red toned" : "" }, `${digits(run.red)} red`),
    run.is_troubled ? make("span", { class: "red toned" }, "blocks the release") : "",
  );
  return make("li", { class: "pair" }, what, make("div", {}, counts, about));
}

export function showRuns() {
  byId("runs").hidden = audit.runs.length === 0;
  byId("runs").append(make("div", { class: "card" }, ...growingList(audit.runs, 20, runItem)));
}
