"""The format of a flow."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from busdev_flow.errors import FlowError, nearest
from busdev_flow.variables import as_text

# Each ending, and whether it is a success.
ENDINGS = {"done": True, "handoff": True, "skipped": True, "failed": False, "cancelled": False}

_BOOLEANS = ("true", "false")
_Text = Annotated[str, BeforeValidator(as_text)]
_Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")]
_Lower = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
_Listed = BeforeValidator(lambda value: value if isinstance(value, list | tuple | None) else [value])
# The keys that only some kinds of state have.
_ONLY = {
    "tier": ("agent",),
    "require_change": ("agent",),
    "may_change": ("agent",),
    "save": ("agent", "run"),
    "refused": ("run",),
    "keep_failure": ("run",),
    "ask": ("gate",),
}


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Save(_Model):
    """Where a state's answer goes; with `field`, where that key of the JSON object in the answer goes."""

    field: str | None = None
    var: _Name | None = None
    file: str | None = None
    append: bool = False
    section: str | None = None
    # Whose section it is, in the caller's terms.
    of: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _a_name_is_a_variable(cls, value: Any) -> Any:
        return {"var": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if sum(place is not None for place in (self.var, self.file, self.section)) != 1:
            raise ValueError("needs exactly one of var, file and section")
        if (self.section is None) != (self.of is None):
            raise ValueError("`section` and `of` go together")
        if self.append and self.file is None:
            raise ValueError("`append` goes with `file`")
        return self


class State(_Model):
    agent: str | None = None
    run: str | None = None
    gate: Annotated[Literal["objective", "taste", "irreversible"] | None, _Lower] = None
    ok: str
    fail: str = "failed"
    # Where it goes in place of `fail`, if a Git hook refused its commit.
    refused: str | None = None
    # On success, the next state is given the failure that led here.
    keep_failure: bool = False
    # Where a flow that failed here goes back to, if that failure undoes an earlier state.
    resume: str | None = None
    visits: Annotated[int, Field(ge=1)] | None = None
    when: dict[str, _Text] = Field(default_factory=dict)
    tier: Annotated[str | None, _Lower] = None
    require_change: bool = False
    may_change: Annotated[tuple[str, ...] | None, _Listed] = None
    save: Annotated[tuple[Save, ...], _Listed] = ()
    ask: str | None = None

    @property
    def kind(self) -> str:
        return "agent" if self.agent else "run" if self.run else "gate"

    @property
    def edges(self) -> dict[str, str]:
        """The next states that the author wrote, by their key."""
        written = {"ok": self.ok}
        if "fail" in self.model_fields_set:
            written["fail"] = self.fail
        if self.refused:
            written["refused"] = self.refused
        return written

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if sum(bool(value) for value in (self.agent, self.run, self.gate)) != 1:
            raise ValueError("needs exactly one of agent, run and gate")
        for key, kinds in _ONLY.items():
            if key in self.model_fields_set and self.kind not in kinds:
                raise ValueError(f"`{key}` is for {' and '.join(kinds)} states")
        return self


class Flow(_Model):
    version: Annotated[Literal[1], BeforeValidator(lambda value: 1 if value == "1" else value)] = 1
    description: Annotated[str, BeforeValidator(lambda value: value or "")] = ""
    # None: it must be given.
    vars: Annotated[dict[_Name, _Text | None], BeforeValidator(lambda value: value or {})] = Field(default_factory=dict)
    # The only values that these variables may be given.
    choices: dict[_Name, Annotated[tuple[_Text, ...], _Listed]] = Field(default_factory=dict)
    start: str
    # Each of these three names a variable. That of the task which no other run may have meanwhile:
    takes_task: _Name | None = None
    # That of the features which it changes, and which are checked again if its commits are applied anew:
    changes_features: _Name | None = None
    # That whose value names the readable copy of its checkpoint:
    session: _Name | None = None
    states: Annotated[dict[_Name, State], Field(max_length=200)]

    def allowed(self, name: str) -> tuple[str, ...]:
        """The only values that a variable may take: its `choices`, or true and false. Empty if it may take any."""
        seen = [self.vars.get(name), *(state.when.get(name) for state in self.states.values())]
        return self.choices.get(name) or (_BOOLEANS if any(str(value).lower() in _BOOLEANS for value in seen) else ())

    def allows(self, name: str, value: str) -> bool:
        """Whether a variable may take this value, in any letter case."""
        return value.lower() in map(str.lower, self.allowed(name) or [value])


def load_flow(data: object, source: str) -> Flow:
    """A flow from parsed YAML or JSON. `source` names it in errors; `problems` checks how its states connect."""
    try:
        return Flow.model_validate(data)
    except ValidationError as error:
        found = "; ".join(dict.fromkeys(_in_words(one["type"], one["loc"], one["msg"]) for one in error.errors()[:5]))
        raise FlowError(f"{source}: {found}", "a flow has `start` and `states`; each state has `ok`") from None


def _in_words(kind: str, place: tuple[int | str, ...], message: str) -> str:
    where = ".".join(str(part) for part in place if part != "[key]") or "the file"
    if kind == "extra_forbidden":
        keys = [key for model in (Flow, State, Save) for key in model.model_fields]
        return f"{where} is not a key{nearest(str(place[-1]), keys)}"
    wording = {
        "missing": "is missing",
        "model_type": "should be a mapping",
        "string_pattern_mismatch": "should be a letter, then letters, digits, - or _",
    }
    return f"{where} {wording.get(kind) or message.removeprefix('Value error, ').removeprefix('Input ')}"
