// The audit, as `../data.rs` writes it into the page.

/**
 * @typedef {object} Entry
 * @property {number} line
 * @property {string[]} tests
 * @property {string} expectation
 * @property {string} reason
 * @property {?string} issue
 * @property {?string} issue_link
 * @property {string} until a deadline, or "permanent" or "untracked"
 * @property {string[]} findings
 * @property {boolean} blocks
 * @property {{failed: number, attempts: number}} [flaky]
 * @property {number} [red] how many of its results are red
 * @property {string} [last_tried]
 * @property {string[]} [orphans]
 */

/**
 * What there is to say of a result that is not a plain pass.
 * @typedef {object} Detail
 * @property {number} column
 * @property {string} outcome
 * @property {?number} line that of the entry that decided
 * @property {?number} expected a place in `texts`, as are all that follow
 * @property {?number} message
 * @property {?number} output
 * @property {?number} notes
 * @property {?number} since
 * @property {?number} report
 */

/**
 * @typedef {object} Test
 * @property {number} suite a place in `suites`
 * @property {string} name
 * @property {string[]} [aliases]
 * @property {string} cells a letter of `VERDICTS` for each device, or `NOT_RUN`
 * @property {Detail[]} [details]
 */

/**
 * @typedef {object} Run
 * @property {string} device
 * @property {string} label the suite
 * @property {string} time
 * @property {?string} commit
 * @property {boolean} full
 * @property {boolean} is_troubled it blocks with no test to blame
 * @property {number} passed
 * @property {number} diverged
 * @property {number} skipped
 * @property {number} red
 */

/**
 * @typedef {object} Problem
 * @property {string} kind
 * @property {string} device
 * @property {string} message
 * @property {string} [remedy]
 * @property {string} output
 */

/**
 * @typedef {{name: string, memory: string}} Device
 * @typedef {{id: string, date: ?string, link: ?string, others: number}} Commit
 */

/**
 * @typedef {object} Audit
 * @property {string} project
 * @property {?Commit} commit
 * @property {string} manifest
 * @property {string} made
 * @property {string} milestone
 * @property {boolean} strict
 * @property {boolean} may_cut
 * @property {boolean} is_blocked
 * @property {string[]} caveats what weakens a yes
 * @property {Entry[]} entries
 * @property {Problem[]} problems all but the red tests
 * @property {string[]} warnings
 * @property {Run[]} runs
 * @property {Device[]} devices
 * @property {string[]} suites
 * @property {Test[]} tests the gravest first
 * @property {string[]} texts
 */

/** @type {Audit} */
export const audit = JSON.parse(document.getElementById("data")?.textContent ?? "");

export const NOT_RUN = "-";

/**
 * By the letter in a test's `cells`. `tone` is a class of the style sheet.
 * @type {Record<string, {tone: string, sign: string, word: string}>}
 */
export const VERDICTS = {
  F: { tone: "red", sign: "✕", word: "failed" },
  U: { tone: "red", sign: "!", word: "unexpected pass" },
  d: { tone: "diverged", sign: "◆", word: "known" },
  s: { tone: "skipped", sign: "○", word: "skipped" },
  p: { tone: "passed", sign: "✓", word: "passed" },
};

const entriesByLine = new Map(audit.entries.map((entry) => [entry.line, entry]));

/**
 * @param {Test} test
 * @param {number} column
 * @returns {Detail | undefined}
 */
export function detailOf(test, column) {
  return test.details?.find((detail) => detail.column === column);
}

/**
 * The entry that decided a result.
 * @param {Detail | undefined} detail
 * @returns {Entry | undefined}
 */
export function entryOf(detail) {
  return entriesByLine.get(detail?.line ?? 0);
}

/**
 * @param {?number} [place]
 * @returns {string}
 */
export function textAt(place) {
  return typeof place === "number" ? audit.texts[place] : "";
}

/**
 * The column of the device with this name, or -1.
 * @param {string} name
 * @returns {number}
 */
export function columnOf(name) {
  return audit.devices.findIndex((device) => device.name === name);
}
