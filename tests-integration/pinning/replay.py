"""Plays a scenario's steps, and compares what commands give with what a release gave."""

import json
import re
import shlex

from harness import until
from pinning.withdrawn import still_promised

# Sentences for people, and measurements: only the type of the value is held.
_FREE_KEYS = {
    *("description", "detail", "error", "hint", "message", "outage", "question", "reason", "summary", "title"),
    *("log", "problem", "reasons", "remedy", "duration_ms", "seconds", "why"),
}
# Lists to which a later release may add.
_GROWING_KEYS = {"steps", "history", "required", "optional", "commands"}
_VARYING = {
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?": "<time>",
    r"\b\d{4}-\d\d-\d\d\b": "<date>",
    r"(?<!\d\.)\b[0-9a-f]{12,64}\b|(?<=committed )[0-9a-f]{7,}": "<hash>",
}


def play(repo, step):
    """Carry out one step. For a command, give its exit code and the part of stdout that `hold` names."""
    if "write" in step:
        repo.write(step["write"])
    elif "git" in step:
        repo.git(*shlex.split(step["git"]))
    elif "agent" in step:
        repo.agents.on(step["agent"], **step["move"])
    elif "submodule" in step:
        repo.add_submodule(step["submodule"], step["files"])
    elif "wait" in step:
        until(lambda: not (repo / step["wait"]).exists(), f"{step['wait']} to go")
    elif "wait_for" in step:
        until((repo / step["wait_for"]).exists, f"{step['wait_for']} to come")
    elif "read" in step:
        return {"stdout": _held(repo, repo.read(step["read"]), step["hold"])}
    elif step.get("serves"):
        return _serve(repo, step)
    else:
        result = repo.run(*_words(repo, step["run"]), stdin=step.get("stdin", ""), env=step.get("env"))
        return {"code": result.code, "stdout": _held(repo, result.out, step["hold"]), "stderr": result.err}
    return None


def _words(repo, line):
    """`STAMP` stands for the stamp of the first run in the inbox."""
    if "STAMP" in line:
        line = line.replace("STAMP", repo.ok("status", "--json").json["inbox"][0]["stamp"])
    return shlex.split(line)


def _serve(repo, step):
    """End a command that would run for ever, once it has printed a line."""
    process = repo.spawn(*_words(repo, step["run"]))
    line = process.stdout.readline()
    process.terminate()
    _, stderr = process.communicate()
    return {"code": process.returncode, "stdout": _held(repo, line, step["hold"]), "stderr": stderr}


def _held(repo, text, hold):
    text = text.replace(str(repo.sandbox.root), "<root>")
    for pattern, name in _VARYING.items():
        text = re.sub(pattern, name, text)
    if hold in ("json", "json+", "keys"):
        try:
            return json.loads(text, parse_float=lambda number: round(float(number), 9))
        except ValueError:
            return f"not JSON: {text}"
    if hold.startswith("json of "):
        document = _held(repo, text, "json")
        if isinstance(document, dict):
            return {key: document[key] for key in hold.removeprefix("json of ").split() if key in document}
        return document
    if hold in ("exact", "lines"):
        return text.splitlines(keepends=True)
    if hold == "column":
        return [line.split()[0] for line in text.splitlines() if line.strip()]
    if hold == "prose":
        return bool(text.strip())
    return re.findall(hold.removeprefix("match "), text, re.MULTILINE)


def record(repo, step):
    """The step, with what it gave."""
    result = play(repo, step) or {}
    stderr = result.pop("stderr", "")
    assert result.get("code", 0) == step.get("code", 0), f"{step} gave {result}\n{stderr}"
    assert not str(result.get("stdout")).startswith("not JSON"), f"{step} gave {result}"
    if step.get("hold", "").startswith("match "):
        assert result["stdout"], f"{step} matched nothing"
    return step | result


def replay(repo, steps):
    """Each way in which today's results break the recorded ones. A wrong exit code ends the scenario."""
    for step in steps:
        if (result := play(repo, step)) is None:
            continue
        name = step.get("run") or step["read"]
        if result.get("code") != step.get("code"):
            yield f"`{name}` exits {result['code']}, not {step['code']}: {result['stderr']}"
            return
        yield from (f"`{name}`: {difference}" for difference in _stdout_differences(step, result))


def is_implied(older, newer):
    """Whether two records of a scenario have the same steps, and the results of `newer` keep those of `older`."""
    if [_without_stdout(step) for step in older] != [_without_stdout(step) for step in newer]:
        return False
    return not any(any(_stdout_differences(old, new)) for old, new in zip(older, newer, strict=True) if "stdout" in old)


def _without_stdout(step):
    return {key: value for key, value in step.items() if key != "stdout"}


def _stdout_differences(step, result):
    grows = step["hold"] in ("json+", "lines", "column")
    return differences(still_promised(step["stdout"]), result["stdout"], grows=grows, values=step["hold"] != "keys")


def differences(old, new, where="stdout", *, grows=False, values=True):
    """Objects may gain keys. With `grows`, a list may gain items. Without `values`, only keys and types count."""
    if _kind(old) != _kind(new):
        yield f"{where} was {old!r}, and is {new!r}"
    elif isinstance(old, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{where}.{key} is gone"
            else:
                # In `status`, waiting_for lists questions. Elsewhere it is a word that scripts test.
                free = key in _FREE_KEYS or (key == "waiting_for" and isinstance(value, list))
                options = {"grows": key in _GROWING_KEYS, "values": values and not free}
                yield from differences(value, new[key], f"{where}.{key}", **options)
    elif isinstance(old, list) and not values:
        for item in old:
            if all(any(differences(item, other, values=False)) for other in new):
                yield f"{where} has nothing in the shape of {item!r}"
    elif isinstance(old, list) and grows:
        rest = iter(new)
        for item in old:
            if all(any(differences(item, other)) for other in rest):
                yield f"{where} lacks {item!r}, or has it out of order: {new!r}"
                return
    elif isinstance(old, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{where}[{index}]")
    elif values and old != new:
        yield f"{where} was {old!r}, and is {new!r}"


def _kind(value):
    return float if type(value) is int else type(value)
