"""The packages' exports as data, and the changes to them that break a caller."""

import ast
import dataclasses
import dis
import inspect
import typing
from collections.abc import Mapping, Sequence, Set
from importlib import import_module

_CONSTANT_KINDS = (bool, int, float, str, bytes, Mapping, Set, tuple, Sequence)
POSITIONAL = ("positional_only", "positional_or_keyword")
VARIADIC = ("var_positional", "var_keyword")
_COMPUTED = "..."


def describe_package(name):
    package = import_module(name)
    return describe({export: getattr(package, export) for export in package.__all__})


def describe(exports):
    """A description of each export and of each public member of a class, by dotted name."""
    found = {}
    for name, value in sorted(exports.items()):
        if typing.get_origin(value):
            found[name] = {"kind": "type alias"}
        elif inspect.isclass(value):
            found |= _describe_class(name, value, exports)
        elif callable(value):
            found[name] = {"kind": "function", "parameters": _parameters(value)}
        else:
            kind = next((kind for kind in _CONSTANT_KINDS if isinstance(value, kind)), type(value))
            found[name] = {"kind": kind.__name__}
    return found


def _describe_class(name, cls, exports):
    own = [base for base in cls.__mro__ if _package(base) == _package(cls) or _package(base).startswith("busdev_")]
    bases = [base.__name__ for base in cls.__mro__[1:-1] if base.__module__ == "builtins" or base in exports.values()]
    found = {name: {"kind": "class", "bases": bases}}
    fields = _fields(cls)
    hidden = fields if "fields are not public" in (cls.__doc__ or "") else []
    has_constructor = fields or any("__init__" in vars(base) for base in own)
    if has_constructor and not hidden and typing.Protocol not in cls.__bases__:
        found[name]["parameters"] = _parameters(cls)
    if issubclass(cls, tuple):
        found[name]["fields"] = fields
    members = {*fields, *(member for base in own for member in (*vars(base), *_set_by_constructor(base)))}
    for member in sorted(members - {*hidden}):
        if member.startswith(("_", "model_")) and member not in ("__call__", "__enter__", "__iter__", "__len__"):
            continue
        value = inspect.getattr_static(cls, member, None)
        if member not in fields and isinstance(value, staticmethod | classmethod):
            found[f"{name}.{member}"] = {"kind": "class method", "parameters": _parameters(getattr(cls, member))}
        elif member not in fields and inspect.isfunction(value):
            found[f"{name}.{member}"] = {"kind": "method", "parameters": _parameters(value)[1:]}
        else:
            found[f"{name}.{member}"] = {"kind": "attribute"}
    return found


def _package(cls):
    return cls.__module__.partition(".")[0]


def _fields(cls):
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls)]
    return list(getattr(cls, "_fields", None) or getattr(cls, "model_fields", ()))


def _set_by_constructor(cls):
    constructor = vars(cls).get("__init__")
    instructions = dis.get_instructions(constructor) if inspect.isfunction(constructor) else ()
    return [one.argval for one in instructions if one.opname == "STORE_ATTR"]


def _parameters(function):
    """[name, kind, default] each. A required one has None; a default that is no literal is not spelled out."""
    parameters = inspect.signature(function).parameters.values()
    return [[one.name, one.kind.name.lower(), _default(one)] for one in parameters if not one.name.startswith("_")]


def _default(parameter):
    if parameter.default is parameter.empty:
        return None
    try:
        ast.literal_eval(repr(parameter.default))
    except (ValueError, SyntaxError):
        return _COMPUTED
    return _COMPUTED if isinstance(parameter.default, set) else repr(parameter.default)


def breaks(released, today):
    """What a caller of `released` could do that `today` refuses."""
    for name, old in released.items():
        if (new := today.get(name)) is None:
            yield f"{name} is gone"
        elif new["kind"] != old["kind"]:
            yield f"{name} was of kind {old['kind']}, and is of kind {new['kind']}"
        else:
            yield from (f"{name} is no longer a {base}" for base in old.get("bases", ()) if base not in new["bases"])
            if "fields" in old and new.get("fields", [])[: len(old["fields"])] != old["fields"]:
                yield f"{name} no longer begins with the fields {', '.join(old['fields'])}"
            if "parameters" in old:
                yield from (f"{name}: {why}" for why in _call_breaks(old["parameters"], new.get("parameters", [])))


def _call_breaks(old, new):
    kept = set()
    for position, (name, kind, default) in enumerate(old):
        if kind in VARIADIC:
            if kind not in [one[1] for one in new]:
                yield f"*{name} is gone"
            elif kind == "var_positional" and [one[1] for one in new].index(kind) != position:
                yield f"*{name} has moved"
            continue
        if kind == "positional_only":
            now = new[position] if position < len(new) else None
        else:
            now = next((one for one in new if one[0] == name and one[1] not in VARIADIC), None)
        if now is None:
            yield f"{name} is gone"
            continue
        kept.add(now[0])
        if now[1] not in (kind, "positional_or_keyword"):
            yield f"{name} was {kind}, and is {now[1]}"
        elif kind in POSITIONAL and new.index(now) != position:
            yield f"{name} has moved"
        if default is not None and now[2] is None:
            yield f"{name} is now required"
        elif default not in (None, _COMPUTED, now[2]):
            yield f"the default of {name} was {default}, and is {now[2]}"
    for name, kind, default in new:
        if name not in kept and kind not in VARIADIC and default is None:
            yield f"{name} is new and required"
