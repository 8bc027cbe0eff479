// The audit that the browser tests read. It has one of each thing that a page
// can get wrong.

const { Project, entry } = require("./project.cjs");

const GB10 = "NVIDIA GB10";
const RTX = "NVIDIA GeForce RTX 4090";
const LONG_NAME = `kernels::${"x".repeat(101)}`;
const LONG_LINK = `https://bugs.example.com/${"9".repeat(85)}`;
const MARKUP = '<img src=x onerror=alert(1)></script><script>alert(2)</script> &amp; "';

const numbered = (prefix, count) => Array.from({ length: count }, (_, at) => `${prefix}${at}`);
const EIGHT = numbered("managed::prefetch_", 8);
const ON_EVERY_DEVICE = [
  ...numbered("copy::case_", 120),
  ...EIGHT,
  "pool::trim",
  "pool::grow",
  "mempool::grow",
  "graph::capture",
  "stream::boom",
  "stream::verbose",
  "alloc::oversize",
  LONG_NAME,
  MARKUP,
];
const ONLY_ON_RTX = numbered("peer::copy_", 3);
const TESTS = ON_EVERY_DEVICE.length + ONLY_ON_RTX.length;

const tracked = (issue, until) => ({ reason: "Known.", issue, until });
const MANIFEST = [
  entry({ test: EIGHT, unified: "fail", ...tracked("#77", "0.68") }),
  entry({ test: "graph::capture", unified: "fail", ...tracked("#78", "0.70") }),
  entry({ test: "pool::*", coherent: "fail", ...tracked("#79", "0.70") }),
  entry({ test: "renamed::test", all: "fail", ...tracked("#80", "0.70") }),
  entry({ test: "alloc::oversize", unified: "fail", reason: "Nobody has looked yet." }),
  entry({ test: LONG_NAME, unified: "fail", ...tracked(LONG_LINK, "0.60") }),
  entry({ test: MARKUP, all: "fail", reason: MARKUP, issue: "javascript:alert(3)", until: "1" }),
].join("");

const failing = (names) => Object.fromEntries(names.map((name) => [name, { message: MARKUP }]));
const FOUR_HUNDRED_LINES = numbered("a line of the failure's text, number ", 400).join("\n");

function makeSample() {
  const project = new Project(process.env.GPU_EXPECT, MANIFEST);
  const onRtx = [...ON_EVERY_DEVICE, ...ONLY_ON_RTX];
  const boom = { message: "boom", body: "the pool was exhausted by a leak" };

  project.commit("2026-03-01");
  project.report("rtx4090", onRtx, failing([MARKUP]));
  const firstRed = project.commit("2026-03-02");
  project.report("rtx4090", onRtx, { ...failing([MARKUP]), "stream::boom": boom });
  const commit = project.commit("2026-03-03");
  project.report("rtx4090", onRtx, {
    ...failing([MARKUP]),
    "stream::boom": boom,
    "stream::verbose": { message: `${FOUR_HUNDRED_LINES}\nthe needle at the end` },
  });
  const onGb10 = [...EIGHT, "alloc::oversize", LONG_NAME, MARKUP];
  project.report("gb10", ON_EVERY_DEVICE, failing(onGb10));
  project.report("gh200", ON_EVERY_DEVICE, failing(["pool::trim", "pool::grow", MARKUP]));
  return { project, commit, firstRed, address: project.page("audit.html") };
}

module.exports = { makeSample, EIGHT, GB10, LONG_LINK, LONG_NAME, MARKUP, RTX, TESTS };
