"""Deno. Most of what it downloads lies in its cache."""

from pathlib import Path

from busdev_toolchains.checkouts import CheckoutNeeds

_DECLARING = ("imports", "scopes", "importMap", "workspace", "links", "nodeModulesDir", "vendor")


class _Needs(CheckoutNeeds):
    MANIFESTS = ("deno.json", "deno.jsonc", "deno.lock", "import_map.json")

    def declared(self, name: str, text: str) -> object:
        """Of the settings, only what is imported."""
        from busdev_toolchains.deno.settings import NAMES, parse

        return list(map(parse(text).get, _DECLARING)) if name in NAMES else text

    def is_install(self, folder: Path) -> bool:
        """What `"vendor": true` writes."""
        return folder.name == "vendor" and any(folder.parent.glob("deno.json*"))

    def is_needed(self, path: Path) -> bool:
        return path.name == "deno.lock"


checkout = _Needs()
