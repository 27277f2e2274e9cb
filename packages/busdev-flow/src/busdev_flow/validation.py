"""What can be known to be wrong with a flow before it runs."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from busdev_flow.errors import nearest
from busdev_flow.schema import ENDINGS, Flow, State
from busdev_flow.variables import names_in, words_of


def problems(flow: Flow, provided: Collection[str] = ()) -> list[str]:
    """Unknown states and variables, and states with no way in or out. The caller gives the `provided` variables."""
    saved = {save.var for state in flow.states.values() for save in state.save if save.var}
    found = list(_unknown_states(flow))
    found += [f'choices: unknown variable "{name}"' for name in flow.choices if name not in flow.vars]
    declared = {"takes_task": flow.takes_task, "changes_features": flow.changes_features, "session": flow.session}
    found += [f'{key}: unknown variable "{n}"' for key, n in declared.items() if n and n not in {*flow.vars, *saved}]
    found += _impossible_values(flow)
    for name, state in flow.states.items():
        found += [f"state {name}: {text}" for text in _of_state(state, {*flow.vars, *saved, *provided})]
    return found or list(_dead_ends(flow))


def _unknown_states(flow: Flow) -> Iterator[str]:
    places = [*flow.states, *ENDINGS]
    if flow.start not in flow.states:
        yield f'start names no state: "{flow.start}"{nearest(flow.start, flow.states)}'
    for name, state in flow.states.items():
        if name in ENDINGS:
            yield f"state {name}: that is the name of an ending"
        if state.resume and state.resume not in flow.states:
            yield f'state {name}: resume names no state: "{state.resume}"{nearest(state.resume, flow.states)}'
        for edge, target in state.edges.items():
            if target not in places:
                yield f'state {name}: {edge} names no state or ending: "{target}"{nearest(target, places)}'


def _impossible_values(flow: Flow) -> Iterator[str]:
    """A `when` that can never be met would skip its state, which may be a gate, in silence."""
    written = [("vars", name, value) for name, value in flow.vars.items() if value]
    written += [(f"state {label}", *pair) for label, state in flow.states.items() for pair in state.when.items()]
    for place, name, value in written:
        if value and not flow.allows(name, value):
            yield f'{place}: "{value}" is not a value for "{name}", which takes {" or ".join(flow.allowed(name))}'


def _of_state(state: State, known: Collection[str]) -> Iterator[str]:
    texts = [state.run, state.ask, *(state.may_change or ())]
    texts += [text for save in state.save for text in (save.file, save.section, save.of)]
    used = [*state.when, *(name for text in texts for name in names_in(text or ""))]
    yield from (f'unknown variable "{name}"{nearest(name, known)}' for name in dict.fromkeys(used) if name not in known)
    try:
        if state.run and not words_of(state.run):
            yield "run is empty"
    except ValueError as error:
        yield f"run cannot be split into words: {str(error).lower()}"


def _dead_ends(flow: Flow) -> Iterator[str]:
    forward = {name: {state.fail, *state.edges.values()} for name, state in flow.states.items()}
    # Every state can fail by default, so only an edge that the author wrote is a way out.
    written = {name: set(state.edges.values()) for name, state in flow.states.items()}
    backward = {place: {name for name in written if place in written[name]} for place in (*written, *ENDINGS)}
    entered, leaving = _reach([flow.start], forward), _reach(ENDINGS, backward)
    for name in flow.states:
        if name not in entered:
            yield f"state {name}: no way in"
        elif name not in leaving:
            yield f"state {name}: no way out to an ending"


def _reach(origins: Iterable[str], edges: Mapping[str, set[str]]) -> set[str]:
    reached: set[str] = set()
    frontier = set(origins)
    while frontier:
        reached |= frontier
        frontier = {target for place in frontier for target in edges.get(place, ())} - reached
    return reached
