import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OMP_NUM_THREADS"] = "1"

import pytest
from helpers import DATA
from hypothesis import settings

settings.register_profile("esc", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("esc")


def pytest_collection_modifyitems(items):
    from esc_cli.engine.session import cuda_problem

    no_gpu = cuda_problem(0)
    for item in items:
        if not DATA.is_dir() and (
            item.get_closest_marker("real_data") or item.get_closest_marker("hub")
        ):
            item.add_marker(pytest.mark.skip(reason="../shared/data is absent"))
        if no_gpu and item.get_closest_marker("cuda"):
            item.add_marker(pytest.mark.skip(reason=no_gpu))


@pytest.fixture(scope="session")
def annotator():
    from esc_cli import Annotator

    return Annotator(device="cpu")


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    """Gives the folder of a tiny random encoder of a family."""
    import tiny

    root = tmp_path_factory.mktemp("encoders")
    return lambda family: (
        root / family if (root / family).exists() else tiny.encoder(family, root / family)
    )


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache for the graphs that are built on first use."""
    monkeypatch.setattr("esc_cli.engine.building.cache", lambda: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
