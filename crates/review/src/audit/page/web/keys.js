// Makes a table of results one stop for the Tab key. Arrow keys move within it.

/**
 * The rows and columns by which each key moves.
 * @type {Record<string, [number, number]>}
 */
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/**
 * The next button from `cell` in one direction, past cells that have none.
 * @param {HTMLTableSectionElement} body
 * @param {HTMLTableCellElement} cell
 * @param {[number, number]} move
 * @returns {?HTMLButtonElement}
 */
function nextButton(body, cell, [down, right]) {
  let row = /** @type {HTMLTableRowElement} */ (cell.parentElement).sectionRowIndex;
  let column = cell.cellIndex;
  for (;;) {
    row += down;
    column += right;
    const next = body.rows[row]?.cells[column];
    // Up and down, any result of the row will do: devices may run other suites.
    const inRow = down ? body.rows[row]?.querySelector("button") : null;
    const button = next?.querySelector("button") ?? inRow ?? null;
    if (button || !next) {
      return button;
    }
  }
}

/**
 * Makes one button the table's stop. By default that is the first.
 * @param {HTMLTableSectionElement} body
 * @param {?EventTarget} [stop]
 */
export function setTabStop(body, stop = body.querySelector("button")) {
  for (const button of body.querySelectorAll("button")) {
    button.tabIndex = button === stop ? 0 : -1;
  }
}

/** @param {HTMLTableSectionElement} body */
export function followArrowKeys(body) {
  body.addEventListener("focusin", (event) => setTabStop(body, event.target));
  body.addEventListener("keydown", (event) => {
    const cell = /** @type {HTMLElement} */ (event.target).closest("td");
    const move = MOVES[event.key];
    // With Alt, the left arrow is Back.
    if (cell && move && !event.altKey && !event.metaKey) {
      event.preventDefault();
      const button = nextButton(body, cell, move);
      button?.focus({ preventScroll: true });
      button?.scrollIntoView({ block: "nearest" });
    }
  });
}
