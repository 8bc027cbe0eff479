// The dialog that tells all about one result.

import { audit, columnOf, detailOf, entryOf, NOT_RUN, textAt, VERDICTS } from "./data.js";
import { byId, make } from "./dom.js";
import { deadlineOf, issueOf, placeOf } from "./entries.js";
import { resultButton, resultWords } from "./result.js";
import { anyOf, wordsOf } from "./search.js";
import { leaveDetail, watchView } from "./view.js";

/** @import { Test } from "./data.js" */
/** @import { Content } from "./dom.js" */
/** @import { View } from "./view.js" */

const dialog = /** @type {HTMLDialogElement} */ (byId("detail"));

/** A short word may occur too often to mark each time. */
const MOST_MARKS = 2000;

/**
 * Text in which the search's words are marked.
 * @param {string} text
 * @param {string} search
 * @returns {Content[]}
 */
function marked(text, search) {
  const words = wordsOf(search);
  const parts = words.length ? text.split(anyOf(words)) : [text];
  if (parts.length > 2 * MOST_MARKS) {
    return [text];
  }
  return parts.map((part, place) => (place % 2 ? make("mark", {}, part) : part));
}

/**
 * @param {Test} test
 * @param {number} column
 * @returns {HTMLElement}
 */
function factList(test, column) {
  const detail = detailOf(test, column);
  const entry = entryOf(detail);
  /** @type {[string, Content | undefined][]} */
  const rows = [
    ["Suite", audit.suites[test.suite]],
    ["Memory", audit.devices[column].memory],
    ["Expected", entry ? textAt(detail?.expected) : "pass, as no entry applies"],
    ["History", textAt(detail?.since)],
    ["Entry", entry && `${placeOf(entry)}; ${deadlineOf(entry)}`],
    ["Reason", entry?.reason],
    ["Issue", entry && issueOf(entry)],
    ["Report", textAt(detail?.report)],
  ];
  const list = make("dl", {});
  for (const [term, value] of rows) {
    if (value) {
      list.append(make("dt", {}, term), make("dd", {}, value));
    }
  }
  return list;
}

/**
 * @param {Test} test
 * @param {number} column
 * @param {string} search
 * @returns {HTMLElement[]}
 */
function detailParts(test, column, search) {
  const { tone, sign } = VERDICTS[test.cells[column]];
  const headline = `${sign} ${resultWords(test, column)} on ${audit.devices[column].name}`;
  const parts = [make("h3", { class: `${tone} toned` }, headline), factList(test, column)];

  const hasOther = (/** @type {number} */ other) =>
    other !== column && test.cells[other] !== NOT_RUN;
  const others = [...audit.devices.keys()].filter(hasOther);
  if (others.length > 0) {
    const buttons = others.map((other) => resultButton(test, other));
    parts.push(make("h3", {}, "On the other devices"), make("p", {}, ...buttons));
  }

  const detail = detailOf(test, column);
  const texts = {
    Message: textAt(detail?.message),
    Notes: textAt(detail?.notes),
    Output: textAt(detail?.output),
  };
  for (const [title, text] of Object.entries(texts)) {
    if (text) {
      parts.push(make("h3", {}, title), make("pre", {}, ...marked(text, search)));
    }
  }
  return parts;
}

/**
 * Opens the result that the view names, or closes the dialog if it names none.
 * @param {View} view
 */
function drawDetail(view) {
  const column = columnOf(view.on);
  /** @param {Test} test */
  const isNamed = (test) => test.name === view.test && audit.suites[test.suite] === view.suite;
  const test = column < 0 ? undefined : audit.tests.find(isNamed);
  if (!test || test.cells[column] === NOT_RUN) {
    dialog.close();
    return;
  }
  byId("detail-title").textContent = test.name;
  byId("detail-body").replaceChildren(...detailParts(test, column, view.search));
  if (!dialog.open) {
    dialog.showModal();
  }
  byId("close").focus();
  byId("detail-body").scrollTop = 0;
}

export function showDetail() {
  // It scrolls, so the keyboard must be able to reach it.
  byId("detail-body").tabIndex = 0;

  const closeDetail = (/** @type {Event} */ event) => {
    event.preventDefault();
    leaveDetail();
  };
  dialog.addEventListener("submit", closeDetail);
  dialog.addEventListener("cancel", closeDetail);

  // The dialog itself is hit only outside its parts. A selection that is dragged
  // out of it is no click there.
  let beganOutside = false;
  dialog.addEventListener("pointerdown", (event) => {
    beganOutside = event.target === dialog;
  });
  dialog.addEventListener("click", (event) => {
    if (beganOutside && event.target === dialog) {
      closeDetail(event);
    }
  });
  watchView(drawDetail);
}
