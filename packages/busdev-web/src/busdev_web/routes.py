"""Addresses: each reads its parameters, calls one function and draws one template."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from busdev_runner import StepResult, UsageError
from busdev_tasks import Kind
from busdev_web import actions, board, lists, live
from busdev_web.forms import Given, as_number, given_by
from busdev_web.rendering import TEMPLATES
from busdev_web.run_page import file_page, run_page
from busdev_web.site import Site
from busdev_web.spending import spend_page
from busdev_workflows.changes import MovedOn, refresh, view_of
from busdev_workflows.inspecting import revision_from

_OLDEST_SPEND_PAGE = 1000
_PAGES_OF_TASKS = ("board", "document")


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
        route("/tasks/{id}", partial(_document, kind="task")),
        route("/features/{id}", partial(_document, kind="feature")),
        route("/spend", _spend),
        route("/events", _events),
        route("/do", _do, "POST"),
        route("/accept", _accept_several, "POST"),
        route("/theme", _theme, "POST"),
        route("/runs/{run}/{verb}", _answer, "POST"),
        Mount("/static", StaticFiles(packages=[("busdev_web", "static")])),
    ]
    return Starlette(routes=[Mount(site.base, routes=routes)], exception_handlers={404: unknown})


def _inbox(site: Site, given: Given, status: int = 200, **more: Any) -> Response:
    run = given.number("run")
    values = partial(lists.inbox_page, site, given.number("skip") or 0, run, given.text("action"))
    return _page(site, "inbox", values, status, run, **more)


def _runs(site: Site, given: Given) -> Response:
    values = partial(lists.runs_page, site, given.text("q"), given.text("state"), given.number("before"))
    return _page(site, "runs", values)


def _run(site: Site, given: Given, status: int = 200, **more: Any) -> Response:
    run = given.number("run") or 0
    values = partial(
        run_page,
        site,
        run,
        action=given.text("action"),
        source=given.text("source"),
        first_file=given.number("files") or 0,
        before=given.number("before"),
    )
    return _page(site, "run", values, status, run, **more)


def _file(site: Site, given: Given) -> Response:
    run, start = (given.number(name) or 0 for name in ("run", "from"))
    values = partial(file_page, site, run, given.text("key"), source=given.text("source"), start=start)
    return _page(site, "file", values)


def _board(site: Site, given: Given) -> Response:
    skips = {key: skip for key in ("features", *board.COLUMNS) if (skip := given.number(key))}
    return _page(site, "board", partial(board.board_page, site, given.text("feature"), skips))


def _document(site: Site, given: Given, kind: Kind) -> Response:
    return _page(site, "document", partial(board.document_page, site, kind, given.text("id")))


def _spend(site: Site, given: Given) -> Response:
    back = min(given.number("back") or 0, _OLDEST_SPEND_PAGE)
    return _page(site, "spend", partial(spend_page, site, back, given.text("since").strip() or "12h"))


def _events(site: Site, given: Given) -> Response:
    with_tasks = given.text("name") in _PAGES_OF_TASKS
    stream = live.news(site, given.text("version"), given.number("run"), given.number("place"), with_tasks=with_tasks)
    return StreamingResponse(stream, media_type="text/event-stream")


def _do(site: Site, given: Given) -> Response:
    try:
        run = actions.start_change(site, given.text("text"), given.attachments(), accept="accept" in given.values)
    except Exception as error:
        return _inbox(site, Given({}), 422, refusal=StepResult.of_error(error), typed=given.text("text"))
    return RedirectResponse(f"{site.base}runs/{run}", 303)


def _accept_several(site: Site, given: Given) -> Response:
    """Each ticked box is named by its run, and holds that run's stamp."""
    stamps = dict(sorted((as_number(run, "a run"), stamp) for run, stamp in given.values.items()))
    try:
        if not stamps:
            raise UsageError("no change is ticked", "tick those that should land")
        _require_stamps(site, stamps)
        action = actions.start_accepting(site, stamps)
    except Exception as error:
        return _inbox(site, Given({}), _status_of(error), refusal=StepResult.of_error(error))
    return RedirectResponse(f"{site.base}?run={next(iter(stamps))}&action={action}", 303)


def _answer(site: Site, given: Given) -> Response:
    verb = given.text("verb")
    if verb not in actions.VERBS:
        raise HTTPException(404)
    run = site.ledger.run(given.number("run") or 0).id
    text = revision_from(given.text("text"), given.text("comments"))
    try:
        _require_stamps(site, {run: given.text("stamp")})
        action = actions.start_answer(site, run, verb, given.text("stamp"), text, given.attachments())
    except Exception as error:
        kept = {"typed" if verb == "revise" else "reason": text}
        return _run(site, Given({"run": str(run)}), _status_of(error), refusal=StepResult.of_error(error), **kept)
    return RedirectResponse(f"{site.base}runs/{run}?action={action}", 303)


def _require_stamps(site: Site, stamps: dict[int, str]) -> None:
    """For a quick answer. The command looks again, under the run's lock."""
    refresh(site.workspace())
    for run, stamp in stamps.items():
        view_of(site.ledger, site.ledger.run(run)).require_stamp(stamp)


def _status_of(error: Exception) -> int:
    return 409 if isinstance(error, MovedOn) else 422


def _theme(site: Site, given: Given) -> Response:
    site.choose_theme(given.text("theme"))
    return Response(status_code=204)


def _endpoint(site: Site, handle: Callable[[Site, Given], Response]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            return await run_in_threadpool(handle, site, await given_by(request))
        except Exception as error:
            result = StepResult.of_error(error)
            return _problem(site, result.error, result.hint, 400 if getattr(error, "usage", False) else 500)

    return endpoint


def _page(
    site: Site, name: str, values: Callable[[], dict[str, Any]], status: int = 200, run: int | None = None, **more: Any
) -> Response:
    # Taken before the values, so that a change in between is news.
    version = live.version_of(site, run, with_tasks=name in _PAGES_OF_TASKS)
    frame = {"version": version, "theme": site.theme(), "refusal": None, "typed": "", "reason": "", **more}
    return _drawn(site, name, frame | values(), status)


def _problem(site: Site, error: str, hint: str | None, status: int) -> Response:
    return _drawn(site, "problem", {"version": "", "theme": "", "error": error, "hint": hint}, status)


def _drawn(site: Site, name: str, values: dict[str, Any], status: int) -> Response:
    template = TEMPLATES.get_template(f"{name}.html")
    return HTMLResponse(template.render(values, page=name, module=site.opened.name, base=site.base), status)
