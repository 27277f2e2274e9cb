// Listens to Mocha's runner, beside the project's own reporter.
"use strict";
const path = require("path");
const { Recorder, claim, describe, selection } = require("./recorder.cjs");

function listen(runner, recorder) {
  // A test can pass and then fail, as when it calls done() twice.
  const results = new Map();
  const note = (test, outcome, error) => {
    if (results.has(test) && results.get(test).outcome === "failed") return;
    const titles = test.type === "hook" ? [...test.parent.titlePath(), test.originalTitle || test.title] : test.titlePath();
    const file = test.file || (test.parent && test.parent.file);
    results.set(test, { file, titles, outcome, message: describe(error) });
  };
  runner.on("pass", (test) => note(test, "passed"));
  runner.on("pending", (test) => note(test, "skipped"));
  runner.on("fail", (test, error) => {
    if (test.unloaded) {
      results.set(test, { file: test.unloaded, outcome: "unloaded", message: describe(error) });
    } else if (test.type === "hook" || test.type === "test" || test.file) {
      note(test, "failed", error);
    } else {
      recorder.flaw = `mocha caught an error outside the tests: ${describe(error)}`;
    }
    // The tests behind a failed hook do not run.
    if (test.type === "hook" && test.parent.eachTest) {
      test.parent.eachTest((each) => results.has(each) || each.state || each.isPending() || note(each, "failed", error));
    }
  });
  let ended = false;
  runner.on("end", () => {
    ended = !runner._abort;
  });
  process.on("exit", () => {
    for (const result of results.values()) recorder.add(result);
    if (!ended) recorder.flaw = recorder.flaw || "mocha did not finish";
  });
}

module.exports = (folder) => {
  const loaded = require(folder);
  const Mocha = loaded.default || loaded;
  const { loadFilesAsync, run } = Mocha.prototype;
  const selected = selection("mocha");

  // Mocha would stop at the first file that does not load.
  Mocha.prototype.loadFilesAsync = async function (...options) {
    claim();
    const files = this.files;
    for (const file of files) {
      this.files = [file];
      try {
        await loadFilesAsync.apply(this, options);
      } catch (error) {
        const test = new Mocha.Test(`${path.relative(".", file)} loads`, () => Promise.reject(error));
        test.unloaded = path.resolve(file);
        this.suite.addTest(test);
      }
    }
    this.files = files;
  };

  Mocha.prototype.run = function (...options) {
    claim();
    Mocha.prototype.run = run;
    Mocha.prototype.loadFilesAsync = loadFilesAsync;
    const keepGoing = (suite) => {
      suite.bail(false);
      suite.suites.forEach(keepGoing);
    };
    keepGoing(this.suite);
    this.options.bail = false;
    // Every file is still loaded, since any of them may hold hooks for all.
    if (selected && selected.pattern && !this.options.invert) {
      this.options.grep = new RegExp(selected.pattern);
      this.options.failZero = false;
    }
    const recorder = new Recorder("mocha");
    const runner = run.apply(this, options);
    listen(runner, recorder);
    recorder.endAtExit();
    return runner;
  };
};
