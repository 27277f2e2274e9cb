"""What a path says about a file, where no runner has said more."""

import re

_TEST_FILE = re.compile(
    r"(?:^|/)(?:tests|__tests__|src/test)/(?!.*\.(?:md|rst|txt)$)"
    r"|(?:^|/)test_[^/]*\.py$|\.tests?\.\w+$|\.spec\.[cm]?[jt]sx?$|_test\.(?:cc|cpp|[jt]sx?|go|py|exs)$|\.bats$"
)
# These names also occur in shipped code, so they count only outside its folders.
_TEST_FILE_IF_NOT_SHIPPED = re.compile(
    r"(?:^|/)(?:tests?|e2e)(?:[-_]\w+)?/(?!.*\.(?:md|rst|txt)$)|(?:^|/)specs?/(?!.*\.(?:md|rst|txt|go|py|rs)$)"
    r"|(?:^|/)test_[^/]*$|[_-]tests?\.\w+$|[._-]specs?\.(?:rb|lua|cr|sh|[jt]s)$|[a-z0-9]Tests?\.\w+$"
)
_FIXTURE = re.compile(
    r"(?:^|/)(?:tests|__tests__|src/test|testdata|__(?:fixtures|snapshots|mocks)__)/"
    r"|(?:^|/)src/(?:it|test[A-Z]\w*|\w+Test)/(?:java|kotlin|groovy|scala|resources)/"
    r"|\w\.(?:[A-Z]\w*)?Tests/"
    r"|(?:^|/)(?:conftest\.py|tests\.(?:py|rs)|test\.rs)$|\.snap$"
)
_FIXTURE_IF_NOT_SHIPPED = re.compile(r"(?:^|/)test/|(?:^|/)tests?\.(?!go$)\w+$")
_SHIPPED = re.compile(r"(?:^|/)(?:src|lib)/")
_DOCUMENTATION = re.compile(
    r"\.(?:md|markdown|rst|adoc)$|(?:^|/)docs?/.*\.(?:txt|png|jpe?g|gif|svg|webp|ico|pdf)$"
    r"|(?:^|/)(?:readme|licen[cs]e(?:-\w+)?|copying|notice|authors|changelog|changes)(?:\.txt)?$",
    re.IGNORECASE,
)


def is_test_file(path: str) -> bool:
    """Whether a runner would take this file for tests."""
    return bool(_TEST_FILE.search(path)) or _matches_outside_shipped_code(_TEST_FILE_IF_NOT_SHIPPED, path)


def is_fixture(path: str) -> bool:
    """Whether only tests use this file."""
    return bool(_FIXTURE.search(path)) or _matches_outside_shipped_code(_FIXTURE_IF_NOT_SHIPPED, path)


def is_documentation(path: str) -> bool:
    """Whether this file is only for people to read."""
    return bool(_DOCUMENTATION.search(path)) and "requirements" not in path.rpartition("/")[2]


def _matches_outside_shipped_code(pattern: re.Pattern[str], path: str) -> bool:
    match = pattern.search(path)
    return match is not None and not _SHIPPED.search(path[: match.start() + 1])
