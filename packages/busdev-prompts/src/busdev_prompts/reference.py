"""Local copies of a module's published documents, for agents that may not use the network."""

import re
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from busdev_prompts.errors import PromptError

if TYPE_CHECKING:
    import httpx

_MAIN_PAGES = ("MAIN_SDD_URL", "MODULE_SDD_URL", "MODULE_DOCS_URL")
_LINKED_PAGES = 6
_PAGE_BYTES = 2_000_000
_SILENCE_SECONDS = 10
_TOTAL_SECONDS = 30
_TEXT_TYPES = ("text/", "application/xhtml")


class Page(NamedTuple):
    """A published page and its local copy, or None if it could not be fetched."""

    url: str
    path: Path | None


@dataclass(frozen=True)
class Reference:
    """The pages to name in a prompt, and what to tell the user about those that are missing."""

    pages: tuple[Page, ...]
    warnings: tuple[str, ...] = ()


def fetch_reference(
    variables: Mapping[str, str],
    folder: str | Path,
    *,
    env: Mapping[str, str],
    clock: Callable[[], float] = time.monotonic,
) -> Reference:
    """Save the three docs pages, and a few that they link, as text in `folder`. Every failure is a warning."""
    import httpx

    base, deadline = variables["DOCS_BASE_URL"], clock() + _TOTAL_SECONDS
    copies: dict[str, Path | None] = dict.fromkeys(variables[key] for key in _MAIN_PAGES)
    links: dict[str, list[str]] = {}
    warnings: list[str] = []

    def fetch(client: httpx.Client, url: str) -> None:
        try:
            text, links[url], cut = _download(client, url, lambda: clock() > deadline)
        except (PromptError, httpx.TooManyRedirects, httpx.DecodingError) as error:
            warnings.append(f"could not fetch {url} ({error}); going on without it")
            return
        if cut:
            warnings.append(f"{url} is larger than {_PAGE_BYTES // 1_000_000} MB; only its start was kept")
        slug = re.sub(r"[^A-Za-z0-9]+", "-", url.removeprefix(base)).strip("-")[:80]
        path = Path(folder, f"{len(links)}-{slug}.md")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"Source: {url}\n\n{text}\n", encoding="utf-8")
        copies[url] = path

    try:
        with _client(base, env) as client:
            for url in list(copies):
                fetch(client, url)
            # The module's own pages link what matters to it; the main page links everything.
            found = [link for key in (*_MAIN_PAGES[1:], _MAIN_PAGES[0]) for link in links.get(variables[key], ())]
            for url in _design_pages(found, base, known=copies)[:_LINKED_PAGES]:
                fetch(client, url)
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, ImportError) as error:
        # What stopped one page (no network, a bad URL or proxy, a full disk) would stop the rest as well.
        warnings.append(f"could not fetch the docs at {base} ({error or type(error).__name__}); going on without them")
    return Reference(tuple(Page(*copy) for copy in copies.items()), tuple(warnings))


def _client(base: str, env: Mapping[str, str]) -> "httpx.Client":
    import ssl
    import urllib.request

    import httpx

    def setting(name: str) -> str:
        return env.get(name.lower()) or env.get(name, "")

    site = httpx.URL(base)
    direct = urllib.request.proxy_bypass_environment(site.host, {"no": setting("NO_PROXY")})  # type: ignore[attr-defined]
    proxy = "" if direct else setting(f"{site.scheme.upper()}_PROXY") or setting("ALL_PROXY")
    authorities = env.get("SSL_CERT_FILE")
    return httpx.Client(
        proxy=(proxy if "://" in proxy else f"http://{proxy}") if proxy else None,
        verify=ssl.create_default_context(cafile=authorities) if authorities else True,
        trust_env=False,
        timeout=_SILENCE_SECONDS,
        follow_redirects=True,
        max_redirects=5,
    )


def _download(client: "httpx.Client", url: str, late: Callable[[], bool]) -> tuple[str, list[str], bool]:
    """Return a page's text, its links, and whether it was cut short."""
    from busdev_prompts.pagetext import read_page

    with client.stream("GET", url) as response:
        kind = response.headers.get("content-type", "text/plain").lower()
        if not response.is_success:
            raise PromptError(f"HTTP {response.status_code}")
        if not kind.startswith(_TEXT_TYPES):
            raise PromptError("it is not a text page")
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if late():
                raise TimeoutError(f"it took more than {_TOTAL_SECONDS} seconds")
            if len(body) > _PAGE_BYTES:
                break
    source = body[:_PAGE_BYTES].decode(response.encoding or "utf-8", errors="replace")
    return *read_page(source, str(response.url), html="html" in kind), len(body) > _PAGE_BYTES


def _design_pages(links: Iterable[str], base: str, *, known: Iterable[str]) -> list[str]:
    """Keep the links to this site's pages, the shared ones before those of other modules."""

    def identity(url: str) -> str:
        return re.sub(r"(/index)?(\.html|\.md)?/?$", "", url)

    seen, pages = {identity(url) for url in (base, *known)}, []
    for url in links:
        page = identity(url)
        if url.startswith(f"{base}/") and page not in seen and "." not in page.rpartition("/")[2]:
            seen.add(page)
            pages.append(url)
    return sorted(pages, key=lambda url: url.startswith((f"{base}/modules/", f"{base}/sdd/bus-")))
