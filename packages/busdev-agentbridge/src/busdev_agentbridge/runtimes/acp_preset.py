"""What has to be known of an agent that speaks the Agent Client Protocol."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..request import Request
from ..session import Command, CostReport, Session
from .acp_records import Records


class Switches(NamedTuple):
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = {}


class Preset(NamedTuple):
    """How one agent is started, and where it departs from the protocol."""

    args: tuple[str, ...] = ()
    # Added for a step that may use the network, for one that may not, and for one that has no tools.
    online: Switches = Switches()
    offline: Switches = Switches()
    text_only: Switches = Switches()
    # Without one, the model is chosen through the protocol.
    model_flag: str | None = None
    reads_agents_md: bool = True
    # Such an agent gives a text-only answer from an empty folder.
    edits_unasked: bool = False
    # How notices and errors begin, where they are sent as the model's words.
    notice_prefixes: tuple[str, ...] = ()
    error_pattern: str | None = None
    records: Callable[[Session], Records] | None = None
    # The function in `setups` that says what it needs, as `module:name`. Every run loads the presets, and few need it.
    needs: str | None = None
    reports_cost: CostReport = "never"

    def command(self, request: Request) -> Command:
        mode = self.text_only if request.text_only else self.online if request.network else self.offline
        model = (self.model_flag, request.model) if self.model_flag and request.model != "auto" else ()
        return Command([*self.args, *model, *mode.args], None, mode.env)

    def is_error(self, said: str) -> bool:
        return bool(self.error_pattern and re.match(self.error_pattern, said))
