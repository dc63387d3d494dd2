"""Make stored outputs small. Doing it twice changes nothing.

Figures become palette PNGs, which take about a third of the space. What went to stderr is dropped: it is progress,
warnings and this machine's paths.
"""

import base64
import io
import json
import sys
from pathlib import Path

from PIL import Image


def shrink(encoded: str) -> str:
    figure = Image.open(io.BytesIO(base64.b64decode(encoded)))
    if figure.mode == "P":
        return encoded
    paper = Image.alpha_composite(Image.new("RGBA", figure.size, "white"), figure.convert("RGBA")).convert("RGB")
    palette = paper.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1)
    palette.save(file := io.BytesIO(), "PNG", optimize=True)
    return base64.b64encode(file.getvalue()).decode()


for path in [Path(name) for name in sys.argv[1:]] or Path("nbs").rglob("[!.]*.ipynb"):
    original = path.read_text(encoding="utf-8")
    notebook = json.loads(original)
    for cell in [cell for cell in notebook["cells"] if "outputs" in cell]:
        cell["outputs"] = [output for output in cell["outputs"] if output.get("name") != "stderr"]
        for output in cell["outputs"]:
            if isinstance(encoded := output.get("data", {}).get("image/png"), str):
                output["data"]["image/png"] = shrink(encoded)
    if notebook != json.loads(original):
        path.write_text(json.dumps(notebook, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
