"""A small project for each toolchain. Each module here has `SAMPLES`."""

import importlib
import pkgutil


def samples():
    modules = (importlib.import_module(each.name) for each in pkgutil.iter_modules(__path__, f"{__name__}."))
    return [sample for module in modules for sample in getattr(module, "SAMPLES", ())]
