"""Tools behind a version manager's shims."""

import tomllib

import pytest

from busdev_toolchains import manager_files, manager_stand_ins, toolchains, trust_variables

NPM = {
    "bin/node": "",
    "lib/node_modules/npm/lib/utils/config/definitions.js": "define('registry', {\n default: 'https://js.test/'",
    "lib/node_modules/corepack/dist/lib/corepack.cjs": 'url: "https://one.test/yarn/-/yarn-{}.tgz",\n'
    'url: "https://two.test/{}/packages/yarnpkg-cli/bin/yarn.js",\nurl: "https://no.test/"',
}
GO = {"bin/go": "", "go.env": "#\nGOPROXY=https://go.test,direct\n"}
HOSTS = {"node": {"js.test", "one.test", "two.test"}, "go": {"go.test"}}


def put(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
        (root / name).chmod(0o755)


@pytest.mark.parametrize(
    ("program", "shims", "installed"),
    [
        ("node", ".asdf/shims", ".asdf/installs/nodejs/22.0.0"),
        ("go", ".asdf/shims", ".asdf/installs/golang/1.24/go"),
        ("go", "mise/shims", "mise/installs/go/1.24"),
        ("node", ".nodenv/shims", ".nodenv/versions/22.0.0"),
        ("node", ".volta/bin", ".volta/tools/image/node/22.0.0"),
        ("go", "snap/bin", "snap/go/current"),
        ("node", ".asdf/shims", "usr"),
    ],
)
def test_the_public_registry_is_read_from_the_tool_behind_a_shim(tmp_path, program, shims, installed):
    put(tmp_path / shims, {program: ""})
    put(tmp_path / installed, NPM if program == "node" else GO)
    env = {"HOME": str(tmp_path), "PATH": f"{tmp_path / shims}:{tmp_path}/usr/bin"}
    assert set(toolchains()[program].public_hosts(env)) == HOSTS[program]


def test_what_lies_behind_shims_is_shown_but_not_the_folder_around_them(tmp_path):
    env = {"HOME": str(tmp_path), "PATH": f"{tmp_path}/.nodenv/shims", "VOLTA_HOME": f"{tmp_path}/opt/volta"}
    files = set(manager_files(env, tmp_path / "work/app"))
    assert {tmp_path / name for name in (".nodenv/versions", "opt/volta", "work/.node-version")} <= files
    assert not {tmp_path, tmp_path / ".nodenv"} & files


def trusted(tmp_path, **variables):
    found = trust_variables({"HOME": str(tmp_path), **variables}, tmp_path / "work/app", tmp_path / "trees/1")
    return [path.removeprefix(f"{tmp_path}/") for value in found.values() for path in value.split(":")]


def test_mise_trusts_in_a_checkout_only_the_files_that_the_user_trusts(tmp_path):
    put(tmp_path / "work/app", dict.fromkeys(["mise.toml", "web/.config/mise.toml", "vendor/mise.toml"], ""))
    assert trusted(tmp_path) == []
    links = tmp_path / ".local/state/mise/trusted-configs"
    links.mkdir(parents=True)
    for number, folder in enumerate(["work", "work/app", "work/app/web", "work/gone"]):
        (links / str(number)).symlink_to(tmp_path / folder)
    assert trusted(tmp_path) == ["trees/1/mise.toml", "trees/1/web/.config/mise.toml"]


@pytest.mark.parametrize(
    ("setting", "paths"),
    [('["~/work"]', ["work", "trees/1"]), ('["~/other"]', []), ('"/"', []), ("[", [])],
)
def test_the_users_list_of_trusted_folders_is_kept(tmp_path, setting, paths):
    put(tmp_path, {".config/mise/config.toml": f"[settings]\ntrusted_config_paths = {setting}\n"})
    assert trusted(tmp_path) == paths
    assert trusted(tmp_path, MISE_TRUSTED_CONFIG_PATHS=f"{tmp_path}/work/app") == ["work/app", "trees/1"]


def test_mises_settings_outside_the_project_show_their_tools_and_no_secret(tmp_path):
    tools = '[tools]\nnode = ["22", "20"]\n"npm:a" = { version = "1" }\n[settings]\nexperimental = true\n'
    names = ["work/mise.toml", ".config/mise/config.toml", ".config/mise/conf.d/a.toml"]
    put(tmp_path, dict.fromkeys(names, f'# secret\n{tools}[env]\nKEY = "secret"\n'))
    put(tmp_path, {".mise.toml": "[secret", ".config/mise/age.txt": "secret"})
    env = {"HOME": str(tmp_path)}

    shown = manager_stand_ins(env, tmp_path / "work/app")

    assert [tomllib.loads(shown[tmp_path / name].decode()) for name in names] == [tomllib.loads(tools)] * 3
    assert shown[tmp_path / ".mise.toml"] == shown[tmp_path / ".config/mise/age.txt"] == b""
    assert tmp_path / "work/mise.toml" not in manager_files(env, tmp_path / "work/app")
