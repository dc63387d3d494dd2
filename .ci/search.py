"""Use the built site's search in headless Chromium, as a reader would."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

from browser import chromium

SITE = Path(__file__).resolve().parent.parent / "_docs"
FIRST = {"ask": "reference/python.html#model.ask", "doctor": "reference/python.html#doctor"}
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
        return [f"/{link.path.lstrip('./')}#{link.fragment}" for link in links]

    for query, expected in FIRST.items():
        assert (found := results(query))[0] == f"/{expected}", (query, found)
    found = results("calibration")  # the very title of an internal page
    is_internal = [link.startswith(INTERNALS) for link in found]
    assert any(is_internal) and not is_internal[0], found
print("The site's search finds the reference first, and the internals after the manual.")
