"""A runtime for `acme`, a made-up agent that reads and writes lines of JSON, and asks before each edit."""

from busdev_agentbridge import Command, Runtime, Said, Session, ToolCall, Usage


class AcmeSession(Session):
    def start(self):
        self.send({"prompt": self.request.prompt})
        args = ["--no-tools"] if self.request.text_only else []
        return Command([*args, "--resume", self.request.session] if self.request.session else args)

    def read(self, message):
        match message["type"]:
            case "hello":
                self.id = message["session"]
            case "edit":
                allowed = self.may_edit(message["path"])
                self.send({"allow": allowed})
                yield ToolCall("edit", message["path"])
            case "answer":
                self.answer = message["text"]
                self.usage = Usage(message["tokens_in"], message["tokens_out"])
                self.finish()
                yield Said(self.answer)
            case "error":
                self.finish(message["text"])


class Acme(Runtime):
    executables = ("acme",)
    install_page = "https://acme.example"

    def open(self, request, env, scratch):
        return AcmeSession(request, env, scratch)


ACME = Acme()
