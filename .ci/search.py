"""Use the built site's search in headless Chromium, as a reader would."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

from browser import chromium

SITE = Path(__file__).resolve().parent.parent / "_docs"
# Where the first result of each query must lead. An address with no anchor stands for any place on that page.
FIRST = {
    "ask": "reference/python.html#model.ask",
    "doctor": "reference/python.html#doctor",
    "detail": "reference/python.html#model.ask",
    "max_pixels": "reference/python.html#model.ask",
    "context": "reference/python.html#load",
    "temperature": "reference/python.html#generation-options",
    "RK3588": "tutorials/rockchip.html",
    "AX650": "tutorials/axera.html",
    "QCS6490": "tutorials/qualcomm.html",
    "speed": "performance.html",
    "top-1": "glossary.html#top-1",
}
INTERNALS = ("/api/", "/backends/", "/engine/", "/families/", "/graphs/", "/inputs/", "/vendors/")


class Quietly(SimpleHTTPRequestHandler):
    def log_message(self, *arguments: object) -> None:
        pass


with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quietly, directory=SITE)) as server, chromium() as browser:
    Thread(target=server.serve_forever, daemon=True).start()

    def results(query: str) -> list[str]:
        page = browser.new_page()
        page.route(lambda url: urlsplit(url).hostname != "127.0.0.1", lambda route: route.abort())
        page.goto(f"http://127.0.0.1:{server.server_port}/index.html")
        page.click("#quarto-search button")
        page.fill(".aa-Input", query)
        page.wait_for_selector("a.search-result-link")
        links = [urlsplit(link.get_attribute("href")) for link in page.query_selector_all("a.search-result-link")]
        page.close()
        return [f"/{link.path.lstrip('./')}#{link.fragment}" for link in links]

    for query, expected in FIRST.items():
        found = results(query)
        assert f"/{expected}" in (found[0], found[0].partition("#")[0]), (query, found)
    found = results("scheduler")  # in the title of an internal page
    is_internal = [link.startswith(INTERNALS) for link in found]
    assert any(is_internal) and not is_internal[0], found
print("The site's search finds definitions and guides first, and the internals after the manual.")
