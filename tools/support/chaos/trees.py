"""A user's dirty tree: making one at random, and noting what it holds."""

import contextlib
import os
import shutil
import stat
from pathlib import Path

ODD_NAMES = [
    *("sp ace.txt", "new\nline", "tab\there", "-rf", "--help", 'q"uote', "it's", "back\\slash", "st*r", "[x].txt"),
    *("wh?t", ":(glob)x", ":colon", "caf\u00e9", "cafe\u0301", os.fsdecode(b"lat\xe9n1"), "\U0001f600", " lead"),
    *("trail ", "#hash", "!bang", "$(x)", "L" * 250, "cr\r", "HEAD", "a.TXT", "{a,b}", "x.git"),
]
# It is in the ignored secrets, and must turn up nowhere else.
SECRET = b"made-up secret"
_TRAITS = {"sub": 0.3, "nest": 0.25, "attrs": 0.4, "autocrlf": 0.1, "ignored": 0.6, "bulk": 0.6, "stash": 0.3}
_ATTRIBUTES = [b"* text=auto\n", b"*.txt text eol=crlf\n", b"*.rot filter=rot\n*.id ident\n", b"*.py -diff\n"]
_EDITS = "edit edit new new link delete to-dir chmod private stage both staged-gone intent assume rename"


class Dirt:
    def __init__(self, world, chance):
        self.world, self.chance = world, chance

    def make(self):
        """Give the traits of the tree that it made."""
        world, chance, put = self.world, self.chance, self._put
        traits = [trait for trait, likelihood in _TRAITS.items() if chance.random() < likelihood]
        tracked = ["a.txt", "b.txt", "c.rot", "d.id", "src/m.py", "src/n.py", "src/deep/o.py", "link"]
        tracked += [put(chance.choice(["", "src/"]) + name) for name in chance.sample(ODD_NAMES, 4)]
        if "attrs" in traits:
            put(".gitattributes", chance.choice(_ATTRIBUTES))
        if "autocrlf" in traits:
            world.git("config", "core.autocrlf", "input")
        if "sub" in traits:
            world.git("submodule", "add", "-q", "../lib", "sub")
        world.sh("git add -A; git add --renormalize .; git commit -qm two")
        if "stash" in traits:
            world.sh("echo stashed > bulk/1; git stash -q")
        if "sub" in traits:
            world.git("add", put("sub/l.txt")[4:], cwd="sub")
            put("sub/l.txt")
            put(f"sub/{chance.choice(ODD_NAMES)}")
        if "nest" in traits:
            put("nest/n.txt")
            world.sh("cd nest; git init -q --template=; git add .; git commit -qm n")
            put("nest/n.txt", b"only in the nested history\n")
            world.git("commit", "-qam", "n2", cwd="nest")
            put("nest/n.txt")
            put("nest/u")
        if "ignored" in traits:
            self._put_ignored(traits)
        for number in range(1, 120 if "bulk" in traits else 0):
            put(f"bulk/{number}")
        for _ in range(chance.randint(3, 10)):
            traits.append(chance.choice(_EDITS.split()))
            self._edit(traits[-1], chance.choice(tracked))
        if chance.random() < 0.2:
            put("src/deep")
            traits.append("dir-to-file")
        return traits

    def _put_ignored(self, traits):
        world, chance, put = self.world, self.chance, self._put
        for name in (".env", "keys/a.pem"):
            put(name, SECRET + f" of {name}\n".encode())
        for name in ("dev.db", "src/local.ign", "data/deep/rows", f"data/{chance.choice(ODD_NAMES)}"):
            put(name)
        (world.repo / ".env").chmod(0o600)
        (world.repo / "keys").chmod(0o700)
        (world.repo / "data/link").symlink_to("../nowhere")
        if "sub" in traits:
            world.sh("mkdir .git/modules/sub/info; echo '*.ign' >> .git/modules/sub/info/exclude")
            put("sub/local.ign")
        if chance.random() < 0.4:
            put("vendor.ign/v.txt")
            world.sh("cd vendor.ign; git init -q --template=; git add .; git commit -qm v")

    def _edit(self, kind, name):
        git, chance, put, path = self.world.git, self.chance, self._put, self.world.repo / name
        if kind in ("link", "delete", "to-dir"):
            _clear(path)
        if kind == "edit":
            put(name)
        elif kind == "new":
            put(chance.choice(["", "src/", "fresh/er/", f"{chance.choice(ODD_NAMES)}d/"]) + chance.choice(ODD_NAMES))
        elif kind == "link" and path.parent.is_dir():
            path.symlink_to(chance.choice(["nowhere", "../lib", "src/", ".//a.txt"]))
        elif kind == "to-dir":
            put(f"{name}/in")
        elif kind == "chmod" and path.is_file() and not path.is_symlink():
            path.chmod(chance.choice([0o755, 0o600, 0o444]))
        elif kind == "private":
            (self.world.repo / chance.choice(["src", "bulk"])).chmod(0o700)
        elif kind in ("stage", "both"):
            git("add", "--", f":(literal){put(name)}")
            if kind == "both":
                put(name)
        elif kind == "staged-gone":
            git("add", put("gone"))
            _clear(self.world.repo / "gone")
        elif kind == "intent":
            git("add", "-N", put("intent"))
        elif kind == "assume":
            git("update-index", chance.choice(["--assume-unchanged", "--skip-worktree"]), "--", name)
            put(name)
        elif kind == "rename":
            git("mv", "--", name, "renamed")

    def _put(self, name, data=None):
        chance, path = self.chance, self.world.repo / name
        if data is None:
            starts = [b"", b"no newline", b"crlf\r\nline\r\n", b"mixed\r\nends\n", b"$Id$\n", b"text\n"]
            data = chance.choice([*starts, chance.randbytes(300)])
            data += b"%d" % chance.getrandbits(40) if chance.random() < 0.9 else b""
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            _clear(path)
            path.write_bytes(data)
        return name


def _clear(path):
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()


def files_of(root):
    """Each file's permissions and bytes, each link's target, and the permissions of each folder with a file."""
    found = {}
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        prefix = f"{folder}/"[len(str(root)) + 1 :]
        for name in names + folders:
            path, whole = prefix + name, f"{folder}/{name}"
            if name in (".git", ".bus-dev.lock") or path.startswith((".bus/.", ".bus/memory")):
                continue
            mode = os.lstat(whole).st_mode
            if stat.S_ISLNK(mode):
                found[path] = ("link", os.readlink(whole))  # noqa: PTH115 (Path.readlink would tidy the target)
            elif stat.S_ISREG(mode):
                found[path] = (stat.S_IMODE(mode), Path(whole).read_bytes())
            if prefix and path in found and prefix not in found:
                found[prefix] = ("folder", os.lstat(folder).st_mode)
    return found


def only_staged(world):
    """The blobs that only an index holds, by repository and path: they differ from HEAD and from the working file."""
    found = {}
    for inner in (".", "sub", "nest"):
        if (world.repo / inner / ".git").exists():
            options = ("diff", "--name-only", "--no-renames", "-z")
            both = names(world.git(*options, cwd=inner)) & names(world.git(*options, "--cached", cwd=inner))
            for line in names(world.git("ls-files", "-sz", cwd=inner)) if both else ():
                details, _, name = line.partition("\t")
                if name in both:
                    found[inner, name] = details.split()[1]
    return found


def uncommitted_names(world):
    diff = ("diff", "--name-only", "--no-renames", "-z")
    flagged = {line[2:] for line in names(world.git("ls-files", "-vz")) if line[0] in "hSs"}
    return names(world.git(*diff, "HEAD") + world.git(*diff) + world.git("ls-files", "-oz")) | flagged


def ignored_names(world):
    """The ignored files, in the submodule too. A repository among them is named by its folder."""
    options = ("ls-files", "-oiz", "--exclude-standard")
    inner = names(world.git(*options, cwd="sub")) if (world.repo / "sub/.git").exists() else ()
    return names(world.git(*options)) | {f"sub/{name}" for name in inner}


def names(output):
    return set(os.fsdecode(output).split("\0")[:-1])
