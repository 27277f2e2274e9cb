"""Hooks into pytest, unittest and tox when they are imported, then gives way to any other `sitecustomize`.

Every Python of a check starts with this file, so it loads nothing, and has only syntax that all versions know.
"""

# mypy: ignore-errors
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


def load(name):
    from importlib.util import module_from_spec, spec_from_file_location

    if name not in sys.modules:
        spec = spec_from_file_location(name, os.path.join(HERE, name + ".py"))
        sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def hook_pytest(module):
    load("busdev_recorder")
    if "busdev_pytest" not in module.default_plugins:
        module.default_plugins += ("busdev_pytest",)


def hook_unittest(module):
    load("busdev_recorder")
    load("busdev_unittest").install(module)


def hook_tox(module):
    """tox gives its commands only the variables that it knows."""
    original = module.ExecuteRequest.__init__

    def init(self, *args, **options):
        original(self, *args, **options)
        ours = {name: os.environ[name] for name in ("BUS_DEV_REPORTING", "BUS_DEV_REPORTS") if name in os.environ}
        if "BUS_DEV_REPORTING" in ours:
            ours["PYTHONPATH"] = os.pathsep.join(filter(None, (HERE, self.env.get("PYTHONPATH"))))
            self.env = dict(self.env, **ours)

    module.ExecuteRequest.__init__ = init


class Finder:
    def __init__(self):
        self.hooks = {"_pytest.config": hook_pytest, "unittest": hook_unittest, "tox.execute.request": hook_tox}

    def find_spec(self, name, path=None, target=None):
        if name == "busdev_pytest":
            from importlib.util import spec_from_file_location

            return spec_from_file_location(name, os.path.join(HERE, name + ".py"))
        hook = self.hooks.pop(name, None)
        if hook is None:
            return None
        from importlib.machinery import SourceFileLoader
        from importlib.util import find_spec

        try:
            spec = find_spec(name)
        finally:
            self.hooks[name] = hook
        if spec is not None and isinstance(spec.loader, SourceFileLoader):
            original = spec.loader.exec_module

            def exec_module(module):
                original(module)
                hook(module)

            spec.loader.exec_module = exec_module
        return spec


def give_way():
    sys.path[:] = [each for each in sys.path if os.path.abspath(each) != HERE]
    own = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if "sitecustomize" not in str(error):
            raise
    finally:
        sys.modules.setdefault("sitecustomize", own)


# When one bus-dev tests another, only the inner one's helpers are hooked in.
if sys.version_info >= (3, 7) and not any(hasattr(each, "for_bus_dev") for each in sys.meta_path):
    Finder.for_bus_dev = True
    sys.meta_path.insert(0, Finder())
give_way()
