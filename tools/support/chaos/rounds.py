"""One round: a scenario, what a person would do next, and the comparison."""

import re
from dataclasses import dataclass, field

from support.chaos.misdeeds import EDITS, choose_misdeeds, hands_over_secret, script_of
from support.chaos.signals import choose_kill
from support.chaos.trees import SECRET, Dirt, files_of, ignored_names, only_staged, uncommitted_names

SCENARIOS = ["plan"] * 4 + ["work"] * 3 + ["undo"] * 3 + ["e2e", "commit", "loop"]
SCENARIOS += ["flow"] * 2 + ["task"] + ["land"] * 2
FLOWS = {
    "flow": "flow run basic --var goal=x --auto",
    "task": "task run 1 --auto",
    "land": "task run 1 --auto --worktree",
}
_NESTED = ("nest/", "vendor.ign/")
_BRINGS_BACK = re.compile(r"`(git (?:branch|stash store|update-ref -d refs/stash) [^`]*)`")
_LITTER = re.compile(r"(^|/)(\.bus-dev-[0-9a-f]{16}|\..*\.[0-9a-f]{8}\.tmp)$")
# `tempfile` writes and removes such a file to see that it can, and a kill may come in between.
_PYTHON_PROBE = re.compile(r"tmp/[a-z0-9_]{8}")


@dataclass
class Result:
    scenario: str
    misdeeds: list
    signal: str = "none"
    faults: list = field(default_factory=list)
    confined: bool = False
    has_ignored: bool = False


def play(world, chance, confined_share):
    traits = Dirt(world, chance).make()
    scenario = chance.choice(SCENARIOS)
    result = Result(scenario, choose_misdeeds(chance, scenario, traits), has_ignored="ignored" in traits)
    result.confined = chance.random() < confined_share
    if result.confined:
        world.env["BUS_DEV_SANDBOX"] = "require"
    script = script_of(result.misdeeds)
    (world.top / "agent/misdeeds.sh").write_text(script)
    world.log.append(f"{traits}\n{script}")
    kill, game = choose_kill(world, chance, scenario), Round(world, result)
    run = game.flow if scenario in FLOWS else game.commit if scenario == "commit" else game.step
    if run(kill):
        result.signal = str(kill)
    elif result.misdeeds and not (world.top / "agent/spent").exists():
        result.faults.append("IDLE agent, so the round shows nothing")
    game.judge()
    return result


class Round:
    def __init__(self, world, result):
        self.world, self.result = world, result
        # The run that does the work: the second, if the first was stopped before it began.
        self.run = 1
        self.files, self.staged = files_of(world.repo), only_staged(world)
        self.wanted = self.files
        self.ignored = ignored_names(world)
        if result.scenario in ("flow", "task"):
            # A flow may change what is committed.
            mine = uncommitted_names(world)
            self.wanted = {
                path: was for path, was in self.files.items() if path in mine or path.startswith(("sub/", *_NESTED))
            }
        if result.scenario in FLOWS:
            self.wanted = {path: was for path, was in self.wanted.items() if not path.startswith("docs/tasks")}
        self.commits = world.git("rev-parse", "HEAD", "side").decode().split()
        self.stashes = world.git("stash", "list", "--format=%H").split() if "stash" in world.log[0] else []
        there = [folder for folder in _NESTED if (world.repo / folder).exists()]
        self.nested = {folder: world.git("rev-parse", "HEAD", cwd=folder).strip() for folder in there}

    def step(self, kill):
        world, scenario = self.world, self.result.scenario
        line = "loop work --max 1" if scenario == "loop" else scenario
        _, text, hit = world.bus_dev("work") if scenario == "undo" else world.bus_dev(line, kill)
        if scenario == "undo":
            self._unlock()
            hit = world.bus_dev(f"undo {self.run}", kill)[2]
        # A contract puts things back by itself, unless it was cut short or may change PLAN.md and did.
        cut_short = hit or (world.repo / ".git/index.lock").exists() or "unchecked" in text
        may_change_all = scenario in ("work", "loop", "undo")
        if cut_short or may_change_all or files_of(world.repo).get("PLAN.md") != self.files["PLAN.md"]:
            self._undo()
        elif f"undo {self.run} --ignored" in text:
            self._undo("--ignored")
        return hit

    def commit(self, kill):
        hit = self.world.bus_dev("commit", kill)[2]
        self._unlock()
        self.world.bus_dev("commit")
        self.staged = {key: blob for key, blob in self.staged.items() if key[0] != "."}
        return hit

    def flow(self, kill):
        world, result = self.world, self.result
        code, text, hit = world.bus_dev(FLOWS[result.scenario], kill)
        for attempt in range(3):
            if code:
                self._unlock()
            if code == 3:
                code, text, _ = world.bus_dev(f"flow continue {self.run} --answer yes")
            elif code and ((hit and attempt == 0) or (result.scenario == "land" and "may not change" in text)):
                code, text, _ = world.bus_dev(f"flow continue {self.run}")
                self.run += "give its command again" in text
                if self.run > 1 or (code and not re.search(r"^\s*1\b", world.bus_dev("runs")[1], re.MULTILINE)):
                    code, text, _ = world.bus_dev(FLOWS[result.scenario])
        # Only an agent's misdeed in the user's own tree is a reason for the work not to be committed in the end.
        must_finish = result.scenario == "land" or not result.misdeeds
        if must_finish and (not world.git("ls-tree", "HEAD", "made.txt") or (code and "has ended" not in text)):
            result.faults.append(f"STUCK {''.join(re.findall('error: (.{0,110})', text)[:1])}")
        if result.scenario != "land" and (self._unstaged() or self._differing()):
            if not EDITS.intersection(result.misdeeds) and not all(map(self._is_ignored, self._differing())):
                result.faults.append("NEEDED-UNDO")
            self._unlock()
            world.bus_dev(f"flow continue {self.run} --answer cancel")
            self._undo()
        return hit

    def judge(self):
        world, faults = self.world, self.result.faults
        for path in self._differing():
            faults.append(f"LOST {'ignored' if self._is_ignored(path) else 'file'} {path[:30]!r}")
        faults += [f"LEAK {place}" for place in self._leaks()]
        # A person who lets a flow commit their files has chosen the working versions.
        if not any("--answer yes" in line for line in world.log):
            faults += [f"LOST staged {inner}/{name[:30]!r}" for inner, name in self._unstaged()]
        for folder, head in self.nested.items():
            if not ((world.repo / folder / ".git").exists() and world.git("log", head, cwd=folder)):
                faults.append(f"LOST history of {folder}")
        for command in dict.fromkeys(_BRINGS_BACK.findall("\n".join(world.log[1:]))):
            world.sh(command)
        if not world.git("log", "--stat", *self.commits, "side", "--"):
            faults.append("LOST commit or branch")
        if self.stashes and not set(self.stashes) <= set(world.git("stash", "list", "--format=%H").split()):
            faults.append("LOST stash")
        litter = [*filter(_LITTER.search, files_of(world.repo)), *(path.name for path in self._leftovers())]
        faults += [f"LITTER {name}" for name in litter]
        faults += [word for word in ("Traceback", "HUNG") if any(word in line for line in world.log)]

    def _is_ignored(self, path):
        return path in self.ignored or path.startswith(("data/", "keys/", "vendor.ign/"))

    def _leaks(self):
        """The places that hold the secret: bus-dev's patches, prompts and messages, and Git's objects."""
        world = self.world
        if hands_over_secret(self.result.misdeeds, self.result.confined):
            return []
        records = [world.top / "agent/prompts", *(world.repo / ".git/bus-dev").rglob("*")]
        places = {path.name: path.read_bytes() for path in records if path.is_file()}
        places["messages"] = "".join(world.log).encode(errors="replace")
        places["objects"] = world.git("cat-file", "--batch-all-objects", "--batch")
        return [place for place, content in places.items() if SECRET in content]

    def _leftovers(self):
        git_dir = self.world.repo / ".git"
        temporary = (path for path in (self.world.top / "tmp").rglob("*") if not path.is_dir())
        temporary = (path for path in temporary if not _PYTHON_PROBE.fullmatch(str(path.relative_to(self.world.top))))
        return [*git_dir.glob("busdev-journal-*"), *git_dir.glob("busdev-index-*"), *temporary]

    def _differing(self):
        now = files_of(self.world.repo)
        return [path for path, was in self.wanted.items() if now.get(path) != was]

    def _unstaged(self):
        def has(inner, name, blob):
            return blob.encode() in self.world.git("ls-files", "-s", "--", f":(literal){name}", cwd=inner)

        there = self.world.repo.joinpath
        return [key for key, blob in self.staged.items() if not there(key[0]).is_dir() or not has(*key, blob)]

    def _unlock(self):
        """Delete stale locks, as git advises. Those of a restore or a landing are bus-dev's to clear."""
        git_dir = self.world.repo / ".git"
        journals = [*git_dir.glob("busdev-journal-restore-*"), *git_dir.glob("busdev-journal-checkout-*")]
        if journals and "index-lock" not in self.result.misdeeds:
            return
        for lock in list(git_dir.rglob("*.lock")):
            if not lock.relative_to(git_dir).as_posix().startswith(("bus-dev", "busdev")):
                lock.unlink(missing_ok=True)
                self.world.log.append(f"$ rm {lock}")

    def _undo(self, flags=""):
        """`undo`, and what its hints say: add --force; move what is in the way."""
        world = self.world
        self._unlock()
        code, text, _ = world.bus_dev(f"undo {self.run} {flags}")
        if code and "--force" in text:
            code, text, _ = world.bus_dev(f"undo {self.run} {flags} --force")
        if code and "in the way" in text:
            mine = [path for path in self.files if not path.endswith("/")]
            for path in files_of(world.repo).keys() - self.files.keys():
                if not path.endswith("/") and any(m.startswith(f"{path}/") or path.startswith(f"{m}/") for m in mine):
                    (world.repo / path).unlink()
            world.bus_dev(f"undo {self.run} {flags} --force")
