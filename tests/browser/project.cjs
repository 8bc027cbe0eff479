// Makes audit pages of made-up nights, through the real command.

const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

/**
 * A test's failure: its message, and the text of its element.
 * @typedef {{message: string, body?: string}} Failure
 */

/** @param {string} text */
function xml(text) {
  return text.replace(/[<>&"\n]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/**
 * @param {string[]} names
 * @param {Record<string, Failure>} failures
 */
function junit(names, failures) {
  const cases = names.map((name) => {
    const { message, body = "" } = failures[name] ?? {};
    const failure = message ? `<failure message="${xml(message)}">${xml(body)}</failure>` : "";
    return `<testcase name="${xml(name)}">${failure}</testcase>`;
  });
  return `<testsuite name="gpu">\n${cases.join("\n")}\n</testsuite>\n`;
}

/** A git repository with a manifest, in a temporary folder. */
class Project {
  /**
   * @param {string} command the path of gpu-expect
   * @param {string} manifest
   */
  constructor(command, manifest) {
    this.command = command;
    this.folder = fs.mkdtempSync(path.join(os.tmpdir(), "audit-page-"));
    this.time = new Date(0);
    process.on("exit", () => fs.rmSync(this.folder, { recursive: true }));
    this.write("expectations.toml", `version = 1\n${manifest}`);
    this.git("init", "-q");
    this.git("remote", "add", "origin", "git@git.example.com:acme/tensor-pool.git");
  }

  /**
   * @param {string} name
   * @param {string} text
   */
  write(name, text) {
    const file = path.join(this.folder, name);
    fs.writeFileSync(file, text);
    fs.utimesSync(file, this.time, this.time);
    return file;
  }

  /**
   * Runs a program that may be red, but must not be in error.
   * @param {string} program
   * @param {string[]} args
   */
  run(program, args) {
    const date = this.time.toISOString();
    const { PATH } = process.env;
    const env = { PATH, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date, TMPDIR: os.tmpdir() };
    const ran = spawnSync(program, args, { cwd: this.folder, env, maxBuffer: 1 << 30 });
    if (ran.status !== 0 && ran.status !== 1) {
      throw new Error(`${program} ${args.join(" ")}: ${ran.error ?? ran.stderr}`);
    }
    return ran.stdout.toString();
  }

  /** @param {...string} args */
  git(...args) {
    return this.run("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args]);
  }

  /**
   * Makes a commit on this day, and begins the night that tests it.
   * @param {string} day
   */
  commit(day) {
    this.time = new Date(`${day}T16:00:00Z`);
    this.git("add", "expectations.toml");
    this.git("commit", "-q", "--allow-empty", "-m", day);
    this.time = new Date(`${day}T23:30:00Z`);
    return this.git("rev-parse", "HEAD").trim();
  }

  /**
   * Adds tonight's report from a device, as if its profile had been probed.
   * @param {string} profile
   * @param {string[]} names
   * @param {Record<string, Failure>} failures
   */
  report(profile, names, failures) {
    const facts = this.run(this.command, ["probe", "--json", "--simulate", profile]);
    this.write("device.json", facts.replace('"simulator"', '"probe"'));
    this.write("gpu.xml", junit(names, failures));
    const report = `reports/${this.time.toISOString().slice(0, 10)}/${profile}.jsonl`;
    this.run(this.command, ["check", "--device", "device.json", "--report", report, "gpu.xml"]);
  }

  /**
   * Writes the audit page, and gives its address.
   * @param {string} name
   * @param {...string} flags
   */
  page(name, ...flags) {
    const audit = ["audit", "--milestone", "0.68.0", "--format", "html", ...flags, "reports"];
    return pathToFileURL(this.write(name, this.run(this.command, audit))).href;
  }
}

/**
 * The text of an entry. JSON's strings and lists are TOML's too.
 * @param {Record<string, string | string[] | boolean>} keys
 */
function entry(keys) {
  const lines = Object.entries(keys).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
  return `\n[[expect]]\n${lines.join("")}`;
}

/** Debian's Chromium, unless CHROMIUM names another. */
function launchChromium() {
  const { chromium } = require("playwright-core");
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
}

module.exports = { Project, entry, launchChromium };
