// @ts-check
"use strict";

/**
 * @typedef {{line: number, tests: string[], expects: string, reason: string, issue: ?string, link: ?string,
 *   until: string, findings: string[], blocks: boolean, flaky?: {failed: number, attempts: number}, orphans?: string[]}} Entry
 * @typedef {{column: number, verdict: string, outcome: string, expected: string, line: ?number, message: string}} Detail
 * @typedef {{suite: string, name: string, cells: string, details?: Detail[]}} Row
 * @typedef {{device: string, suite: string, time: string, commit: ?string, full: boolean, passed: number,
 *   diverged: number, skipped: number, red: number}} Run
 * @typedef {{milestone: string, may_cut: boolean, answer: string, entries: Entry[], runs: Run[], warnings: string[],
 *   problems: {kind: string, device: string, message: string}[], matrix: {devices: string[], rows: Row[]}}} Audit
 * @typedef {Node | string} Content
 */

/** Rows drawn at once, so that the page stays quick with any number of tests. */
const PAGE = 100;

/** @type {Record<string, string>} */
const LABELS = { p: "✓ pass", d: "◆ diverges", s: "○ skipped", U: "! UNEXPECTED PASS", F: "✕ FAILED" };

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Audit} */
const audit = JSON.parse(byId("data").textContent ?? "");
const entryAt = new Map(audit.entries.map((entry) => [entry.line, entry]));

/**
 * Strings become text nodes, never markup.
 * @param {string} tag @param {object} properties @param {...Content} content
 * @returns {HTMLElement}
 */
function make(tag, properties, ...content) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...content);
  return element;
}

/**
 * Adds a table with pages to a section.
 * @template T
 * @param {string} section @param {string[]} head @param {(item: T) => Content[]} cells
 * @returns {(items: T[]) => void} shows these items, from their first page
 */
function pagedTable(section, head, cells) {
  const body = make("tbody", {});
  const pages = make("div", { className: "pages", role: "status" });
  const top = make("thead", {}, make("tr", {}, ...head.map((text) => make("th", { scope: "col" }, text))));
  byId(section).append(make("table", {}, top, body), pages);
  /** @param {T[]} items @param {number} from */
  const show = (items, from) => {
    const to = Math.min(from + PAGE, items.length);
    const rows = items.slice(from, to).map((item) => make("tr", {}, ...cells(item).map((cell) => make("td", {}, cell))));
    body.replaceChildren(...rows);
    pages.replaceChildren(items.length === 0 ? "Nothing matches." : "");
    if (items.length > PAGE) {
      pages.append(
        make("button", { disabled: from === 0, onclick: () => show(items, from - PAGE) }, "Previous"),
        `${from + 1} to ${to} of ${items.length}`,
        make("button", { disabled: to === items.length, onclick: () => show(items, to) }, "Next"),
      );
    }
  };
  return (items) => show(items, 0);
}

/** @param {Entry} entry @returns {Content} */
const issueOf = (entry) => (entry.link ? make("a", { href: entry.link, rel: "noreferrer" }, entry.link) : (entry.issue ?? ""));

/** @param {Entry} entry @returns {string} */
function findingsOf(entry) {
  const words = entry.findings.map((word) => (word === "orphan" ? `orphan (${entry.orphans?.join(", ")})` : word));
  if (entry.flaky?.attempts) words.push(`failed ${entry.flaky.failed} of ${entry.flaky.attempts} attempts`);
  return words.join(", ");
}

/** @param {string} section @param {Entry[]} entries */
function showEntries(section, entries) {
  byId(section).hidden = entries.length === 0;
  /** @param {Entry} entry */
  const cells = (entry) => {
    const tests = entry.tests.slice(0, 5).join(", ") + (entry.tests.length > 5 ? ` and ${entry.tests.length - 5} more` : "");
    const findings = make(entry.blocks ? "strong" : "span", {}, findingsOf(entry));
    return [`${entry.line}`, findings, make("div", { className: "name" }, tests), entry.expects, entry.until, issueOf(entry), entry.reason];
  };
  pagedTable(section, ["line", "findings", "tests", "expected", "until", "issue", "reason"], cells)(entries);
}

/** @param {Row} row @param {number} column */
function openCell(row, column) {
  const detail = row.details?.find((own) => own.column === column);
  const entry = entryAt.get(detail?.line ?? 0);
  /** @type {[string, Content | undefined][]} */
  const facts = [
    ["suite", row.suite],
    ["device", audit.matrix.devices[column]],
    ["verdict", detail?.verdict ?? "pass"],
    ["outcome", detail?.outcome ?? "pass"],
    ["expected", (detail?.expected ?? "pass") + (entry ? `, by line ${entry.line}` : ", as no entry applies")],
    ["reason", entry?.reason],
    ["issue", entry && issueOf(entry)],
    ["until", entry?.until],
    ["findings", entry && findingsOf(entry)],
    ["message", detail?.message && make("pre", {}, detail.message)],
  ];
  byId("detail-title").textContent = row.name;
  byId("detail-facts").replaceChildren(...facts.flatMap(([key, value]) => (value ? [make("dt", {}, key), make("dd", {}, value)] : [])));
  /** @type {HTMLDialogElement} */ (byId("detail")).showModal();
}

function showTests() {
  const { devices, rows } = audit.matrix;
  byId("tests").hidden = rows.length === 0;
  const manySuites = rows.some((row) => row.suite !== rows[0].suite);
  /** @param {Row} row */
  const cells = (row) => [
    make("div", { className: "name" }, make("span", { className: "suite" }, manySuites ? `${row.suite} ` : ""), row.name),
    ...[...row.cells].map((letter, column) =>
      letter === "-" ? "" : make("button", { className: `cell-${letter}`, onclick: () => openCell(row, column) }, LABELS[letter]),
    ),
  ];
  const show = pagedTable("tests", ["test", ...devices], cells);
  const indexed = rows.map((row) => {
    const entries = (row.details ?? []).map((detail) => entryAt.get(detail.line ?? 0));
    const rank = [/[UF]/.test(row.cells), entries.some((entry) => entry?.blocks), row.cells.includes("d"), true].indexOf(true);
    const more = [...(row.details ?? []).map((detail) => detail.message), ...entries.flatMap((entry) => [entry?.reason, entry?.issue])];
    return { row, rank, text: [row.suite, row.name, ...more].join("\n").toLowerCase() };
  });
  indexed.sort((a, b) => a.rank - b.rank);

  byId("device").append(...devices.map((device, column) => make("option", { value: column }, device)));
  const filter = () => {
    const [search, verdict, device] = ["search", "verdict", "device"].map((id) => /** @type {HTMLInputElement} */ (byId(id)).value);
    const words = search.toLowerCase().split(/\s+/);
    const wanted = new RegExp(verdict ? `[${verdict}]` : "[^-]");
    const kept = indexed.filter(({ row, text }) => wanted.test(device ? row.cells[+device] : row.cells) && words.every((word) => text.includes(word)));
    show(kept.map(({ row }) => row));
  };
  byId("controls").addEventListener("input", filter);
  byId("controls").addEventListener("submit", (event) => event.preventDefault());
  filter();
}

function showRuns() {
  byId("runs").hidden = audit.runs.length === 0;
  /** @param {Run} run */
  const cells = (run) => [
    ...[run.device, run.suite, run.time.slice(0, 16), run.commit?.slice(0, 12) ?? "", run.full ? "full" : "partial"],
    ...[run.passed, run.diverged, run.skipped, run.red].map(String),
  ];
  pagedTable("runs", ["device", "suite", "time (UTC)", "commit", "run", "passed", "diverged", "skipped", "red"], cells)(audit.runs);
}

document.title = byId("title").textContent = `Audit for ${audit.milestone}`;
Object.assign(byId("answer"), { textContent: audit.answer, className: audit.may_cut ? "yes" : "no" });
for (const { kind, device, message } of audit.problems) byId("problems").append(make("li", {}, make("strong", {}, kind), ` on ${device}: ${message}`));
for (const warning of audit.warnings) byId("problems").append(make("li", {}, `warning: ${warning}`));
showEntries("blocking", audit.entries.filter((entry) => entry.blocks));
showTests();
showEntries("others", audit.entries.filter((entry) => !entry.blocks));
showRuns();
