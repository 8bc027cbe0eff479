// Draws docs/audit.png again, from made-up results.
//
// Usage: node scripts/make-picture.cjs PATH-TO-GPU-EXPECT
// It needs Chromium, and playwright-core on NODE_PATH, as .ci/run installs them.

const path = require("node:path");
const { Project, entry, launchChromium } = require("../tests/browser/project.cjs");

const MANIFEST = [
  entry({
    test: "managed::prefetch_*",
    unified: "fail",
    reason: "No fallback yet for devices that cannot prefetch.",
    issue: "#123",
    until: "0.68.0",
  }),
  entry({
    test: "pool::trim",
    coherent: "fail",
    reason: "The driver keeps freed pages mapped.",
    issue: "#140",
    until: "0.70.0",
  }),
].join("");

const PREFETCHES = ["managed::prefetch_to_device", "managed::prefetch_to_host"];
const TESTS = [
  ...PREFETCHES,
  "pinned::register",
  "pool::trim",
  ...Array.from({ length: 408 }, (_, at) => `copy::round_trip[${at + 1}]`),
];

/**
 * @param {string[]} names
 * @param {string} message
 */
function failing(names, message) {
  return Object.fromEntries(names.map((name) => [name, { message }]));
}

/**
 * Three nights, in the second of which a test broke.
 * @param {string} command
 * @returns {string} the page's address
 */
function makePage(command) {
  const project = new Project(command, MANIFEST);
  const known = failing(PREFETCHES, "CUDA_ERROR_INVALID_DEVICE");
  const broken = failing(["pinned::register"], "cuMemHostRegister: CUDA_ERROR_NOT_SUPPORTED");
  for (const [night, day] of ["2026-11-16", "2026-11-17", "2026-11-18"].entries()) {
    project.commit(day);
    project.report("gb10", TESTS, night > 0 ? { ...known, ...broken } : known);
    project.report("gh200", TESTS, failing(["pool::trim"], "2 MiB are still reserved"));
    project.report("rtx4090", TESTS, {});
    project.report("orin", TESTS, known);
  }
  return project.page("audit.html");
}

async function main() {
  const address = makePage(path.resolve(process.argv[2]));
  const browser = await launchChromium();
  try {
    const page = await browser.newPage({ viewport: { width: 1200, height: 1190 } });
    await page.goto(address);
    await page.addStyleTag({ content: "#pager { visibility: hidden }" });
    await page.screenshot({ path: path.join(__dirname, "../docs/audit.png") });
  } finally {
    await browser.close();
  }
}

main();
