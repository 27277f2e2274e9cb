"""The scripts that run a package's checks from the top of a monorepo."""

import subprocess

import pytest

from busdev_runner.checks.package_scripts import calling, folder_of, name_in, run_in
from busdev_runner.checks.packages import is_test, package_folders

FOLDERS = ["", "top", "a/b", "a_b", "a-b", "A/b", "a b", "it's", "ä", "ö", "-x", "$(id)", "a\nb", "lint", "x/types"]


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_script_runs_in_its_folder_and_is_still_a_test(tmp_path, folder):
    (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    script = run_in(folder, "#!/bin/sh\n: >here\n")
    subprocess.run(["/bin/sh", "-c", script], cwd=tmp_path, env={}, check=True)
    assert (tmp_path / folder / "here").exists()
    assert (folder_of(script), is_test(name_in(folder, "test"))) == (folder, True)


def test_two_folders_never_get_one_name():
    assert len({name_in(folder, "test") for folder in FOLDERS}) == len(FOLDERS)


def test_a_packages_own_script_runs_only_as_the_base_has_it(tmp_path):
    text = "#!/bin/sh\nexit 7 # it's 100%s\n"
    (tmp_path / "test.sh").write_text(text)
    (tmp_path / "test.sh").chmod(0o755)

    def code():
        command = ["/bin/sh", "-c", calling("./test.sh", text)]
        return subprocess.run(command, cwd=tmp_path, env={"PATH": "/usr/bin:/bin"}, check=False).returncode

    assert code() == 7
    (tmp_path / "test.sh").write_text("#!/bin/sh\n")
    assert code() == 1


def test_samples_are_no_packages():
    paths = ["go.mod", "a/package.json", "b/.bus/dev/test.sh", "c/x.py", "a/fixtures/d/package.json", "e/E.csproj"]
    assert package_folders(paths) == {"", "a", "b", "e"}
