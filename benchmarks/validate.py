"""Regenerate docs/validation.md: `python benchmarks/validate.py [part ...]`, by default every part."""

import os
import platform
import re
import sys
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests"))  # the simulations and reference values are shared with the tests
PARTS = (
    "references",
    "intervals",
    "whole_trial",
    "decisions",
    "further_designs",
    "education",
    "ranks",
    "speed",
    "reading",
    "forest",
    "calls",
)


def markdown(header, rows):
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows])


def verdict(met):
    return "met" if met else "**missed**"


def machine():
    return f"Measured on {os.cpu_count()} {platform.machine()} cores, with Python {platform.python_version()}."


if __name__ == "__main__":
    # pyfixest runs on Numba, whose first choice of threads, TBB, can slow it twentyfold. Peers get their best.
    os.environ["NUMBA_THREADING_LAYER_PRIORITY"] = "omp workqueue tbb"
    page = ROOT / "docs/validation.md"
    for part in sys.argv[1:] or PARTS:
        text = import_module(part).measure()
        print(text, flush=True)
        marked = f"<!-- {part} -->\n\n{text}\n\n<!-- end -->"
        page.write_text(
            re.sub(f"<!-- {part} -->.*?<!-- end -->", lambda _, new=marked: new, page.read_text(), flags=re.S)
        )
