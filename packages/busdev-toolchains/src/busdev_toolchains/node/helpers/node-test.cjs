// `node --test` reads its reporters before any preload runs, so it is started again with ours added.
"use strict";
const path = require("path");
const { claim, selection } = require("./recorder.cjs");

const stem = (file) => path.basename(file).replace(/\.[cm]?[jt]sx?$/, "");

// The names of the files to run, or null for all. A test that lies in a helper may be run by any file.
function selectedStems() {
  const selected = selection("node --test");
  const stems = selected && selected.files.map(stem);
  return stems && stems.every((name) => /^test-|[-._](test|spec)$/.test(name)) ? stems : null;
}

exports.isSelected = (file) => {
  const stems = selectedStems();
  return !stems || stems.includes(stem(file));
};

exports.leaveUnlessSelected = () => {
  delete process.env.BUS_DEV_REPORTING_FILES;
  if (process.argv[1] && !exports.isSelected(process.argv[1])) process.exit(0);
};

exports.start = () => {
  if (!process.allowedNodeEnvironmentFlags.has("--test-reporter") || process.execArgv.includes("--watch")) return;
  claim();
  const words = [...(process.env.NODE_OPTIONS || "").split(" "), ...process.execArgv];
  const has = (flag) => words.some((word) => word.split("=")[0] === flag);
  const added = [];
  if (!has("--test-reporter")) {
    const isTap = !process.stdout.isTTY && parseInt(process.versions.node, 10) < 23;
    added.push(`--test-reporter=${isTap ? "tap" : "spec"}`);
  }
  if (!has("--test-reporter-destination")) added.push("--test-reporter-destination=stdout");
  added.push(`--test-reporter=${path.join(__dirname, "node-test-reporter.cjs")}`, "--test-reporter-destination=stderr");
  const env = selectedStems() ? { ...process.env, BUS_DEV_REPORTING_FILES: "selected" } : process.env;
  const argv = [...process.execArgv, ...added, ...process.argv.slice(1)];
  const { status } = require("child_process").spawnSync(process.execPath, argv, { stdio: "inherit", env });
  process.exit(status === null ? 1 : status);
};
