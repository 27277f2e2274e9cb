"""Command lines that between them use every command and flag. A release's answers to them are recorded.

`hold` says what a script may rely on in stdout:

    exact     all of it (the default)
    lines     each line, in order; more may come between
    column    the first word of each line, likewise
    json      keys and values, apart from prose and measurements; objects may gain keys (the default with --json)
    json+     the same, and the list may gain items
    json of A B  the same as json, for these keys alone
    keys      keys and the types of their values
    match RE  what the expression finds
    prose     only that there is some

A scenario that is on record keeps its steps, so that one replay serves every release. New commands get a new scenario.
"""

import json

from harness import changes
from harness.flows import FAIL, PASS, TEST_SCRIPT, item
from pinning.change_states import PUBLISH
from pinning.states import CALLING_AGENT, OWN_FLOW, SETTINGS


def run(line, hold=None, code=0, **more):
    return {"run": line, "hold": hold or ("json" if "--json" in line else "exact"), "code": code, **more}


def agent(step, **move):
    return {"agent": step, "move": move}


def write(files):
    return {"write": files}


def builds(name):
    return agent("implement", containing=f'name: "Build {name}"', write={f"src/{name}.py": "pass\n"})


def batch(*names, options=""):
    return run(f"task batch-create --file - {options}".strip(), stdin=json.dumps([item(name) for name in names]))


def section(target, name, text, options=""):
    kind, reference = target.split()
    return run(f"{kind} update {reference} --section '{name}' --from-file - {options}".strip(), stdin=text)


def specified(feature):
    return [section(f"feature {feature}", name, "- Greet.\n") for name in ("Goal", "Scope", "Acceptance Criteria")]


def reports(repo):
    """What a stored state is asked. Only `status`, which notices a merge by hand, may change anything."""
    steps = [run(f"{words} --json") for words in ("runs", "flow status", "task list", "feature list", "milestone list")]
    for number in sorted(one["id"] for one in repo.ok("runs", "--json").json):
        steps += [run(f"runs show {number} --json")]
        steps += [run(f"runs diff {number}")]
        steps += [run(f"logs {number} --json", EVENTS)]
    for kind in ("task", "feature"):
        steps += [run(f"{kind} show {one['id']} --json") for one in repo.ok(kind, "list", "--json").json]
    if (repo.sandbox.home / ".config/bus/preferences.json").exists():
        steps += [run("config work --json", "json+")]
    # What depends on the day is left out.
    return [*steps, run("status --json", "json of inbox"), run("report --since 876000h --json", REPORTED)]


COMMIT = [{"git": "add -A"}, {"git": "commit -qm Save"}]
CHECKED = [
    write({".bus/dev/test.sh": f"#!/bin/sh\n{TEST_SCRIPT}\n", ".bus/dev.yml": SETTINGS}),
    *COMMIT,
    agent("review", say=PASS),
    agent("assess", say=PASS),
]
DRIVER_DONE = {"wait": ".bus/.dev-driver.lock"}
COMMITTED = r"match ^committed .*"
VERSION = r"match ^bus-dev (?=\d+\.\d+)"
SCRIPT = "#!/bin/sh\necho hello\n"
CRON = r"match ^(?:\S+ ){5}(?=.*drive)"
EVENTS = r'match "kind": ?"(\w+)"'
REPORTED = "json of landed waiting failed"
READY_TO_DO = [
    write({".bus/dev/test.sh": f"#!/bin/sh\n{changes.TEST_SCRIPT}\n", "tests/app_test.sh": "test -f src/app.py\n"}),
    *COMMIT,
    agent("review", say=changes.REVIEW),
]


def adds(name, **move):
    """What the agent does next, for a request or a revision."""
    return [agent("*", write=changes.feature(name), **move), agent("review", say=changes.REVIEW)]


SCENARIOS = {
    "global flags": [
        run("--version", VERSION),
        run("-V", VERSION),
        run("--help", "prose"),
        run("-h", "prose"),
        run("help task", "prose"),
        run("-C src pipeline preview round"),
        run("pipeline preview snapshot --chdir src --no-color -v"),
        run("--color never --verbose pipeline preview -- iterate"),
        run("-q pipeline preview cycle"),
        run("--quiet context"),
        run("-o ../out.txt pipeline preview refresh"),
        {"read": "../out.txt", "hold": "exact"},
        run("--output ../out.json --format json runs"),
        {"read": "../out.json", "hold": "json"},
        run("-f json task list", "json"),
        run("--check cycle"),
        run("--check nothing", code=2),
        run("nothing", code=2),
        run("--nothing", code=2),
        run("-q -v list", code=2),
        run("--color purple list", code=2),
        run("--format xml list", code=2),
        run("--timeout soon work", code=2),
        run("--agent nobody work", code=2),
        run("-m Text plan", code=2),
        run("-C nowhere list", code=1),
        run("-C .. work", code=2),
        run("--agent codex work", code=1),
        *(run(f"completion {shell}", "prose") for shell in ("bash", "zsh", "fish")),
        run("completion words task =ver", "lines"),
        run("completion csh", code=2),
    ],
    "steps and runs": [
        *CHECKED,
        run("spec plan --agent claude --model opus --timeout 90s --wait"),
        agent("work", write={"src/hi.py": "hi = 1\n", "PLAN.md": "- [x] Add a greeting\n"}),
        run("work"),
        run("runs", "column"),
        run("runs --limit 1 --json"),
        run("runs show", "prose"),
        run("runs show 1 --json"),
        run("runs diff"),
        run("runs show 99", code=2),
        write({"src/hi.py": "hi = 2\n"}),
        run("undo 2", code=1),
        run("undo 2 --force"),
        run("loop --max 2 work"),
        run("e2e stage commit -m Greet", COMMITTED),
        write({"more.txt": "more\n"}),
        run("snapshot --message More", COMMITTED),
        run("commit"),
        run("check"),
        run("check --json"),
        run("test"),
        write(
            {
                "BROKEN": "",
                ".bus/dev/seven.sh": "#!/bin/sh\necho seven\nexit 7\n",
                ".bus/dev/fix.sh": "#!/bin/sh\nrm -f BROKEN\n",
            }
        ),
        run("check --json", code=1),
        run("seven", code=7),
        run("retry -f fix test"),
        run("retry --on-fail fix --attempts 2 seven", code=7),
        agent("plan", write={"README.md": "# Theirs\n"}),
        run("plan", code=1),
        run("runs show --json"),
        agent("work", replay="401"),
        run("work", code=1),
        run("runs show --json"),
        run("status --json"),
        run("status", "prose"),
    ],
    "new projects": [
        run("init ../fresh --lang python"),
        {"read": "../fresh/Makefile", "hold": r"match ^(?:test|lint):"},
        run("init ../other --lang cobol", code=2),
        write({"Makefile": "test:\n\ttrue\nlint:\n\ttrue\n"}),
        run("adopt", r"match \.bus/dev/\w+\.sh"),
        run("script list --json"),
        run("check --json"),
        run("triage", code=2),
        write({"docs/modules/index.md": "# Modules\n", "docs/sdd/index.md": "# Design\n"}),
        run("triage"),
    ],
    "definitions and settings": [
        run("pipeline set repo ship work snapshot"),
        run("pipeline set prefs mine plan ship"),
        run("pipeline set repo work plan", code=2),
        run("pipeline preview mine"),
        run("pipeline preview mine --json"),
        *(run(f"pipeline list {scope}", "lines") for scope in ("all", "repo", "prefs", "builtin")),
        run("pipeline list --json", "json+"),
        run("action set note", stdin="Write a note.\n"),
        agent("*", say="Explain the code."),
        run("action generate explain 'Explain it'"),
        run("action list"),
        run("action list --json"),
        run("script set hello --platform unix", stdin=SCRIPT),
        agent("*", say=SCRIPT),
        run("script generate greet --platform unix 'Say hello'"),
        run("script list"),
        run("script list --json"),
        run("hello greet note"),
        run("list", "column"),
        run("list --json", "json+"),
        run("context", "lines"),
        run("context --json"),
        run("script unset hello --platform unix"),
        run("action unset note"),
        run("pipeline unset prefs mine"),
        run("pipeline unset repo ship"),
        run("pipeline list repo"),
        run("hello", code=2),
        *(
            run(f"set {words}")
            for words in (
                "agent claude",
                "model opus",
                "model-reasoning-effort high",
                "model-verbosity low",
                "output-format ndjson",
                "timeout 90s",
                "agent-for plan codex",
                "model-for @commit gpt-5.2",
                "model-reasoning-effort-for work low",
                "model-verbosity-for work high",
                "model-reasoning-effort-for-model gpt-5.2 xhigh",
                "model-verbosity-for-model gpt-5.2 medium",
                "env-for work COLOUR blue",
                "allow-dirs-for work ../shared",
                "allow-dirs-for-module app work ../own",
            )
        ),
        {"read": "../home/.config/bus/preferences.json", "hold": "json"},
        run("set agent nobody", code=2),
        run("config work plan commit --json", "json+"),
        run("unset agent-for plan"),
        run("unset bus-dev.model"),
        run("config --json", "json+", env={"BUS_AGENT": "gemini", "BUS_DEV_TIMEOUT": "5m"}),
        run(
            "config work --json",
            "json+",
            env={
                "BUS_DEV_AGENT": "codex",
                "BUS_DEV_MODEL": "mini",
                "BUS_DEV_MODEL_REASONING_EFFORT": "minimal",
                "BUS_DEV_MODEL_VERBOSITY": "medium",
                "BUS_DEV_OUTPUT_FORMAT": "text",
            },
        ),
        run("config", "prose"),
        run("doctor", "prose"),
        run("doctor --json", "keys"),
        write({".bus/dev.yml": "colour: blue\n"}),
        run("doctor --json", "keys", code=1),
        run("check", code=2),
    ],
    "superproject": [
        {"submodule": "one", "files": {".bus/dev/hello.sh": SCRIPT}},
        {"submodule": "two", "files": {".bus/dev/hello.sh": "#!/bin/sh\nexit 5\n"}},
        run("each --list"),
        run("each --list --json"),
        run("each --only one hello"),
        run("each --skip two -j 2 hello", "match hello$"),
        run("each hello", code=5),
        run("each --keep-going --jobs 2 hello", "match hello$", code=5),
        write({"one/new.txt": "new\n"}),
        run("each --changed --list"),
        run("each --only three hello", code=2),
    ],
    "tasks": [
        *CHECKED,
        run("milestone create 'First release'"),
        run("milestone create Later --json"),
        run("feature create Greetings --milestone first-release --priority P1"),
        run("feature create Farewells --depends F1 --json"),
        run("feature check F1 --as active --json", code=1),
        run("feature update F1 active", code=1),
        *specified("F1"),
        run("feature check F1 --strict --strict-core --json"),
        run("feature update F2 --milestone later --depends '' --json"),
        run("feature update F2 cancelled --yes"),
        batch("one", options="--feature F1"),
        run("task batch-create --file - --json", stdin=json.dumps([item("two")])),
        run("task batch-create --file -", code=2, stdin="[{"),
        run("task create 'Fix it' --feature F1 --depends 1 --template issue --priority P2"),
        run("task add F1 --title Another --json"),
        run("task schema", "keys"),
        run("task update 3 todo", code=1),
        run("task update 3 --feature '' --depends 1,2 --json"),
        run("task update 4 cancelled --no-lifecycle"),
        run("task check 3 --as todo --json", code=1),
        run("task check 1 --strict --strict-core --json"),
        run("task check --json"),
        run("task list", "column"),
        run("task list --json"),
        run("task list --status todo --feature F1 --ready --json"),
        run("task show 99", code=2),
        run("feature next F1 --json"),
        run("feature update F1 active --json"),
        *COMMIT,
        run("task update 1 wip --json"),
        run("task verify 1", r"match ^\d+: \w+", code=1),
        write({"src/one.py": "import os  # noqa\n"}),
        run("task record 1 --solution-from-diff --transition testing --json"),
        run("task verify 1 --json", code=1),
        run("task verify 1 --allow-suppressions"),
        section("task 1", "Review", "No findings.", "--json"),
        run("task update 1 done"),
        run("task show 1", r"match ^(?:### .*|name: .*|status: .*)"),
        run("task show 1 --json", "keys"),
        run("task update 2 wip"),
        section("task 2", "Solution", "src/one.py:1"),
        section("task 2", "Review", "Fine."),
        section("task 2", "Testing", "Tried."),
        run("task update 2 testing"),
        run("task update 2 done", code=1),
        run("task update 2 done --force-done --reason 'No proof' --json"),
        run("feature update F1 verifying"),
        run("feature record F1 review pass --from-file -", stdin="Fine."),
        run("feature record F1 audit waived --json"),
        run("feature next F1", "prose"),
        run("feature list", "column"),
        run("feature list --status verifying --json"),
        run("feature show F1", r"match ^(?:## .*|name: .*|status: .*)"),
        run("feature show greetings --json", "keys"),
        run("milestone list", "column"),
        run("milestone list --json"),
        run("milestone show first-release", "prose"),
        run("milestone show first-release --json", "keys"),
        run("status --json"),
        write({"docs/tasks/0003_twin.md": "---\nschema_version: 1\nname: Twin\nstatus: backlog\n---\n"}),
        run("task renumber docs/tasks/0003_twin.md"),
    ],
    "lifecycle": [
        *CHECKED,
        run("lifecycle create Greetings"),
        *specified("F1"),
        run("lifecycle planned F1"),
        run("lifecycle batch F1 -", stdin=json.dumps([item("one")])),
        batch("one", options="--feature F1"),
        run("lifecycle planned F1"),
        run("lifecycle handoff F1", r"match bus-dev task run .*"),
        run("lifecycle move F1 active"),
        run("lifecycle due F1 implementation"),
        run("lifecycle due F1 audit", code=1),
        *COMMIT,
        run("lifecycle precheck 1"),
        run("lifecycle precheck 1 --json"),
        run("lifecycle consent"),
        run("lifecycle confirm 1", code=1),
        run("lifecycle finished", code=1),
        builds("one"),
        run("task run 1 --auto", COMMITTED),
        run("lifecycle confirm 1"),
        run("lifecycle withdraw 1 --reason 'Its commit failed'"),
        run("task list --json"),
        run("task update 1 done"),
        run("lifecycle finished --feature F1"),
        run("lifecycle metrics 1"),
        run("lifecycle finished", code=1),
        run("lifecycle settle 1"),
        run("feature record F1 review fail --from-file -", stdin="It greets nobody."),
        run("lifecycle follow-up F1 review"),
        run("feature list --json"),
        {"git": "branch bus-dev/run-90"},
        run("lifecycle branches"),
        run("lifecycle branches --json"),
        run("lifecycle branches --delete bus-dev/run-90 --json"),
    ],
    "flows": [
        *CHECKED,
        write({".bus/dev/flows/noting.yml": OWN_FLOW, ".bus/dev/note.txt": "Write a note on {{topic}}.\n"}),
        *COMMIT,
        run("flow list", "column"),
        run("flow list --json", "json+"),
        run("flow validate --json", "json+"),
        run("flow validate noting", "prose"),
        run("flow show noting", "prose"),
        run("flow show noting --json"),
        run("flow show noting --format mermaid"),
        run("flow run noting", code=2),
        run("flow run nothing", code=2),
        agent("note", write={"NOTE.md": "Cats.\n"}, say="Cat care"),
        run("flow run noting --var topic=cats --json", code=3),
        run("flow status", "column"),
        run("flow status --json"),
        run("status --json"),
        run("flow continue", code=3),
        run("flow continue 1 --answer no --from-file - --json", code=1, stdin="Not cats."),
        {"git": "clean -fq NOTE.md"},
        agent("note", write={"NOTE.md": "Dogs.\n"}, say="Dog care"),
        run("""flow run noting --vars '{"topic": "dogs"}' --auto --approve-taste --worktree --json"""),
        run("flow run basic --var goal=Greet", r"match ^# bus-dev: \w+", code=3, env=CALLING_AGENT),
        run("flow status --json"),
        run("flow continue --answer cancel", code=1),
        agent("discovery", say=json.dumps({"title": "Greetings", "summary": "Say hi."})),
        agent("criteria", say=json.dumps({"goal": "Greet.", "scope": "In: all.", "criteria": ["It greets."]})),
        agent("design", say="One module."),
        agent("decompose", say=json.dumps({"tasks": [item("one")]})),
        run(
            "flow run idea --var idea=Greet --auto --idea-approved --design-approved --record",
            r"match bus-dev task run .*",
            env=CALLING_AGENT,
        ),
        run("flow status --json"),
        write({".bus/dev/flows/broken.yml": "start: nowhere\nstates: {}\n"}),
        run("flow validate broken --json", "keys", code=2),
    ],
    "task runs": [
        *CHECKED,
        run("feature create Greetings"),
        batch("one", options="--feature F1"),
        batch("two", "three"),
        *COMMIT,
        *map(builds, ("one", "three")),
        # A file that no rule can judge, so that every release pays for the same agents.
        agent("implement", containing='name: "Build two"', write={"src/two.py": "pass\n", "two.out": ""}),
        run("task run --feature F1 --var reviewAgent=claude --vars {} --record --json", code=3),
        run("flow continue --answer yes --json"),
        run("task run 2 --auto --approve-taste --worktree -j 1 --json"),
        run("runs show --json"),
        agent("review", say=FAIL),
        run("task run --ready --auto --keep-going --jobs 1", r"match ^\d+: todo .*", code=1),
        run("task run 99", code=2),
        run("task list --json"),
        agent("learnings", say="- Nothing new."),
        run("flow run wrapup --auto", COMMITTED),
        run("lifecycle finished", code=1),
    ],
    "driver": [
        run("drive --dry-run", "json"),
        *CHECKED,
        run("drive", "json"),
        run("milestone create First"),
        run("feature create Greetings --milestone first"),
        *specified("F1"),
        batch("one", options="--feature F1"),
        *COMMIT,
        builds("one"),
        run("drive --dry-run", "json"),
        run("milestone run first"),
        run("drive", "json"),
        DRIVER_DONE,
        run("task list --json"),
        run("feature advance F1"),
        run("feature advance F1 --worktree --json"),
        run("feature next F1 --json"),
        run("drive work 1", code=2),
        write({"BROKEN": ""}),
        run("drive", "json"),
        run("-C .. drive", "json", code=1),
        run("drive schedule", CRON),
        run("drive schedule --every 2h --for systemd", r"match ^\[\w+\]"),
        run("drive schedule --for launchd", r"match <key>(?:Label|ProgramArguments|StartInterval)</key>"),
    ],
    "changes": [
        *READY_TO_DO,
        run("do", code=2),
        run("accept", code=2),
        *adds("greeting"),
        run("do 'Add a greeting' --json"),
        run("status --json", "json of inbox"),
        run("logs", "prose"),
        run("logs 1 -f", "prose"),
        run("logs 1 --follow --json", r'match "kind": ?"(run_ended)"'),
        run("logs 99", code=2),
        run("accept 1 --stamp old", code=1),
        *adds("more"),
        run("revise 1 'Say more' --stamp STAMP --json"),
        run("accept --stamp STAMP --json"),
        run("revise 1 Again", code=2),
        run("reject 1 --json"),
        agent("implement", write=changes.feature("extra") | {"src/extra.py": "import os  # noqa\n"}),
        write({"../request.txt": "Add an extra\n"}),
        run("do --from-file ../request.txt --json", code=3),
        run("accept --reason 'It is fine' --json"),
        run("report --since 1h --json", REPORTED),
        run("report", "prose"),
        run("report --format markdown", "prose"),
        run("reject --stamp STAMP --json"),
        agent("implement", write={"src/app.py": "print('hello')  # Greets.\n"}),
        run("do - --tag refactor --accept --json", stdin="Explain the greeting"),
        run("runs --json"),
    ],
    "background": [
        *READY_TO_DO,
        *adds("greeting", shell='touch "$HOME/started"; sleep 120'),
        run("do 'Add a greeting' --detach --json"),
        {"wait_for": "../home/started"},
        run("stop 1 --stamp STAMP --json"),
        run("status --json", "json of inbox"),
        *adds("greeting"),
        run("flow continue 1", "prose"),
        run("stop", code=2),
        run("status --json", "json of inbox"),
        run("ui --port 0 --no-open", "match ^http://", code=143, serves=True),
    ],
    "teams": [
        write({"Makefile": "test:\n\ttrue\n"}),
        run("adopt --forge github", r"match \.bus/dev/(?:issue|open-pr)\.sh"),
        write(
            {
                ".bus/dev/issue.sh": '#!/bin/sh\necho "Greet $1"; echo; echo "Nobody is greeted."\n',
                ".bus/dev/open-pr.sh": PUBLISH,
                ".bus/dev.yml": "checks: [test]\npublish: open-pr\n",
                "../task.md": "Say goodbye\n\nNobody does.\n\n## Design\n\nOne line.\n",
            }
        ),
        *READY_TO_DO,
        *adds("greeting"),
        run("do --issue 7 --json"),
        run("publish 1 --json"),
        {"read": "../home/published", "hold": "exact"},
        run("publish 99", code=2),
        run("task create --issue 7"),
        run("task create --from-file ../task.md --json"),
        run("task list --json"),
    ],
    "drafts and nights": [
        *CHECKED,
        run("task create 'Build one'"),
        run("lifecycle precheck 1 --may-draft --json"),
        run("lifecycle draft --write -- 1 Needed. '- It exists. verify: `test one`' 'One file.' '- Write it.'"),
        run("lifecycle small Greet", r"match bus-dev do \w+"),
        *COMMIT,
        run("lifecycle judge HEAD --tags refactor --json", "json of verdict evidence"),
        builds("one"),
        run("task run 1 --auto", COMMITTED),
        run("task verify 1 --read-only --json"),
        run("task verify --all --read-only --json"),
        run("drive --until idle -j 2", "json"),
        run("drive --until idle --jobs 1", "json"),
        run("drive --until never", code=2),
        run("drive schedule --until 07:00 -j 2", CRON),
        run("drive schedule --until 8h --jobs 2", CRON),
    ],
}
