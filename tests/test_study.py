import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import lxml.html
from helpers import EXAMPLES, ROOT

LIQUID = "water%1:27:00::"


def test_the_commands_of_the_study_run_and_give_what_it_says(here):
    (here / "examples").symlink_to(EXAMPLES)
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/study.md").read_text(), re.DOTALL)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    outputs = [
        subprocess.check_output(["bash", "-ec", block], env=os.environ | {"PATH": path}, text=True)
        for block in blocks
    ]
    ranked = lxml.html.parse("genres.html").xpath("//h2/span/text()")
    assert {"bank (noun)", "plant (noun)", "stock (noun)"} <= set(ranked[:8])
    assert ranked[0] in outputs[1] and "noun.food" in outputs[3] and "heron" in outputs[5]
    with open("water.tsv", newline="") as file:
        rows = [row for row in csv.DictReader(file, dialect="excel-tab") if row["count"] != "0"]
    in_travel = {row["sense"]: row["count"] for row in rows if row["folder"] == "travel"}
    assert in_travel == {LIQUID: "1", "water%1:17:00::": "1"}
    tokens = [line.split("\t") for line in Path("genres.vrt").read_text().splitlines()]
    assert sum(token[0] == "water" and "water.n.01" in token for token in tokens) == 2
