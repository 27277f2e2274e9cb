// Adds our reporter to Vitest's command.
"use strict";
const path = require("path");
const { claim, selection } = require("./recorder.cjs");

const NO_RUN = ["bench", "list", "init", "watch", "dev", "--watch", "-w", "--help", "-h", "--version", "-v"];
const MOST_FILES = 500;

exports.start = () => {
  const words = process.argv.slice(2);
  if (words.some((word) => NO_RUN.includes(word) || /^--merge-?reports/i.test(word))) return;
  claim();
  const added = [`--reporter=${path.join(__dirname, "vitest-reporter.mjs")}`];
  exports.hidesReporters = !words.some((word) => /^--reporter(=|$)/.test(word));
  if (exports.hidesReporters) added.unshift("--reporter=default");
  const selected = selection("vitest");
  if (selected && selected.files.length <= MOST_FILES) {
    added.push(...(selected.files.length ? selected.files : ["no-test-is-selected"]));
  }
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...added);
};
