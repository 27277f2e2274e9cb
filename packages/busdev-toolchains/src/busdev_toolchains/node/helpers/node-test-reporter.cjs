"use strict";
const path = require("path");
const { Recorder, describe } = require("./recorder.cjs");
const { isSelected } = require("./node-test.cjs");

// Under a name pattern, a file in which no test matches would count as one that passed.
const hasPattern = /--test-(name-pattern|skip-pattern|only)/.test(`${process.execArgv} ${process.env.NODE_OPTIONS}`);

module.exports = async function* (events) {
  const recorder = new Recorder("node --test");
  recorder.flaw = "node --test did not finish";
  recorder.endAtExit();
  const titles = [];
  const errorOutput = new Map();
  const withTests = new Set();
  let flaw = "";
  for await (const { type, data } of events) {
    const key = data.file ? path.resolve(data.file.replace(/^file:\/\//, "")) : "";
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type === "test:stderr") errorOutput.set(key, ((errorOutput.get(key) || "") + data.message).slice(-8000));
    if (type === "test:diagnostic" && !data.nesting && /^Error: .*(threshold|asynchronous activity)/.test(data.message)) {
      flaw = data.message;
    }
    if (type !== "test:pass" && type !== "test:fail") continue;

    const error = data.details.error;
    let outcome = type === "test:pass" ? "passed" : "failed";
    if (data.todo || (data.skip && !error) || (data.expectFailure && !error)) outcome = "skipped";
    // A file has a result of its own if it holds no test, or if its process failed.
    if (!data.nesting && path.resolve(data.name) === key) {
      if (error && withTests.has(key)) {
        flaw = `the process of ${path.basename(key)} failed outside its tests`;
      } else if (error || (isSelected(key) && !hasPattern)) {
        const message = error ? describe(errorOutput.get(key) || error) : "";
        recorder.add({ file: key, outcome: error ? "unloaded" : "passed", message });
      }
      continue;
    }
    withTests.add(key);
    if (data.details.type === "suite" && (!error || error.failureType === "subtestsFailed")) continue;
    const message = describe(error && (error.cause || error));
    recorder.add({ file: data.file, titles: [...titles.slice(0, data.nesting), data.name], outcome, message });
  }
  recorder.flaw = flaw;
};
