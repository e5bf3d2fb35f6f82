"""The shipped model on real data, through the command line."""

import pytest
from helpers import DATA, esc, scored

pytestmark = [pytest.mark.real_data, pytest.mark.usefixtures("here")]


def test_all():
    esc("annotate", DATA / "eval/ALL.data.xml", "-o", "all.key")
    result = scored(DATA / "eval/ALL.gold.key.txt", "all.key")
    assert result["answered"] == 7253
    assert result["f1"] >= 78.0
    assert scored(DATA / "eval/ALL-no-wn1st.gold.key.txt", "all.key")["f1"] >= 48.0


@pytest.mark.cuda
def test_fp16_on_cuda_scores_as_int8_does():
    scores = []
    for device in ("cpu", "cuda"):
        esc("annotate", DATA / "eval/ALL.data.xml", "-o", "all.key", "--device", device)
        scores.append(scored(DATA / "eval/ALL.gold.key.txt", "all.key")["f1"])
    assert scores[0] == pytest.approx(scores[1], abs=0.2)
