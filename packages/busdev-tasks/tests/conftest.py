import json
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import pytest

from busdev_tasks import Actor, Changes, Store, create_batch, create_feature, write_section


@dataclass
class FakeRepository:
    commit: str = "c1"
    tree: str = "t1"
    diff: Changes | None = field(default_factory=Changes)

    def head(self):
        return self.commit

    def fingerprint(self):
        return self.tree

    def changes(self, base):
        return self.diff

    def names_elsewhere(self, folder):
        return []


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path, FakeRepository(), Actor("user"), lambda: datetime(2030, 1, 2, 3, 4, 5, tzinfo=UTC))


@pytest.fixture
def as_agent(store):
    return replace(store, actor=Actor("agent", supervised=True))


@pytest.fixture
def put(store):
    def put(path, content):
        (store.root / path).parent.mkdir(parents=True, exist_ok=True)
        (store.root / path).write_bytes(content if isinstance(content, bytes) else content.encode())
        return store.root / path

    return put


@pytest.fixture
def add_task(store):
    def add(name="Greet", criteria="- [ ] It works. verify: `test`", **fields):
        item = {"name": name, "background": "b", "acceptance_criteria": criteria, "design": "d", "plan": "p", **fields}
        return create_batch(store, json.dumps([item]))[0]

    return add


@pytest.fixture
def add_feature(store):
    def add(name, **options):
        feature = create_feature(store, name, **options)
        for section in ("Goal", "Scope", "Acceptance Criteria"):
            write_section(store, "feature", feature, section, "Text.")
        return feature

    return add
