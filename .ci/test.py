"""Run nbdev_test with the given arguments, and close with a count of notebooks.

nbdev_test prints no count, says nothing of flagged cells that it leaves out, and passes when it finds no notebook.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path


def skipped_cells(notebooks: list[str], asked: list[str]) -> Counter[str]:
    "How many cells each test flag that was not asked for holds back."
    flags = set(tomllib.loads(Path("pyproject.toml").read_text())["tool"]["nbdev"]["tst_flags"].split()) - set(asked)
    cells = ["".join(cell["source"]) for path in notebooks for cell in json.loads(Path(path).read_text())["cells"]]
    return Counter(flag for cell in cells for flag in re.findall(r"^#\| *(\w+)", cell, re.M) if flag in flags)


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
    for flag, count in sorted(skipped_cells(started, asked).items()):
        print(f"Skipped {count} cells behind the {flag} flag.")
    print(f"{max(len(started) - failed, 0)} passed, {failed} failed")
    return int(failed > 0 or not started)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
