"""Rewrites the tables of docs/performance.md, and its chart, from the output that benches/measure.sh has kept."""

import argparse
import re
import sys
from pathlib import Path

from chart import draw
from tables import SECTIONS, Table

PAGE = Path(__file__).resolve().parents[2] / "docs" / "performance.md"
BLOCK = re.compile(r"^<!-- generated: (\S+) -->\n.*?^<!-- end -->$", re.MULTILINE | re.DOTALL)


def setting(folders: list[Path]) -> Table:
    def distinct(name: str) -> list[str]:
        return sorted({(folder / name).read_text().strip() for folder in folders if (folder / name).exists()})

    machine, *others = distinct("machine")
    if others:
        sys.exit("\n\n".join(["the sections come from several machines, so measure them all again:", machine, *others]))
    rows = [line.split(": ", 1) for line in machine.splitlines()]
    rows += [["Peers", ", ".join(distinct("peers"))], ["Date", ", ".join(distinct("date"))]]
    return Table("machine", "Part | As measured", rows)


def markdown(table: Table) -> str:
    headings = table.headings.split(" | ")
    heading, *rows = (f"| {' | '.join(row + [''] * (len(headings) - len(row)))} |" for row in [headings, *table.rows])
    rule = "|---" * len(headings) + "|"
    return "\n".join([f"<!-- generated: {table.name} -->", "", heading, rule, *rows, "", "<!-- end -->"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the folder of that output, such as target/measurements")
    results = parser.parse_args().results
    if missing := [name for name in SECTIONS if not (results / name).is_dir()]:
        sys.exit(f"the page is not rewritten, because {results} lacks these sections: {' '.join(missing)}")

    tables = {table.name: table for name, section in SECTIONS.items() for table in section(results / name)}
    tables["machine"] = setting([results / name for name in SECTIONS])
    page = PAGE.read_text()
    if unmatched := tables.keys() ^ BLOCK.findall(page):
        sys.exit(f"these have a table or markers in {PAGE}, but not both: {' '.join(sorted(unmatched))}")
    chart = draw({name: table.rows for name, table in tables.items()}, caption=tables["machine"].rows[0][1])
    PAGE.write_text(BLOCK.sub(lambda block: markdown(tables[block[1]]), page))
    PAGE.with_suffix(".svg").write_text(chart)
    print(f"rewrote {PAGE} and its chart")


if __name__ == "__main__":
    main()
