"""What a new checkout needs. Dependencies lie in Gradle's cache, and `build` is made anew."""

from pathlib import Path

from busdev_toolchains.checkouts import CheckoutNeeds
from busdev_toolchains.gradle import PROJECT_FILES


class _Gradle(CheckoutNeeds):
    MANIFESTS = (*PROJECT_FILES, "*.versions.toml", "gradle.lockfile", "gradle-wrapper.properties")

    def is_needed(self, path: Path) -> bool:
        """A rule for `*.jar` often ignores the wrapper's program."""
        return path.name == "gradle-wrapper.jar"


checkout = _Gradle()
