"""An attached picture reaches the model through each real CLI's own tool, in the sandbox."""

import base64
import json
import re
import struct
import zlib

import pytest

from harness.changes import REVIEW, TEST_SCRIPT

# Each CLI's tool for a picture, and the name of its argument.
VIEWERS = {
    "claude": ("Read", "file_path"),
    "codex": ("view_image", "path"),
    "gemini": ("read_file", "file_path"),
    "opencode": ("read", "filePath"),
    "qwen": ("read_file", "file_path"),
    "kimi": ("ReadMediaFile", "path"),
}


def png(side=32):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    rows = (b"\0" + b"\xc8\x10\x10" * side) * side
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def what_the_model_saw(sandbox, repo, model, runtime):
    """The model opens the path that its prompt names."""
    scripted = model.step

    def step(api, body):
        move = scripted(api, body)
        if "view" not in move:
            return move
        tool, argument = VIEWERS[runtime]
        return {"tool": tool, "args": {argument: re.findall(r"- (/[\w./-]+/shot\.png)", json.dumps(body))[-1]}}

    model.step = step
    model.on("implement", {"view": True}, {"shell": "echo red > colour.txt"}, {"text": "It is red."})
    model.on("review", {"text": REVIEW})
    repo.script("test", TEST_SCRIPT)
    repo.commit({"tests/a_test.sh": "true\n"}, "Add the check")
    picture = sandbox.folder("home") / "shot.png"
    picture.write_bytes(png())
    repo.ok("do", "Name the colour", "--attach", str(picture), "--sandbox", "require")
    return model.last("implement")


def has_picture(request):
    """A CLI may encode it anew, as PNG or JPEG."""
    starts = (base64.b64encode(start).decode() for start in (b"\x89PNG\r\n", b"\xff\xd8\xff"))
    return any(f'"{start}' in request or f"base64,{start}" in request for start in starts)


def declare_vision(sandbox):
    """These CLIs send a picture only to a model that they know to take one."""
    home = sandbox.folder("home")
    names = (".config/opencode/opencode.json", ".qwen/settings.json")
    opencode, qwen = (json.loads(home.read(name)) for name in names)
    opencode["provider"]["mock"]["models"]["m"] = {"modalities": {"input": ["text", "image"], "output": ["text"]}}
    qwen["model"]["generationConfig"]["modalities"] = {"image": True}
    home.write(dict(zip(names, map(json.dumps, (opencode, qwen)), strict=True)))


def test_an_attached_picture_reaches_the_model(sandbox, repo, model, runtime):
    request = what_the_model_saw(sandbox, repo, model, runtime)
    assert has_picture(request), request[request.rfind("shot.png") :][:1500]


# Copilot opens the file, and sends no picture to a provider of one's own.
@pytest.mark.parametrize("acp_runtime", ["opencode", "qwen", "kimi"], indirect=True)
def test_an_attached_picture_reaches_the_model_of_an_acp_agent(sandbox, repo, model, acp_runtime):
    declare_vision(sandbox)
    request = what_the_model_saw(sandbox, repo, model, acp_runtime)
    assert has_picture(request), request[request.rfind("shot.png") :][:1500]
