"""What Bun, Deno and CTest report of runs in which much goes wrong, and how one test is chosen from them."""

import os
import subprocess

import pytest

from busdev_toolchains.reports import Collection, command_for, lacks_a_name, prepare, read_report
from support.bootstrap import conda_programs

BUN = {
    "app.ts": "export const one = 1;\n",
    "a.test.ts": """\
import { describe, expect, test } from "bun:test";
import * as app from "./app";
describe("group", () => { test("it's (1) $x", () => {}); test("wrong", () => { expect(1).toBe(2); }); });
test("lacking", () => { app.nope(); });
test("twin", () => { throw new Error("first"); });
test("twin", () => {});
test.skip("later", () => {});
""",
    "b.test.ts": 'import { nope } from "./app"; nope();\n',
    "c.test.ts": ")(\n",
}
DENO = {
    "deno.json": '{"tasks": {"test": "deno task all", "all": "deno test --no-check --doc"}}',
    "app.ts": "/**\n * ```ts\n * one;\n * ```\n */\nexport const one = 1;\n",
    "a_test.ts": """\
import * as app from "./app.ts";
Deno.test("it's (1) $x", () => {});
Deno.test("wrong", () => { throw new Error("\\u0001no"); });
Deno.test("lacking", async (t) => { await t.step("step", () => { (app as any).nope(); }); });
Deno.test.ignore("later", () => {});
""",
    "b_test.ts": 'import { nope } from "./app.ts"; nope();\n',
}
CMAKE = """\
cmake_minimum_required(VERSION 3.21)
project(a NONE)
enable_testing()
add_test(NAME "it's (1) $x" COMMAND true)
add_test(NAME wrong COMMAND false)
add_test(NAME lacking COMMAND no-such-program)
add_test(NAME later COMMAND false)
set_tests_properties(later PROPERTIES SKIP_RETURN_CODE 1)
"""
RUNS = {
    "bun=1.3": (
        BUN,
        "bun test --bail --reporter junit --reporter-outfile own.xml",
        {
            "a.test.ts::group > it's (1) $x": "passed",
            "a.test.ts::group > wrong": "failed",
            "a.test.ts::lacking": "lacks a name",
            "a.test.ts::twin": "failed",
            "a.test.ts::twin #2": "passed",
            "a.test.ts::later": "skipped",
            "b.test.ts": "lacks a name",
            "c.test.ts": "lacks a name",
        },
    ),
    "deno=2": (
        DENO,
        "deno task test --junit-path own.xml",
        {
            "a_test.ts::it's (1) $x": "passed",
            "a_test.ts::wrong": "failed",
            "a_test.ts::lacking": "lacks a name",
            "a_test.ts::lacking > step": "lacks a name",
            "a_test.ts::later": "skipped",
            "app.ts::example": "passed",
            "b_test.ts": "lacks a name",
        },
    ),
    "cmake": (
        {"CMakeLists.txt": CMAKE},
        "cmake -B .cmake-cache && ctest --test-dir .cmake-cache --stop-on-failure --output-junit ../own.xml",
        {"it's (1) $x": "passed", "wrong": "failed", "lacking": "lacks a name", "later": "skipped"},
    ),
}


@pytest.mark.parametrize("package", RUNS)
def test_each_test_is_reported_and_can_be_run_alone(package, tmp_path):
    files, line, expected = RUNS[package]
    root = tmp_path / "my app"
    root.mkdir()
    for name, text in files.items():
        (root / name).write_text(text)
    programs = conda_programs(package.replace("=", ""), package).resolve()
    env = {"HOME": str(tmp_path), "PATH": f"{programs}:{os.defpath}"}

    def run(name, line, only=None):
        collection = Collection(tmp_path / f"{name} reports", root, env, only)
        collection.folder.mkdir()
        done = subprocess.run(["sh", "-c", line], cwd=root, env=env | prepare(collection), capture_output=True)
        report = read_report(collection)
        assert not report.flaw, done
        return report.cases

    def ran(cases):
        return [case.id for case in cases if case.outcome in ("passed", "failed")]

    cases = run("all", line)
    assert {case.id: "lacks a name" if lacks_a_name(case) else case.outcome for case in cases} == expected
    assert "wrong" in (root / "own.xml").read_text()
    [chosen] = [case for case in cases if "it's" in case.id]
    assert ran(run("chosen", line, [chosen])) == [chosen.id]
    assert ran(run("alone", command_for(chosen))) == [chosen.id]
