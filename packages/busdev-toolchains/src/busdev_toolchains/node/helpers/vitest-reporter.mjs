import fs from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

// An import would go through Vite, and give other instances than the preload has.
const load = createRequire(import.meta.url);
const command = load("./vitest.cjs");
const { Recorder, describe, selection } = load("./recorder.cjs");
const OUTCOMES = { pass: "passed", fail: "failed" };

// A reporter on the command line replaces those of the project's settings, so they are put back.
async function restoreReporters(vitest) {
  const configured = (vitest.vite ?? vitest.server).config.test?.reporters ?? [];
  for (const entry of Array.isArray(configured) ? configured : [configured]) {
    let [reporter, options] = Array.isArray(entry) ? entry : [entry, {}];
    if (reporter === "default" || String(reporter).endsWith("vitest-reporter.mjs")) continue;
    if (typeof reporter === "string") {
      const from = (file) => (name) => import(pathToFileURL(createRequire(file).resolve(name)).href);
      const own = from(fs.realpathSync(process.argv[1]));
      const builtIn = (await own("vitest/node")).ReportersMap ?? (await own("vitest/reporters")).ReportersMap;
      const Reporter = builtIn[reporter] ?? (await from(`${vitest.config.root}/`)(reporter)).default;
      reporter = new Reporter(options ?? {});
    }
    vitest.reporters.push(reporter);
    await reporter.onInit?.(vitest);
  }
}

export default class {
  async onInit(vitest) {
    this.vitest = vitest;
    this.recorder = new Recorder("vitest");
    this.recorder.flaw = "vitest did not finish";
    this.recorder.endAtExit();
    const selected = selection("vitest");
    for (const { config } of [vitest, ...(vitest.projects ?? [])]) {
      config.bail = 0;
      if (selected) config.passWithNoTests = true;
      if (selected?.pattern) config.testNamePattern = new RegExp(selected.pattern);
    }
    if (command.hidesReporters) {
      await restoreReporters(vitest).catch((error) => console.error(`bus-dev: a reporter was left out: ${error}`));
    }
  }

  // Vitest 3 calls both.
  onFinished(files, errors) {
    this.onTestRunEnd(files, errors);
  }

  onTestRunEnd(modules, errors, reason) {
    if (this.ended) return;
    this.ended = true;
    this.recorder.flaw = "";
    if (reason === "interrupted") this.recorder.flaw = "vitest was interrupted";
    if (errors?.length && !this.vitest.config.dangerouslyIgnoreUnhandledErrors) {
      this.recorder.flaw = `vitest caught an error outside the tests: ${describe(errors[0])}`;
    }
    for (const file of this.vitest.state.getFiles()) {
      const source = fs.existsSync(file.filepath) ? fs.readFileSync(file.filepath, "utf8") : "";
      const inline = source.includes("import.meta.vitest");
      this.record(file, [], { file: file.filepath, project: file.projectName ?? "", inline });
    }
  }

  record(task, titles, shared) {
    const failed = task.result?.state === "fail";
    const message = failed ? (task.result.errors ?? []).map(describe).join("\n") : "";
    if (!task.tasks) {
      const outcome = task.fails && !failed ? "skipped" : (OUTCOMES[task.result?.state] ?? "skipped");
      this.recorder.add({ ...shared, titles, outcome, message });
      return;
    }
    // A file or a suite has errors of its own if it did not load, or if a hook failed.
    if (message) {
      const outcome = titles.length || task.tasks.length ? "failed" : "unloaded";
      this.recorder.add({ ...shared, titles: titles.length ? [...titles, "a hook"] : [], outcome, message });
    }
    for (const child of task.tasks) this.record(child, [...titles, child.name], shared);
  }
}
