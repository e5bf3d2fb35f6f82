"""Where a model comes from, and what is refused."""

import hashlib
import shutil
from pathlib import Path

import pytest
from helpers import CORPUS, failure, keys, write

from esc_cli.engine.files import PACKAGED, SHIPPED
from esc_cli.engine.model import Model

pytestmark = pytest.mark.usefixtures("here")

FORMAT_1 = Path(__file__).with_name("stored") / "format-1" / "model"


def flipped(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("name", "harm", "message"),
    [
        ("esc.json", lambda path: path.write_text('{"format": 99}'), "newer esc"),
        ("esc.json", lambda path: path.write_text("{"), "esc.json"),
        ("tokenizer.json", lambda path: path.write_text("{}"), "tokenizer.json is damaged"),
        ("weights.bin", flipped, "weights.bin is damaged"),
        ("weights.bin", lambda path: path.write_text(""), "weights.bin"),
        ("senses.safetensors", flipped, "senses.safetensors is damaged"),
        ("senses.safetensors", Path.unlink, "senses.safetensors"),
    ],
)
def test_a_damaged_model_folder_is_one_line(name, harm, message):
    harm(shutil.copytree(SHIPPED, Path("model")) / name)
    assert message in failure("annotate", CORPUS, "-m", "model", "--device", "cpu")


@pytest.mark.parametrize(
    ("name", "harm"),
    [("weights.bin", lambda path: path.write_text("short")), ("senses.safetensors", Path.unlink)],
)
def test_a_folder_without_checksums_is_still_refused_if_it_is_not_whole(name, harm):
    harm(shutil.copytree(FORMAT_1, Path("model")) / name)
    assert "model/" in failure("annotate", CORPUS, "-m", "model", "--device", "cpu")


@pytest.fixture
def asked(here, monkeypatch):
    """The ids that the hub is asked for. It answers with links to blobs in folders of their own."""
    snapshot, names = here / "hub/models--owner--name/snapshots/abc", []
    snapshot.mkdir(parents=True)
    for file in FORMAT_1.iterdir():
        digest = hashlib.sha256(file.read_bytes()).hexdigest()
        (snapshot / file.name).symlink_to(
            write(here / "hub/blobs" / digest[:2] / digest, file.read_bytes())
        )

    def download(name, allow_patterns):
        names.append(name)
        if not name.startswith("owner/"):
            raise OSError("404 Client Error")
        return snapshot

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    return names


def test_a_model_loads_from_the_hubs_cache(asked):
    expected = keys(CORPUS, "-m", FORMAT_1)
    assert keys(CORPUS, "-m", "owner/name") == keys(CORPUS, "-m", "hf://owner/model") == expected
    assert asked == ["owner/name", "owner/model"]


def test_a_missing_folder_is_not_sent_to_the_hub(asked):
    Path("runs").mkdir()
    assert "no such model folder" in failure("annotate", CORPUS, "-m", "absent")
    for name in ("ft/model", "runs/best"):
        message = failure("annotate", CORPUS, "-m", name)
        assert "no such model folder" in message
        assert f"hf://{name}" in message
    assert not asked
    assert "is no folder, and Hugging Face" in failure("annotate", CORPUS, "-m", "other/name")


def test_a_folder_called_large_wins():
    assert Model("large").folder == PACKAGED / "large"
    shutil.copytree(FORMAT_1, "large")
    assert Model("large").folder == Path("large")


@pytest.mark.parametrize(("name", "megabytes"), [("default", 60), ("large", 25)])
def test_the_packaged_models_are_small(name, megabytes):
    assert sum(path.stat().st_size for path in (PACKAGED / name).iterdir()) <= megabytes * 10**6
