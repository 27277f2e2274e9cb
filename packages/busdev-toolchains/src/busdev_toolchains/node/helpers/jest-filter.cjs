// Jest 30 expects paths, and older versions expect objects. Each ignores the other kind.
"use strict";
const { files } = require("./recorder.cjs").selection("jest");

module.exports = async (paths) => ({
  filtered: paths.filter((path) => files.includes(path)).flatMap((test) => [test, { test }]),
});
