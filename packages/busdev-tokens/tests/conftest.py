import pytest

from busdev_tokens import Catalog, TokenError


class Project:
    """A repository root with helpers to define and expand tokens."""

    def __init__(self, root):
        self.root = root
        self.folder = root / ".bus" / "dev"
        self.folder.mkdir(parents=True)
        self.preferences = {}
        self.options = {"platform": "linux"}

    @property
    def catalog(self):
        return Catalog(self.root, self.preferences, **self.options)

    def define(self, file, content=None, mode=0o755):
        """Write a definition. `NAME.prefs` stands for a preference pipeline."""
        if file.endswith(".prefs"):
            self.preferences[file.removesuffix(".prefs")] = ["work"] if content is None else content
            return None
        content = ("- work\n" if file.endswith(".yml") else "echo hello\n") if content is None else content
        path = self.folder / file
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        path.chmod(mode)
        return path

    def steps(self, line):
        return " ".join(step.name for step in self.catalog.expand(line.split()).steps)

    def refusal(self, line, **options):
        with pytest.raises(TokenError) as error:
            self.catalog.expand(line.split(), **options)
        assert error.value.usage
        return f"{error.value}\nhint: {error.value.hint}"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "repo")
