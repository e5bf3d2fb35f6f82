import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import lxml.html
from helpers import EXAMPLES, ROOT

BROTH = "stock%1:13:01::"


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
    with open("stock.tsv", newline="") as file:
        rows = [row for row in csv.DictReader(file, dialect="excel-tab") if row["count"] != "0"]
    in_recipes = {row["sense"]: row["count"] for row in rows if row["folder"] == "recipes"}
    assert list(in_recipes) == [BROTH]
    tokens = [line.split("\t") for line in Path("genres.vrt").read_text().splitlines()]
    broth = [token for token in tokens if token[0] == "stock" and "broth.n.01" in token]
    assert len(broth) == int(in_recipes[BROTH]) >= 4
