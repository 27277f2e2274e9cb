// Wraps the function that Jest's command calls, so that the project's reporters and flags stay as they are.
"use strict";
const Module = require("module");
const path = require("path");
const { Recorder, claim, describe, selection } = require("./recorder.cjs");

const OUTCOMES = { passed: "passed", failed: "failed" };
const load = Module._load;
let recorder = null;
let missedCoverage = false;

function select(argv) {
  const selected = selection("jest");
  if (!selected) return;
  argv.filter = path.join(__dirname, "jest-filter.cjs");
  argv.passWithNoTests = true;
  if (selected.pattern) argv.testNamePattern = selected.pattern;
}

function record(results) {
  for (const suite of results.testResults) {
    const file = suite.testFilePath;
    const project = JSON.stringify(suite.displayName || "");
    for (const test of suite.testResults) {
      const titles = [...test.ancestorTitles, test.title];
      const outcome = test.failing && test.status === "passed" ? "skipped" : OUTCOMES[test.status] || "skipped";
      recorder.add({ file, titles, outcome, project, message: describe(test.failureMessages.join("\n")) });
    }
    if (suite.testExecError) {
      const outcome = suite.testResults.length ? "failed" : "unloaded";
      recorder.add({ file, outcome, message: describe(suite.failureMessage || suite.testExecError) });
    }
  }
  if (results.wasInterrupted || results.runExecError) return "jest was interrupted";
  return missedCoverage ? "jest's coverage threshold was not met" : "";
}

async function run(runCLI, argv, projects) {
  if (recorder || argv.listTests || argv.showConfig || argv.clearCache || argv.watch || argv.watchAll) {
    return runCLI(argv, projects);
  }
  claim();
  recorder = new Recorder("jest");
  recorder.flaw = "jest did not finish";
  recorder.endAtExit();
  argv.bail = 0;
  select(argv);
  const answer = await runCLI(argv, projects);
  recorder.flaw = record(answer.results);
  return answer;
}

Module._load = function (name, ...rest) {
  const loaded = load.call(this, name, ...rest);
  if (name === "@jest/reporters" && loaded.CoverageReporter) {
    loaded.CoverageReporter.prototype._setError = function (error) {
      this._error = error;
      missedCoverage = true;
    };
  }
  if (name !== "@jest/core") return loaded;
  return Object.create(loaded, { runCLI: { value: (argv, projects) => run(loaded.runCLI, argv, projects) } });
};
