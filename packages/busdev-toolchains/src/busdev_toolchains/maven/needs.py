"""What a new checkout needs. Dependencies lie in the local repository, and `target` is made anew."""

from pathlib import Path

from busdev_toolchains.checkouts import CheckoutNeeds


class _Maven(CheckoutNeeds):
    MANIFESTS = ("pom.xml", "maven-wrapper.properties")

    def is_needed(self, path: Path) -> bool:
        """Most projects ignore the wrapper's program, which `mvnw` would download again."""
        return path.name == "maven-wrapper.jar"


checkout = _Maven()
