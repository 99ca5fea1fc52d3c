"""Measure everything, and rewrite the tables in docs/: `python -m benchmarks [NAME ...]`."""

import os
import re
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
# Each pair of these marks in a page holds the output of one benchmark, named with its arguments.
_SECTION = re.compile(r"<!-- (?P<name>[a-z_ ]+) -->\n.*?<!-- /(?P=name) -->", re.DOTALL)


def _tables(name: str) -> str:
    module, *arguments = name.split()
    # These would hold OpenBLAS to older, slower kernels.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
    command = [sys.executable, "-m", f"benchmarks.{module}", *arguments]
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    return "\n\n".join(re.findall(r"^### .*\n\n(?:\|.*\n)*\|.*", output, re.MULTILINE))


def main(requested: list[str]) -> None:
    for page in sorted(DOCS.glob("*.md")):
        for section in _SECTION.finditer(page.read_text(encoding="utf-8")):
            name = section["name"]
            if not requested or set(name.split()) & set(requested):
                print(name, flush=True)
                measured = f"<!-- {name} -->\n{_tables(name)}\n<!-- /{name} -->"
                page.write_text(page.read_text("utf-8").replace(section[0], measured), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
