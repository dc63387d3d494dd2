"""Check the built site: its links and anchors, its figures, its reference to the command line, and its lessons."""

import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup
from typer.main import get_command

from edge_mm.cli.main import commands

ROOT = Path(__file__).resolve().parent.parent
SITE = ROOT / "_docs"
LESSONS = ("components", "kernels", "experiments", "tutorials")


def dead_links(pages: dict[Path, BeautifulSoup]) -> Iterator[str]:
    anchors = {path: {tag["id"] for tag in page.select("[id]")} for path, page in pages.items()}
    for path, page in pages.items():
        for address in {tag.get("href") or tag["src"] for tag in page.select("a[href]:not([href='']), img[src]")}:
            link = urlsplit(address)
            if link.scheme or link.netloc:  # other sites are not ours to keep alive
                continue
            home = SITE if link.path.startswith("/") else path.parent
            target = (home / unquote(link.path).lstrip("/")).resolve() if link.path else path
            target = target / "index.html" if target.is_dir() else target
            if not target.exists() or target.suffix == ".ipynb":
                yield f"{path.relative_to(SITE)} links to {address}, which is no page"
            elif link.fragment and unquote(link.fragment) not in anchors.get(target, ()):
                yield f"{path.relative_to(SITE)} links to {address}, which is no anchor"


def unlisted(pages: dict[Path, BeautifulSoup]) -> Iterator[str]:
    listed = {(SITE / tag["href"]).resolve() for tag in pages[SITE / "index.html"].select("#quarto-sidebar a[href]")}
    yield from (f"{path.relative_to(SITE)} is not in the sidebar" for path in pages.keys() - listed)


def unexplained_flags(page: BeautifulSoup) -> Iterator[str]:
    for name, command in get_command(commands()).commands.items():
        rows = [row.get_text(" ") for row in page.select(f"section#edge-mm-{name} tr")]
        for each in command.params:
            flag = each.opts[0] if each.opts[0].startswith("-") else each.name.upper()
            if not any(flag in row.split() and each.help and each.help.split()[0].strip("`") in row for row in rows):
                yield f"{flag} of edge-mm {name} is not explained: give it help, and refresh the reference"


def shown_tests(pages: dict[Path, BeautifulSoup]) -> Iterator[str]:
    for path, page in pages.items():
        if path.parent.name in LESSONS and any("test_fail(" in code.get_text() for code in page.select("main pre")):
            yield f"{path.relative_to(SITE)} shows a check of an error message: hide its cell"


def undescribed_figures(pages: dict[Path, BeautifulSoup]) -> Iterator[str]:
    for path, page in pages.items():
        for image in page.select("main img"):
            if not image.get("alt", "").strip():
                yield f"{path.relative_to(SITE)} has a figure with no alt text, {image['src'][:60]}: add `#| fig-alt:`"


def main() -> int:
    files = [path for path in SITE.rglob("*.html") if "site_libs" not in path.parts]
    pages = {path: BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser") for path in files}
    faults = [*dead_links(pages), *unlisted(pages), *shown_tests(pages), *undescribed_figures(pages)]
    faults += unexplained_flags(pages[SITE / "reference/command_line.html"])
    print(*sorted(faults), f"{len(pages)} pages of the site have {len(faults)} faults.", sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
