// Every Node process of a check starts with this file. It only acts in a test runner.
"use strict";
const fs = require("fs");
const path = require("path");

function script() {
  try {
    return fs.realpathSync(process.argv[1]);
  } catch (error) {
    return "";
  }
}

function start() {
  const file = script();
  const mocha = /^(.*\/mocha)\/(bin\/_?mocha(\.[cm]?js)?|lib\/cli\/cli\.[cm]?js)$/.exec(file);
  if (process.execArgv.includes("--test")) {
    require("./node-test.cjs").start();
  } else if (/\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/.test(file)) {
    require("./jest.cjs");
  } else if (/\/vitest\/vitest\.mjs$/.test(file)) {
    require("./vitest.cjs").start();
  } else if (mocha) {
    require("./mocha.cjs")(mocha[1]);
  } else {
    // The shim left PATH to find Node. The scripts that npm runs need the shim again.
    const shims = path.join(__dirname, "bin");
    if (process.env.PATH && !process.env.PATH.split(":").includes(shims)) {
      process.env.PATH = `${shims}:${process.env.PATH}`;
    }
  }
}

// Deno obeys NODE_OPTIONS too, and fails a program that reads a variable without permission.
const env = typeof Deno === "undefined" ? process.env : {};
if (env.BUS_DEV_REPORTING === path.dirname(__dirname) || env.BUS_DEV_REPORTING_FILES) {
  if (process.env.BUS_DEV_REPORTING) {
    if (require("worker_threads").isMainThread) start();
  } else if (process.env.NODE_TEST_CONTEXT) {
    require("./node-test.cjs").leaveUnlessSelected();
  }
}
