"""Getting between a script and its build tool. A wrapper cannot be shimmed, but the `java` that it starts can."""

from collections.abc import Sequence
from pathlib import Path

from busdev_toolchains.files import upwards
from busdev_toolchains.reports.files import add_shims, copy_helpers
from busdev_toolchains.reports.model import Collection


def is_used(root: Path, project_files: Sequence[str]) -> bool:
    """Tell whether a check in `root` may run the tool. Other projects keep their JAVA_HOME."""
    folders = [*upwards(root), *root.glob("*/"), *root.glob("[!.]*/[!.]*/")]
    return any((folder / name).is_file() for folder in folders for name in project_files)


def add_java_shims(collection: Collection, module_file: str, name: str, tool: str) -> dict[str, str]:
    """Shim the tool and `java` on PATH. JAVA_HOME, if it is set, becomes a folder of links with a shim for `java`."""
    helpers = _helpers(module_file, collection.folder / name)
    *_, top = upwards(collection.root.resolve())
    (helpers / "top").symlink_to(top)
    added = add_shims(collection, helpers, [tool, "java"])
    home = Path(collection.env.get("JAVA_HOME", ""))
    if home.is_absolute() and (home / "bin/java").is_file():
        (helpers / "java-home").write_bytes(bytes(home))
        links = _helpers(module_file, collection.folder / f"{name}-jdk")
        add_shims(collection._replace(env={"PATH": str(home / "bin")}), links, ["java"])
        (links / "bin").mkdir(exist_ok=True)
        for path in (*home.glob("*"), *home.glob("bin/*")):
            link = links / path.relative_to(home)
            if not link.exists():
                link.symlink_to(path)
        added["JAVA_HOME"] = str(links)
    return added


def _helpers(module_file: str, target: Path) -> Path:
    copy_helpers(module_file, target)
    start = Path(__file__).with_name("helpers") / "start.sh"
    (target / "shim.sh").write_text(start.read_text() + (target / "shim.sh").read_text())
    return target
