"""Store figures as palette PNGs, which take about a third of the space. Doing it twice changes nothing."""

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
    text = original = path.read_text(encoding="utf-8")
    for cell in json.loads(text)["cells"]:
        for output in cell.get("outputs", []):
            if isinstance(encoded := output.get("data", {}).get("image/png"), str):
                text = text.replace(encoded.strip(), shrink(encoded.strip()))
    if text != original:
        path.write_text(text, encoding="utf-8")
