"""Finding registries in settings and toolchains. Nothing is contacted."""

import zipfile
from pathlib import Path

import pytest

from busdev_runner.confinement.registries import configured, public_registries
from busdev_sandbox import host_rule

SETTINGS = [
    ("python", ".config/pip/pip.conf", "[global]\nINDEX-URL = https://a.test/\nextra-index-url =\n  https://b.test/\n"),
    ("python", "app/requirements.txt", "-i https://a.test/\n--extra-index-url=https://b.test\nx @ https://no.test/x\n"),
    (
        "python",
        "app/pyproject.toml",
        '[project.urls]\nurl = "https://no.test"\n[[tool.uv.index]]\nurl = "https://a.test/"\n'
        '[tool.uv]\nextra-index-url = ["https://b.test"]\n',
    ),
    ("node", ".npmrc", "registry=https://a.test/ ; ours\n@x:registry=https://me:pw@b.test/\nproxy=http://no.test\n"),
    ("node", "app/.yarnrc.yml", 'npmRegistryServer: "https://a.test"\nx:\n  npmRegistryServer: https://b.test\n'),
    ("go", ".config/go/env", "GOPROXY=https://a.test,https://b.test|direct\n"),
    (
        "rust",
        ".cargo/config.toml",
        '[source.m]\nregistry = "sparse+https://a.test/"\n[registries]\nb = { index = "https://b.test/i" }\n',
    ),
]


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
        (root / name).chmod(0o755)


@pytest.mark.parametrize(("ecosystem", "name", "text"), SETTINGS, ids=[name for _, name, _ in SETTINGS])
def test_a_settings_file_names_its_registries_however_it_was_saved(tmp_path, ecosystem, name, text):
    def hosts(*ecosystems):
        urls = configured(ecosystems, {"HOME": str(tmp_path)}, [tmp_path / "app"]).urls
        return [host for url in urls if (host := host_rule(url).host).endswith(".test")]

    for saved in (text, "\ufeff" + text.replace("\n", "\r\n\r\n"), f"# registry=https://no.test\n{text}".rstrip()):
        write(tmp_path, {name: saved})
        assert hosts(ecosystem) == ["a.test", "b.test"]
    assert hosts() == []


def test_variables_name_registries(tmp_path):
    env = {
        "HOME": str(tmp_path),
        "GOPROXY": "http://[::1]:3000,file:///srv/go,off",
        "npm_config_registry": "https://no.test",
    }
    assert configured(["go"], env, []) == (["http://[::1]:3000"], [Path("/srv/go")])


def test_each_toolchain_is_asked_for_its_default(tmp_path):
    write(
        tmp_path,
        {
            **dict.fromkeys(("bin/python3", "bin/node", "bin/go"), ""),
            "bin/cargo": "\0sparse+https://index.rust.test/\0",
            "go.env": "# Defaults\nGOPROXY=https://go.test,direct\nGOSUMDB=sum.test\n",
            "lib/node_modules/npm/lib/utils/config/definitions.js": "define('registry', {\n default: 'https://js.test/'",
            "share/python-wheels/pip-0.whl": "broken",
        },
    )
    with zipfile.ZipFile(tmp_path / "share/python-wheels/pip-1.whl", "w") as wheel:
        source = 'PyPI = PackageIndex("https://py.test/", file_storage_domain="files.test")'
        wheel.writestr("pip/_internal/models/index.py", source)
    env = {"HOME": str(tmp_path), "PATH": str(tmp_path / "bin")}
    assert public_registries(["node", "go", "rust"], env) == ["js.test", "go.test", "sum.test", "*.rust.test"]
    assert public_registries(["python"], env)[:2] == ["py.test", "files.test"]
