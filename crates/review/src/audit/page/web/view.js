// What the reader has chosen to see. The address is its only home, so a reload,
// a copied link and Back all show the same.

import { byId, make } from "./dom.js";

/** @import { Content } from "./dom.js" */

/**
 * Each field is empty unless it is chosen.
 * @typedef {object} View
 * @property {string} search
 * @property {string} verdict
 * @property {string} device
 * @property {string} entry the line of the entry whose tests are shown
 * @property {string} page counted from 1
 * @property {string} test with `suite` and `on`, the result whose detail is open
 * @property {string} suite
 * @property {string} on
 */

/** @type {View} */
const PLAIN_VIEW = {
  search: "",
  verdict: "",
  device: "",
  entry: "",
  page: "",
  test: "",
  suite: "",
  on: "",
};

/** @type {((view: View) => void)[]} */
const watchers = [];

/** @returns {View} */
function viewInAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  return { ...PLAIN_VIEW, ...Object.fromEntries(fields) };
}

let currentView = viewInAddress();

/**
 * @param {Partial<View>} view
 * @returns {string}
 */
function addressOf(view) {
  const chosen = Object.entries(view).filter(([, value]) => value);
  return `#${new URLSearchParams(chosen)}`;
}

/** @param {View} view */
function showView(view) {
  currentView = view;
  for (const watcher of watchers) {
    watcher(view);
  }
}

/**
 * Calls `watcher` now, and whenever the view changes.
 * @param {(view: View) => void} watcher
 */
export function watchView(watcher) {
  watchers.push(watcher);
  watcher(currentView);
}

/**
 * Changes some fields. It adds no step to the history, so Back leaves the page.
 * @param {Partial<View>} change
 */
export function changeView(change) {
  showView({ ...currentView, ...change });
  history.replaceState(history.state, "", addressOf(currentView));
}

/** Marks the step of the history that opening a detail has added. */
const DETAIL_STEP = "detail";

/**
 * Opens a result's detail, as one step that Back undoes.
 * @param {Partial<View>} result
 */
export function enterDetail(result) {
  if (!currentView.test) {
    history.pushState(DETAIL_STEP, "", addressOf(currentView));
  }
  changeView(result);
}

export function leaveDetail() {
  changeView({ test: "", suite: "", on: "" });
  if (history.state === DETAIL_STEP) {
    history.back();
  }
}

function goToTests() {
  byId("tests-title").scrollIntoView();
  byId("tests-title").focus();
}

/**
 * A link to the table of tests, filtered in this way.
 * @param {Partial<View>} view
 * @param {Record<string, string>} attributes
 * @param {...Content} content
 * @returns {HTMLElement}
 */
export function viewLink(view, attributes, ...content) {
  const link = make("a", { href: addressOf(view), ...attributes }, ...content);
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) {
      return;
    }
    event.preventDefault();
    history.pushState(null, "", addressOf(view));
    showView(viewInAddress());
    goToTests();
  });
  return link;
}

/** Follows the address from now on. Call it once the page is drawn. */
export function followAddress() {
  // After Back, a browser may fill the controls in by itself just before `pageshow`.
  for (const event of ["popstate", "pageshow"]) {
    addEventListener(event, () => showView(viewInAddress()));
  }
  const { search, verdict, device, entry, page } = currentView;
  if (search || verdict || device || entry || page) {
    byId("tests-title").scrollIntoView();
  }
}
