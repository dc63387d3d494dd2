"""Drive a real JupyterLab with headless Chromium, as a newcomer would.

    python .ci/browser.py [CHECK ...]

The server has its default settings, listens on loopback, and serves a copy of the notebooks that it does not trust.
CHROMIUM names the browser, if it is not `chromium` on PATH. SCREENSHOTS names a folder for a picture of each check.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nbformat
import numpy as np
from PIL import Image
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

ROOT = Path(__file__).resolve().parents[1]
PHOTOS = ROOT / "data/photos"
PATIENCE = 300  # seconds; a first answer downloads and exports a model
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},  # every cell is in the page, scrolled to or not
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}


@contextmanager
def chromium() -> Iterator[Browser]:
    "Headless Chromium, which makes no connections of its own."
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not path:
        sys.exit("Put chromium on PATH, or its path in CHROMIUM.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*OFFLINE, "--disable-gpu", "--no-first-run"])


@contextmanager
def jupyterlab(home: Path) -> Iterator[str]:
    "The address of a JupyterLab that serves `home`, with its token."
    shutil.copytree(ROOT / "nbs", home / "nbs")
    (home / "data").symlink_to(ROOT / "data")
    for plugin, settings in SETTINGS.items():
        file = home / f".jupyter/lab/user-settings/@jupyterlab/{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(settings))

    environment = {name: value for name, value in os.environ.items() if not re.match("TQDM_|HF_.*_BARS", name)}
    environment |= {f"JUPYTER_{kind}_DIR": str(home / ".jupyter") for kind in ("CONFIG", "DATA", "RUNTIME")}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    command += ["--LabApp.extension_manager=readonly", "--LabApp.expose_app_in_browser=True"]
    command += ["--Application.log_level=ERROR"]
    with subprocess.Popen(command, cwd=home, env=environment) as server:
        try:
            deadline = time.monotonic() + PATIENCE
            while not list(home.glob(".jupyter/jpserver-*-open.html")):
                assert server.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
                time.sleep(0.2)
            started = json.loads(next(home.glob(".jupyter/jpserver-*.json")).read_text())
            yield f"{started['url']}lab?token={started['token']}"
        finally:
            server.terminate()


def open_notebook(page: Page, path: str) -> None:
    "Open it in place of the last one, and wait for its kernel."
    page.wait_for_function("window.jupyterapp")
    page.evaluate(
        """async (path) => {
            await jupyterapp.restored;
            for (const open of [...jupyterapp.shell.widgets("main")]) open.dispose();
            const notebook = await jupyterapp.commands.execute("docmanager:open", { path });
            await Promise.all([notebook.revealed, notebook.sessionContext.ready]);
            await notebook.sessionContext.session.kernel.info;
        }""",
        path,
    )


def run_cell(page: Page, text: str) -> Locator:
    "Run the cell that holds `text`, and no other. Returns its output."
    cell = page.locator(".jp-CodeCell:visible", has=page.locator(".cm-content", has_text=text))
    cell.locator(".cm-content").click()
    page.keyboard.press("Control+Enter")
    return cell.locator(".jp-OutputArea")


def run_widget(page: Page, text: str) -> Locator:
    output = run_cell(page, text)
    expect(output.locator(".widget-vbox").or_(output.get_by_text("Traceback"))).to_be_visible()
    assert "Traceback" not in output.inner_text(), output.inner_text()
    return output


def photograph(part: Locator | Page, name: str) -> None:
    if folder := os.environ.get("SCREENSHOTS"):
        part.screenshot(path=Path(folder) / f"{name}.png")


@contextmanager
def redrawn(picture: Locator) -> Iterator[None]:
    "Wait for `picture` to show something else, after what the block does."
    before = picture.screenshot()
    source = picture.get_attribute("src")
    yield
    expect(picture).not_to_have_attribute("src", source)
    picture.evaluate("image => image.decode()")
    assert picture.screenshot() != before, "the figure did not change"


def sliders(page: Page, home: Path) -> None:
    "Each explorer runs by itself, and its figure follows a slider."
    explorers = {"10_explorers": ["steps"], "15_model_explorers": ["windows", "mrope", "guidance", "codebook"]}
    for notebook, names in explorers.items():
        open_notebook(page, f"nbs/lab/{notebook}.ipynb")
        for name in names:
            output = run_widget(page, f"explorers.explore_{name}(")
            picture, track = output.locator("img"), output.locator(".noUi-base").first
            expect(picture).to_have_attribute("src", re.compile("blob:"))
            with redrawn(picture):
                track.click(position={"x": track.bounding_box()["width"] - 2, "y": 1})
            photograph(output, name)
            if name == "guidance":
                expect(output).to_contain_text("knows the colours red, green, blue, yellow")


def diagram(page: Page, home: Path) -> None:
    "The architecture's diagram is drawn, and not shown as its source."
    open_notebook(page, "nbs/architecture.ipynb")
    drawing = page.locator(".jp-RenderedMermaid img").first
    expect(drawing).to_be_visible()
    assert drawing.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
    photograph(drawing, "diagram")


def inside(page: Page, home: Path) -> None:
    "The figures of attention and of outliers follow each of their sliders and lists."
    open_notebook(page, "nbs/lab/18_inside_explorers.ipynb")
    for name in ("attention", "outliers"):
        output = run_widget(page, f"inside_explorers.explore_{name}(")
        picture = output.locator("img")
        expect(picture).to_have_attribute("src", re.compile("blob:"))
        photograph(output, f"{name}-first")
        for track in output.locator(".noUi-base").all():
            with redrawn(picture):
                track.click(position={"x": 0.7 * track.bounding_box()["width"], "y": 1})
        photograph(output, f"{name}-moved")
        with redrawn(picture):
            output.locator("select").select_option(index=2)
        photograph(output, f"{name}-chosen")


def bars(page: Page, home: Path) -> None:
    "A bar shows while its work goes on. None is left by work that ends early, or by a download and an export."
    code = """
import os, time, edge_mm
from edge_mm.core.progress import progress
with progress("Waiting", 10, "step", delay=0):
    while not os.path.exists("seen"):
        time.sleep(0.1)
edge_mm.load(precision="fp32")
print("Loaded.")
"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, home / "bars.ipynb")
    open_notebook(page, "bars.ipynb")
    output = run_cell(page, "edge_mm.load")
    expect(output).to_contain_text("Waiting")
    (home / "seen").touch()
    expect(output).to_contain_text("Loaded.")
    photograph(output, "bars")
    assert output.inner_text().strip() == "Loaded.", output.inner_text()


def uploads(page: Page, home: Path) -> None:
    "The playground answers about the photo that it was last given, whatever came before."
    cat = np.asarray(Image.open(PHOTOS / "chelsea.png").convert("RGB").resize((3600, 2400)))
    grain = np.random.default_rng(0).integers(0, 16, cat.shape, np.uint8)  # so that it hardly compresses
    Image.fromarray(cat ^ grain).save(home / "large.png", compress_level=0)
    assert (home / "large.png").stat().st_size > 20e6
    (home / "notes.txt").write_text("Not a photo.")
    with (home / "film.mov").open("wb") as film:
        film.truncate(201_000_000)

    open_notebook(page, "nbs/lab/16_playground.ipynb")
    output = run_widget(page, "playground(image=")
    expect(output).to_contain_text("coffee.png, ")
    output.get_by_label("precision").select_option("fp32")
    output.get_by_label("tokens").fill("12")

    progress = output.locator("output[name=progress]")
    progress.evaluate(
        """element => {
            window.shown = [];
            new MutationObserver(() => shown.push(element.textContent)).observe(element, { childList: true });
        }"""
    )

    def upload(path: Path, expected: str) -> None:
        with page.expect_file_chooser() as chooser:
            output.get_by_role("button", name="Choose a photo").click()
        chooser.value.set_files(path)
        expect(output).to_contain_text(expected, timeout=120_000)
        expect(progress).to_be_empty()
        assert f"Uploading {path.name}: 0%" in page.evaluate("shown")

    def ask(expected: str) -> None:
        output.get_by_label("Question").fill("Describe this image in detail.")
        output.get_by_label("Question").press("Enter")
        expect(output).to_contain_text("12 out (length)")
        assert re.search(expected, output.inner_text()), output.inner_text()
        expect(output.locator("img:visible")).to_have_count(2)  # the photo and the figure

    upload(PHOTOS / "astronaut.png", "astronaut.png, ")
    ask("astronaut|woman|person")
    upload(home / "large.png", "large.png, 3600x2400")
    assert len({text for text in page.evaluate("shown") if "large.png" in text}) > 10, "the upload's share rises"
    ask(r"\bcat\b")
    photograph(output, "large")
    upload(home / "notes.txt", "Cannot read notes.txt: it is not in a picture format")
    photograph(output, "text")
    upload(home / "film.mov", "Cannot take film.mov: it is larger than 200 MB")
    upload(PHOTOS / "coffee.png", "coffee.png, ")
    ask("coffee|cup")


def report(page: Page, home: Path) -> None:
    "The doctor's stored plot shows in a notebook that is not trusted."
    open_notebook(page, "nbs/tutorials/05_nonsense.ipynb")
    output = page.locator(".jp-OutputArea:visible", has_text="First fault").first
    assert output.locator("img").count() == 1, f"the plot is shown as text: {output.inner_text()[-300:]}"
    assert output.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
    photograph(output, "report")


def phone(page: Page, home: Path) -> None:
    "A saved report fits a phone's screen, long names and all."
    from edge_mm.diagnosis.reports import Check, Report

    checks = [
        Check(f"layer.{n}", 10 ** (n / 10 - 4), 10 ** (n / 9 - 4), 0.02, "Overflow." * (n > 22)) for n in range(30)
    ]
    facts = {"precision": {"decoder": "fp16"}, "evidence": "emulated", "tokens": 4, "top1": 0.25, "kl": 3.0}
    name = "/models/HuggingFaceTB/SmolVLM_256M_Instruct/snapshots/0123456789abcdef0123456789abcdef"
    saved = Report(model=name, reference=name, checks=checks, answer="A", reference_answer="A cat.", **facts)
    screen = page.context.browser.new_page(viewport={"width": 360, "height": 740}, is_mobile=True)
    screen.goto(saved.save(home / "report.html").as_uri())
    screen.get_by_text("Every stage").click()
    photograph(screen.locator("html"), "phone")
    width = screen.evaluate("document.documentElement.scrollWidth")
    assert width <= 360, f"the report is {width} pixels wide"


def main(names: list[str]) -> int:
    checks = {check.__name__: check for check in (sliders, inside, diagram, bars, uploads, report, phone)}
    expect.set_options(timeout=1000 * PATIENCE)
    with tempfile.TemporaryDirectory() as folder, jupyterlab(Path(folder)) as address, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 1100})
        page.set_default_timeout(1000 * PATIENCE)
        page.on("dialog", lambda dialog: dialog.accept())  # "Leave this page?"
        page.goto(address)
        failed = 0
        for name in names or checks:
            start = time.perf_counter()
            try:
                checks[name](page, Path(folder))
                print(f"Passed {name} in {time.perf_counter() - start:.0f} s.", flush=True)
            except Exception:
                failed += 1
                print(f"Failed {name}.\n{traceback.format_exc()}", flush=True)
                photograph(page, f"failed-{name}")
    return failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
