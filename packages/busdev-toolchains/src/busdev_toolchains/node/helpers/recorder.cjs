// What bus-dev asked of a runner, and the file that gets the runner's results.
"use strict";
const fs = require("fs");
const path = require("path");

const folder = path.dirname(__dirname);
const { root, only } = JSON.parse(fs.readFileSync(path.join(folder, "request.json"), "utf8"));
// Tests that share the runner's process may replace these.
const { writeSync, openSync } = fs;
const { stringify } = JSON;

// No runner that the tests start will report.
function claim() {
  delete process.env.BUS_DEV_REPORTING;
}

function relative(file) {
  return file ? path.relative(root, path.resolve(file.startsWith("file:") ? require("url").fileURLToPath(file) : file)) : "";
}

// The files to run, and a pattern for the tests' full names. Null if all is to run.
function selection(runner) {
  if (!only) return null;
  const cases = only.filter((each) => each.runner === runner);
  if (cases.some((each) => !each.file)) return null;
  const names = cases.map((each) => each.id.slice(each.file.length + 2));
  const patterns = names.map((name) =>
    name
      .replace(/ #\d+$/, "")
      .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
      .replace(/ > /g, " (?:> )?"),
  );
  const wantsWhole = names.includes("") || cases.some((each) => / hook\b/.test(each.id));
  return {
    files: [...new Set(cases.map((each) => path.join(root, each.file)))],
    pattern: wantsWhole ? null : `^\\s*(?:${patterns.join("|")})(?: #\\d+)?\\s*$`,
  };
}

// An error's text, without the frames of Node and of the runner.
function describe(error) {
  let text = String((error && (error.stack || error.message)) || error || "");
  if (error && error.message && !text.includes(error.message)) text = `${error.message}\n${text}`;
  const lines = text.split("\n").filter((line) => !/^\s+at .*(node_modules|node:|<anonymous>\)$)/.test(line));
  return lines.join("\n").slice(0, 2000);
}

class Recorder {
  constructor(runner) {
    const name = `node-${process.pid}-${process.hrtime.bigint()}.jsonl`;
    this.descriptor = openSync(path.join(folder, "records", name), "a");
    this.seen = new Map();
    this.flaw = "";
    this.write({ runner });
  }

  write(record) {
    writeSync(this.descriptor, stringify(record) + "\n");
  }

  // Without titles, the case is the file. Tests of one name are numbered, within a project.
  add({ file, titles = [], outcome, message = "", inline = false, project = "" }) {
    const name = titles.filter(Boolean).join(" > ");
    let id = name ? `${relative(file)}::${name}` : relative(file);
    const count = (this.seen.get(project + id) || 0) + 1;
    this.seen.set(project + id, count);
    if (name && count > 1) id += ` #${count}`;
    this.write({ id, file: relative(file), outcome, message, inline });
  }

  end(status) {
    this.write({ status: Number(status) || 0, flaw: this.flaw });
  }

  endAtExit() {
    process.on("exit", (status) => this.end(process.exitCode || status));
  }
}

module.exports = { Recorder, claim, describe, selection };
