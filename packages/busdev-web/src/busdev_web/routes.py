"""Addresses: each reads its parameters, calls one function and draws one template."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from busdev_runner import StepResult, UsageError
from busdev_web import actions, lists, live
from busdev_web.rendering import TEMPLATES
from busdev_web.run_page import file_page, run_page
from busdev_web.site import Site
from busdev_web.spending import spend_page
from busdev_workflows.changes import MovedOn, refresh, view_of
from busdev_workflows.commands import TEXT_LIMIT

# A byte of text can take three in a form, and a line break six.
_LARGEST_FORM = 7 * TEXT_LIMIT
_OLDEST_SPEND_PAGE = 1000
Form = dict[str, str]


def application(site: Site) -> Starlette:
    def route(path: str, handle: Callable[..., Response], method: str = "GET") -> Route:
        return Route(path, _endpoint(site, handle), methods=[method])

    async def unknown(request: Request, _error: Exception) -> Response:
        return _problem(site, "there is no such page", None, 404)

    routes = [
        route("/", _inbox),
        route("/runs", _runs),
        route("/runs/{run}", _run),
        route("/runs/{run}/files/{key}", _file),
        route("/board", _board),
        route("/tasks/{task}", _task),
        route("/spend", _spend),
        route("/events", _events),
        route("/do", _do, "POST"),
        route("/runs/{run}/{verb}", _answer, "POST"),
        Mount("/static", StaticFiles(packages=[("busdev_web", "static")])),
    ]
    return Starlette(routes=[Mount(site.base, routes=routes)], exception_handlers={404: unknown})


def _inbox(site: Site, given: Form, status: int = 200, **more: Any) -> Response:
    return _page(site, "inbox", lambda: lists.inbox_page(site, _number(given, "skip") or 0) | more, status)


def _runs(site: Site, given: Form) -> Response:
    return _page(site, "runs", lambda: lists.runs_page(site, _number(given, "before")))


def _run(site: Site, given: Form, status: int = 200, **more: Any) -> Response:
    run, action, before = _number(given, "run") or 0, given.get("action", ""), _number(given, "before")
    source, first = _number(given, "source") or 0, _number(given, "files") or 0

    def values() -> dict[str, Any]:
        return run_page(site, run, action=action, source=source, first_file=first, before=before) | more

    return _page(site, "run", values, status, run)


def _file(site: Site, given: Form) -> Response:
    run, source, start = (_number(given, name) or 0 for name in ("run", "source", "from"))
    return _page(site, "file", lambda: file_page(site, run, given["key"], source=source, start=start))


def _board(site: Site, given: Form) -> Response:
    return _page(site, "board", lambda: lists.board_page(site, given.get("feature", ""), _number(given, "skip") or 0))


def _task(site: Site, given: Form) -> Response:
    return _page(site, "task", lambda: lists.task_page(site, given["task"]))


def _spend(site: Site, given: Form) -> Response:
    return _page(site, "spend", lambda: spend_page(site, min(_number(given, "back") or 0, _OLDEST_SPEND_PAGE)))


def _events(site: Site, given: Form) -> Response:
    stream = live.news(site, given.get("version", ""), _number(given, "run"), _number(given, "place"))
    return StreamingResponse(stream, media_type="text/event-stream")


def _do(site: Site, given: Form) -> Response:
    try:
        run = actions.start_change(site, given.get("text", ""), accept="accept" in given)
    except Exception as error:
        return _inbox(site, {}, 422, refusal=StepResult.of_error(error), typed=given.get("text", ""))
    return RedirectResponse(f"{site.base}runs/{run}", 303)


def _answer(site: Site, given: Form) -> Response:
    if given["verb"] not in actions.VERBS:
        raise HTTPException(404)
    workspace, run, stamp = site.workspace(), site.ledger.run(_number(given, "run") or 0), given.get("stamp", "")
    try:
        # For a quick answer. The command looks again, under the run's lock.
        refresh(workspace)
        view_of(site.ledger, run).require_stamp(stamp)
        action = actions.start_action(site, run.id, given["verb"], stamp, given.get("text"))
    except Exception as error:
        status, typed = 409 if isinstance(error, MovedOn) else 422, given.get("text", "")
        return _run(site, {"run": given["run"]}, status, refusal=StepResult.of_error(error), typed=typed)
    return RedirectResponse(f"{site.base}runs/{run.id}?action={action}", 303)


def _endpoint(site: Site, handle: Callable[[Site, Form], Response]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            given = await _form(request) if request.method == "POST" else dict(request.query_params)
            return await run_in_threadpool(handle, site, given | request.path_params)
        except Exception as error:
            result = StepResult.of_error(error)
            return _problem(site, result.error, result.hint, 400 if getattr(error, "usage", False) else 500)

    return endpoint


async def _form(request: Request) -> Form:
    body = b""
    async for part in request.stream():
        if len(body := body + part) > _LARGEST_FORM:
            raise UsageError(f"the text is over the limit of {TEXT_LIMIT:,} bytes", "go back, and shorten it")
    return dict(parse_qsl(body.decode(errors="replace")))


def _number(given: Form, name: str) -> int | None:
    if name not in given:
        return None
    if not re.fullmatch(r"[0-9]{1,15}", given[name]):
        raise UsageError(f"{name} has to be a number")
    return int(given[name])


def _page(
    site: Site, name: str, values: Callable[[], dict[str, Any]], status: int = 200, run: int | None = None
) -> Response:
    # Taken before the values, so that a change in between is news.
    frame = {
        "version": live.version_of(site, run),
        "page": name,
        "module": site.opened.name,
        "refusal": None,
        "typed": "",
    }
    return HTMLResponse(TEMPLATES.get_template(f"{name}.html").render(frame | values(), base=site.base), status)


def _problem(site: Site, error: str, hint: str | None, status: int) -> Response:
    values = {"version": "", "page": "problem", "module": site.opened.name, "error": error, "hint": hint}
    return HTMLResponse(TEMPLATES.get_template("problem.html").render(values, base=site.base), status)
