import itertools
import subprocess
import sys

import httpx
import pytest
import respx

from busdev_prompts import fetch_reference, variables

BASE = "https://docs.test"
URLS = [f"{BASE}/sdd", f"{BASE}/sdd/bus-x", f"{BASE}/modules/bus-x"]


@pytest.fixture
def site():
    with respx.mock(assert_all_called=False) as router:
        yield router


@pytest.fixture
def fetch(tmp_path, site):
    def run(base=BASE, env=None, **options):
        catalog = variables(tmp_path / "bus-x", "bus-x", docs_base_url=base)
        return fetch_reference(catalog, tmp_path / "copies", env=env or {}, **options)

    return run


def test_pages_are_saved_as_readable_text(site, fetch):
    site.get().respond(
        html="<title>t</title><nav><a href='/menu'>Menu</a></nav><script>x()</script><h2>Exit  codes</h2>"
        "<ul><li>Use <code>2</code> &amp; stop</li></ul><pre><code>a\n  b</code></pre>"
    )
    reference = fetch()
    assert [url for url, _ in reference.pages] == URLS
    assert not reference.warnings
    expected = f"Source: {URLS[1]}\n\n## Exit codes\n\n- Use `2` & stop\n\n```\na\n  b\n```\n"
    assert reference.pages[1][1].read_text() == expected


def test_a_few_linked_pages_on_the_same_site_come_too(site, fetch):
    links = ["bus-other", "../cli/errors#codes", "/cli/errors.html", "https://docs.test.example/x", "/a.png", "/sdd/"]
    links += ["mailto:a@docs.test", "http://[bad", *(f"/design/{number}" for number in range(20))]
    site.get(URLS[1]).respond(html="".join(f'<a href="{link}">x</a>' for link in links))
    site.get().respond(text="plain")
    linked = [url for url, _ in fetch().pages[3:]]
    assert linked == [f"{BASE}/cli/errors", *(f"{BASE}/design/{number}" for number in range(5))]
    assert [str(call.request.url) for call in site.calls] == URLS + linked


def test_markdown_links_and_redirects_are_followed(site, fetch):
    site.get(URLS[0]).respond(301, headers={"location": "/sdd/"})
    site.get(f"{BASE}/sdd/").respond(text="See [testing](testing.md).")
    site.get().respond(text="other")
    reference = fetch()
    assert reference.pages[3][0] == f"{BASE}/sdd/testing.md"
    assert len({path for _, path in reference.pages}) == 4


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (httpx.Response(404), "HTTP 404"),
        (httpx.Response(200, content=b"\0", headers={"content-type": "image/png"}), "not a text page"),
        (httpx.Response(302, headers={"location": URLS[1]}), "redirects"),
    ],
)
def test_one_bad_page_is_a_warning(site, fetch, response, cause):
    site.get(URLS[1]).mock(return_value=response)
    site.get().respond(text="fine")
    reference = fetch()
    assert [path is not None for _, path in reference.pages] == [True, False, True]
    (warning,) = reference.warnings
    assert URLS[1] in warning
    assert cause in warning


@pytest.mark.parametrize("error", [httpx.ConnectError, httpx.ConnectTimeout, httpx.ReadTimeout])
def test_offline_costs_one_attempt(site, fetch, error):
    route = site.get().mock(side_effect=error)
    reference = fetch()
    assert reference.pages == tuple((url, None) for url in URLS)
    assert (route.call_count, len(reference.warnings)) == (1, 1)


def test_an_endless_page_is_cut(site, fetch):
    site.get(URLS[0]).respond(stream=itertools.repeat(b"x" * 100_000))
    site.get().respond(text="fine")
    reference = fetch()
    assert 2_000_000 < reference.pages[0][1].stat().st_size < 2_000_100
    assert "larger than 2 MB" in reference.warnings[0]


def test_a_page_that_drips_is_given_up(site, fetch):
    site.get().respond(stream=itertools.repeat(b"x"))
    assert "more than 30 seconds" in fetch(clock=itertools.count().__next__).warnings[0]


@pytest.mark.parametrize(
    ("base", "env"),
    [("http://docs.test:port", {}), (BASE, {"HTTPS_PROXY": "ftp://proxy.test"}), (BASE, {"SSL_CERT_FILE": "/nothing"})],
)
def test_bad_settings_are_a_warning(fetch, base, env):
    reference = fetch(base, env)
    assert [path for _, path in reference.pages] == [None] * 3
    assert len(reference.warnings) == 1


def test_no_proxy_is_honoured(site, fetch):
    site.get().respond(text="fine")
    assert not fetch(env={"https_proxy": "ftp://proxy.test", "NO_PROXY": "docs.test"}).warnings


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<table><tr><th>Flag</th></tr><tr><td>a_b *</td></tr></table>", "| Flag |\n| --- |\n| a_b * |"),
        ('<ol><li>See <a href="/a.png">this</a></li></ol>', "1. See this"),
        ("<p>item" * 2000, "\n".join(["item"] * 2000)),
        ("https://docs.test/moved", "https://docs.test/moved"),
    ],
    ids=["table", "link", "unclosed tags", "only a URL"],
)
def test_a_page_keeps_its_text(site, fetch, html, text):
    site.get().respond(html=html)
    assert fetch().pages[0].path.read_text() == f"Source: {URLS[0]}\n\n{text}\n"


def test_malformed_html_costs_at_most_its_own_page(site, fetch):
    site.get(URLS[0]).respond(html="<p>Start<![nonsense]>")
    site.get().respond(text="fine")
    reference = fetch()
    # Whether Python's parser rejects this depends on its patch release.
    assert bool(reference.pages[0].path) != bool(reference.warnings)
    assert all(page.path for page in reference.pages[1:])


def test_the_folder_may_be_a_string(site, tmp_path):
    site.get().respond(text="fine")
    reference = fetch_reference(variables(tmp_path, "x", docs_base_url=BASE), str(tmp_path / "copies"), env={})
    assert {page.path.parent for page in reference.pages} == {tmp_path / "copies"}


def test_the_converter_is_loaded_only_for_html():
    code = "import sys, busdev_prompts.pagetext as p; p.read_page('a', 'b', html=False); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "busdev_prompts" in loaded and not {"markdownify", "bs4"} & set(loaded)
