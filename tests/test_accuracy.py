"""The shipped model on real data, through the command line."""

import re
import subprocess
import sys

import pytest
from helpers import DATA, EXAMPLES, esc, scored

pytestmark = [pytest.mark.real_data, pytest.mark.usefixtures("here")]


def test_all():
    esc("annotate", DATA / "eval/ALL.data.xml", "-o", "all.key")
    result = scored(DATA / "eval/ALL.gold.key.txt", "all.key")
    assert result["answered"] == 7253
    assert result["f1"] >= 82.6
    assert scored(DATA / "eval/ALL-no-wn1st.gold.key.txt", "all.key")["f1"] >= 59.2


def benchmark(script, *options):
    """Each `name: number` that it prints."""
    command = [sys.executable, EXAMPLES.with_name("benchmarks") / script, "--data", DATA, *options]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return {name: float(value) for name, value in re.findall(r"(?m)^(.+): ([\d.]+)", output)}


def test_raw_text_and_its_calibration():
    found = benchmark("accuracy.py", "--part=text")
    assert found["ALL as raw text"] >= 76.6
    assert found["ECE"] <= 0.04
    assert found["right at 0.95 or more"] >= 95


def test_clear_errors_in_finding_targets():
    assert benchmark("finder.py", "--mode=fast")["all"] <= 500


def test_an_unseen_dictionary_and_word_in_context():
    found = benchmark("accuracy.py", "--part=wiktionary", "--part=wic")
    assert found["wiktionary-dev"] >= 66.0
    assert found["MCL-WiC test"] >= 86.9


def test_fit_tells_when_the_right_sense_is_withheld():
    found = benchmark("accuracy.py", "--part=fit")
    assert found["area under the curve of fit, elexis-dev"] >= 0.78
    assert found["area under the curve of fit, wiktionary-dev"] >= 0.70


@pytest.mark.cuda
def test_fp16_on_cuda_scores_as_int8_does():
    scores = []
    for device in ("cpu", "cuda"):
        esc("annotate", DATA / "eval/ALL.data.xml", "-o", "all.key", "--device", device)
        scores.append(scored(DATA / "eval/ALL.gold.key.txt", "all.key")["f1"])
    assert scores[0] == pytest.approx(scores[1], abs=0.2)
