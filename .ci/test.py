"""Run nbdev_test with the given arguments, and close with a count of notebooks.

nbdev_test prints no count, says nothing of flagged cells that it leaves out, and passes when it finds no notebook.
A notebook whose assertions are all behind flags is counted as skipped, not as passed.
"""

import ast
import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path


def held_back(path: str, asked: list[str]) -> tuple[list[str], bool]:
    "The flag of each cell of a notebook that is left out, and whether all its assertions are left out with them."
    flags = set(tomllib.loads(Path("pyproject.toml").read_text())["tool"]["nbdev"]["tst_flags"].split()) - set(asked)
    held, asserts = [], False
    for cell in json.loads(Path(path).read_text())["cells"]:
        source = "".join(cell["source"]) if cell["cell_type"] == "code" else ""
        if own := flags.intersection(re.findall(r"^#\| *(\w+)", source, re.M)):
            held.append(min(own))
            continue
        run = [node for node in ast.parse(source).body if not isinstance(node, ast.FunctionDef | ast.ClassDef)]
        asserts |= any(re.search(r"\bassert\b|\b(assert|test)_\w+\(", ast.unparse(node)) for node in run)
    return held, bool(held) and not asserts


def main(arguments: list[str]) -> int:
    # A fresh cache, so that no bundle from an older graph builder can pass for a new one.
    with tempfile.TemporaryDirectory(prefix="edge_mm-tests-") as scratch:
        environment = os.environ | {"EDGE_MM_CACHE": f"{scratch}/cache", "TMPDIR": scratch, "PYTHONUNBUFFERED": "1"}
        command = ["nbdev_test", *arguments, "--do-print"]
        lines = []
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as run:
            for line in run.stdout or ():
                lines.append(line)
                if not line.startswith("Starting "):
                    print(line.replace(f"{Path.cwd()}/", ""), end="", flush=True)

    output = "".join(lines)
    started, completed = (re.findall(rf"{word} (/.*?\.ipynb)", output) for word in ("Starting", "- Completed"))
    failures = output.partition("Tests Failed On The Following Notebooks")[2].count(".ipynb")
    failed = max(failures + len(started) - len(completed), int(run.returncode != 0))
    asked = arguments[arguments.index("--flags") + 1].split() if "--flags" in arguments else []
    left_out = {path: held_back(path, asked) for path in started}
    for flag, count in sorted(Counter(flag for held, _ in left_out.values() for flag in held).items()):
        print(f"Skipped {count} cells behind the {flag} flag.")
    skipped = sorted(os.path.relpath(path) for path, (_, wholly) in left_out.items() if wholly)
    for path in skipped:
        print(f"Skipped {path}: all its assertions are behind flags.")
    print(f"{max(len(started) - failed - len(skipped), 0)} passed, {failed} failed, {len(skipped)} skipped")
    return int(failed > 0 or not started)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
