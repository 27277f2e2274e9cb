"""A flow as a Mermaid flowchart."""

from busdev_flow.schema import ENDINGS, Flow, State


def mermaid(flow: Flow) -> str:
    """Agents are rounded, commands square and gates diamonds. A dotted arrow is a written `fail` or `refused`."""
    edges = []
    for name, state in flow.states.items():
        for key, target in state.edges.items():
            edges.append((name, "-->" if key == "ok" else f"-. {key} .->", target))
    endings = [ending for ending in ENDINGS if any(target == ending for _, _, target in edges)]
    lines = [f"{_node(name)}{_shape(name, state)}" for name, state in flow.states.items()]
    lines += [f'{_node(ending)}(("{ending}"))' for ending in endings]
    lines += [f"{_node(name)} {arrow} {_node(target)}" for name, arrow, target in edges]
    return "\n".join(["flowchart TD", *(f"  {line}" for line in lines)])


def _node(name: str) -> str:
    # The prefix keeps a state called `end` or `class` from being read as a keyword.
    return "s_" + name.replace("-", "__")


def _shape(name: str, state: State) -> str:
    notes: list[str] = [state.gate] if state.gate else []
    notes += [f"at most {state.visits}"] if state.visits else []
    notes += [f"if {variable} = {value}" for variable, value in state.when.items()]
    label = name + (f" ({', '.join(notes)})" if notes else "")
    escaped = "".join(char if char.isalnum() or char in " ()=,_-" else f"#{ord(char)};" for char in label)
    return {"agent": '("%s")', "run": '["%s"]', "gate": '{"%s"}'}[state.kind] % escaped
