// Builds elements. Text from the audit only ever becomes a text node.

/** @typedef {Node | string} Content */

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...Content} content
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, attributes, ...content) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, value);
  }
  element.append(...content);
  return element;
}

/**
 * Shows a sentence of ours, in which code stands between backticks.
 * @param {string} sentence
 * @returns {Content[]}
 */
export function prose(sentence) {
  const parts = sentence.split("`");
  return parts.map((part, place) => (place % 2 ? make("code", {}, part) : part));
}

/**
 * A link that leaves the page, or plain text if there is no address.
 * @param {?string} address
 * @param {Content} content
 * @returns {Content}
 */
export function outward(address, content) {
  return address ? make("a", { href: address, rel: "noreferrer" }, content) : content;
}

/**
 * Short facts on one line. The empty ones are left out.
 * @param {...Content} items
 * @returns {HTMLElement}
 */
export function facts(...items) {
  const spans = items.filter(Boolean).map((item) => make("span", {}, item));
  return make("p", { class: "facts dim" }, ...spans);
}

/**
 * "1,204".
 * @param {number} number
 * @returns {string}
 */
export function digits(number) {
  return String(number).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * "1 test", "2 tests".
 * @param {number} number
 * @param {string} one
 * @param {string} [many]
 * @returns {string}
 */
export function counted(number, one, many = `${one}s`) {
  return `${digits(number)} ${number === 1 ? one : many}`;
}

/** How many more items one press shows, so that the page stays quick. */
const STEP = 500;

/**
 * For each list that has more to show, the way to show all of it.
 * @type {Set<() => void>}
 */
const unfinishedLists = new Set();

/**
 * A list that shows its first few items, and a button for the rest.
 * @template T
 * @param {T[]} items
 * @param {number} first
 * @param {(item: T) => HTMLLIElement} draw
 * @returns {HTMLElement[]}
 */
export function growingList(items, first, draw) {
  const list = make("ul", {});
  const more = make("button", { type: "button", class: "link" });
  const showAll = () => grow(items.length);

  /** @param {number} number */
  function grow(number) {
    const shown = list.childElementCount;
    for (const item of items.slice(shown, shown + number)) {
      list.append(draw(item));
    }
    const left = items.length - list.childElementCount;
    const ofAll = left > STEP ? ` of ${digits(left)}` : "";
    more.textContent = `Show ${Math.min(left, STEP)} more${ofAll}`;
    more.hidden = left === 0;
    if (left === 0) {
      unfinishedLists.delete(showAll);
    }
  }

  more.addEventListener("click", () => {
    const last = list.lastElementChild;
    grow(STEP);
    // The button may be gone now, so the reader goes on at the first new item.
    const next = /** @type {HTMLElement} */ (last?.nextElementSibling);
    next.tabIndex = -1;
    next.focus();
  });
  unfinishedLists.add(showAll);
  grow(first);
  return [list, more];
}

/** Shows every item of every list, also of the lists within those items. */
export function finishLists() {
  for (const showAll of unfinishedLists) {
    showAll();
  }
}
