import importlib.util
import shutil
import sys
import types
from collections import Counter

import numpy as np
import onnx
import pytest
import tiny
import torch
import transformers
from esc_cli.export import folder, networks
from esc_cli.export.check import Agreement, check_questions, ranging_questions
from esc_cli.export.quantise import Extent, static_scale
from esc_cli.export.reading import read_checkpoint
from esc_cli.export.restore import restore
from helpers import CORPUS, EXAMPLES, esc, failure, keys, targets, write

from esc_cli.engine.batching import Batching, Runner, Tokens, pad
from esc_cli.engine.files import SHIPPED
from esc_cli.engine.model import Model
from esc_cli.engine.session import Session
from esc_cli.engine.settings import EscherEncoding, ShortlistEncoding

pytestmark = pytest.mark.usefixtures("here")

FAMILIES = ["bert", "roberta", "bart"]
INPUTS = [
    Tokens([2, *range(10, 10 + size), 3], [(1, 2), (2, size), (0, size + 2)], 4)
    for size in (20, 5, 11)
]


def export(encoder, precision, encoding=None):
    checkpoint = tiny.checkpoint(encoder, encoding or EscherEncoding(cosine=1.0))
    checkpoint.save(write("tiny.pt", ""))
    result = esc("export", "tiny.pt", "-o", "model", "--precision", precision, "--checks", "5")
    assert "the same answers as torch" in result.stderr
    return checkpoint


def error(checkpoint, device, cuda=None):
    """The largest difference from torch, in a padded batch unless the graph takes none."""
    expected = networks.rebuild(checkpoint).runner()(INPUTS)
    model = Model("model")
    padded = device == "cuda" or model.network(checkpoint.kind).cpu != "int8"
    session = Session(model.graph(checkpoint.kind, checkpoint.kind, device), cuda)
    found = Runner([session], Batching(step=32 if padded else 1))(INPUTS)
    assert found.keys() == expected.keys()
    return max(np.abs(found[name] - expected[name]).max() for name in found)


@pytest.mark.parametrize("family", FAMILIES)
def test_float_graphs_equal_torch(encoders, family):
    checkpoint = export(encoders(family), "float32")
    assert error(checkpoint, "cpu") < 1e-4
    assert error(checkpoint, "cuda") < 0.02
    assert (
        Session(Model("model").graph("escher", "escher", "cuda"))(pad(INPUTS))["means"].dtype
        == np.float16
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_int8_weights_serve_both_fused_graphs_and_training(encoders, family):
    checkpoint = export(encoders(family), "int8")
    attentions, layers = (6, 4) if family == "bart" else (2, 2)
    for device, (product, attention, gelu) in {
        "cpu": ("MatMulIntegerToFloat", "Attention", "Gelu"),
        "cuda": ("MatMul", "MultiHeadAttention", "BiasGelu"),
    }.items():
        graph = onnx.load(f"model/escher.{device}.onnx", load_external_data=False).graph
        nodes = Counter(node.op_type for node in graph.node)
        assert (nodes[attention], nodes[gelu]) == (attentions, layers)
        assert nodes["SkipLayerNormalization"] == (attentions + layers) * (device == "cuda")
        assert nodes[product] >= 2 * (attentions + layers)
        assert not nodes.keys() & {"Softmax", "DynamicQuantizeLinear"}
        assert error(checkpoint, device) < 0.15
    restored = restore(Model("model"), "escher")
    assert restored.weights.keys() == checkpoint.weights.keys()
    assert all(
        torch.allclose(restored.weights[k], v, atol=0.02) for k, v in checkpoint.weights.items()
    )


@pytest.mark.cuda
@pytest.mark.parametrize("family", FAMILIES)
def test_the_fp16_graph_equals_torch_on_cuda(encoders, family):
    assert error(export(encoders(family), "float32"), "cuda", cuda=0) < 0.03


def test_int8_is_dropped_where_its_answers_do_not_hold(encoders, monkeypatch):
    monkeypatch.setattr("esc_cli.export.graph.WEIGHT_LEVELS", 1)
    checkpoint = tiny.checkpoint(encoders("bert"), ShortlistEncoding(scale=200))
    checkpoint.save(write("tiny.pt", ""))
    assert (
        "chose float32 for the CPU"
        in esc("export", "tiny.pt", "-o", "model", "--checks", "30").stderr
    )
    assert Model("model").network("shortlist").cpu == "float32"


def test_inputs_share_one_scale_unless_outliers_would_make_it_coarse():
    ones = np.ones(4, np.float32)
    assert static_scale(Extent(-ones, 4.1 * ones, ones), 2 * ones) == (pytest.approx(0.04), 50)
    assert static_scale(Extent(-ones, np.array([4, 4, 4, 400]), ones), ones) is None


@pytest.mark.parametrize("family", FAMILIES)
def test_a_scale_for_each_token_gives_the_same_answers(encoders, family, monkeypatch):
    def searches():
        graph = onnx.load("model/escher.cpu.onnx", load_external_data=False).graph
        return sum(node.op_type == "ReduceMin" for node in graph.node)

    export(encoders(family), "int8")
    assert searches() == 0
    monkeypatch.setattr("esc_cli.export.quantise._COARSEST_STEP", 0)
    assert error(export(encoders(family), "int8"), "cpu") < 0.15
    assert searches() >= 6


def test_int8_is_checked_on_other_words_than_set_its_ranges():
    checked, ranged = (
        {one.senses[0].id for one in part(200)} for part in (check_questions, ranging_questions)
    )
    assert len(checked) == len(ranged) == 200
    assert checked.isdisjoint(ranged)


def test_two_networks_may_have_different_vocabularies(encoders):
    tiny.checkpoint(encoders("bert"), ShortlistEncoding(markers=("<t>", "</t>"))).save(
        write("a.pt", "")
    )
    tiny.checkpoint(encoders("roberta"), EscherEncoding()).save(write("b.pt", ""))
    esc("export", "a.pt", "b.pt", "-o", "model", "--checks", "2")
    assert [Model("model").vocabulary(kind).before for kind in ("shortlist", "escher")] == [
        (2,),
        (0,),
    ]
    assert len(keys(CORPUS, "-m", "model", "--mode", "full")) == 9


def test_agreement():
    agreement = Agreement.between([[0.5, 0.5], [0.9, 0.1]], [[0.4, 0.6], [0.9, 0.1]])
    assert (agreement.same, agreement.regret, agreement.shift) == pytest.approx((0.5, 0, 0.05))


def test_a_users_escher_runs_alone_or_behind_the_shipped_shortlist(encoders):
    export(encoders("bart"), "float32", EscherEncoding())
    assert "full on" in esc("annotate", CORPUS, "-m", "model").stderr
    text = EXAMPLES / "story.txt"
    shutil.copytree(SHIPPED, "front")
    Model("front").store(threshold=0)
    alone, both = targets(text, "-m", "front"), targets(text, "-m", "model", "--mode", "balanced")
    doubt = Model("model").settings.threshold
    assert {a == b for a, b in zip(alone, both, strict=True) if a["confidence"] > doubt} == {True}
    assert alone != both
    assert "has no shortlist" in failure("annotate", CORPUS, "-m", "model", "--mode", "fast")


def test_only_a_model_folder_is_replaced(encoders):
    export(encoders("bert"), "float32")
    export(encoders("bert"), "int8")
    mine = write("model/notes.txt", "mine")
    assert "holds notes.txt" in failure("export", "tiny.pt", "-o", "model")
    assert mine.exists()


def test_two_networks_store_shared_weights_once(encoders, here):
    parts = [
        tiny.checkpoint(encoders("bert"), kind()) for kind in (EscherEncoding, ShortlistEncoding)
    ]
    sizes = []
    for count in (1, 2):
        with folder.new_model_folder(here / "model") as draft:
            folder.write_model(parts[:count], draft, folder.ExportOptions("float32", 2), print)
        sizes.append((here / "model/weights.bin").stat().st_size)
    assert sizes[0] == sizes[1]


@pytest.mark.skipif(importlib.util.find_spec("optimum"), reason="optimum is installed")
def test_another_architecture_asks_for_optimum(encoders):
    tiny.checkpoint(encoders("electra"), EscherEncoding()).save(write("tiny.pt", ""))
    assert 'pip install ".[optimum]"' in failure(
        "export", "tiny.pt", "-o", "model", "--checks", "2"
    )


@pytest.mark.skipif(
    not importlib.util.find_spec("optimum"), reason="optimum has its own environment"
)
@pytest.mark.parametrize("encoding", [EscherEncoding(cosine=1.0), ShortlistEncoding()])
def test_optimum_exports_another_architecture(encoders, encoding):
    checkpoint = export(encoders("electra"), "auto", encoding)
    assert error(checkpoint, "cpu") < 1e-4
    assert len(keys(CORPUS, "-m", "model")) == 9


@pytest.fixture
def lightning(encoders, monkeypatch):
    """Writes a file laid out as the authors' checkpoint, and gives the model in it."""
    module = "pytorch_lightning.utilities.parsing"
    kind = type("AttributeDict", (dict,), {"__module__": module})
    model = transformers.BartForQuestionAnswering.from_pretrained(encoders("bart")).eval()

    def save(zipped=True, **options):
        settings = kind(transformer_model="facebook/bart-large", squad_head=False, use_pmask=False)
        settings.update(options)
        weights = {f"qa_model.{name}": tensor for name, tensor in model.state_dict().items()}
        with monkeypatch.context() as patch:
            for name in ("pytorch_lightning", "pytorch_lightning.utilities", module):
                patch.setitem(sys.modules, name, types.SimpleNamespace(AttributeDict=kind))
            saved = {"epoch": 1, "state_dict": weights, "hyper_parameters": settings}
            torch.save(saved, "escher.ckpt", _use_new_zipfile_serialization=zipped)
        return model

    return save


@pytest.mark.parametrize("zipped", [True, False])
def test_the_authors_checkpoint_becomes_a_model_folder(lightning, encoders, zipped):
    model = lightning(zipped)
    options = ["--base", encoders("bart"), "--precision", "float32", "--checks", "5"]
    assert "non-commercial" in esc("export", "escher.ckpt", "-o", "model", *options).stderr
    batch = pad(INPUTS[:1])
    with torch.no_grad():
        theirs = model(torch.tensor(batch.ids).long())
    expected = [theirs.start_logits[0, a] + theirs.end_logits[0, b - 1] for a, b in INPUTS[0].spans]
    found = Session(Model("model").graph("escher", "escher", "cpu"))(batch)["logits"]
    assert np.abs(found - np.array(expected)).max() < 1e-4


class Stranger:
    pass


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"squad_head": True}, "squad_head"),
        ({"use_special_tokens": True}, "use_special_tokens"),
        ({"extra": Stranger()}, "test_export.Stranger"),
    ],
)
@pytest.mark.parametrize("zipped", [True, False])
def test_other_variants_and_classes_are_refused_by_name(lightning, zipped, options, message):
    lightning(zipped, **options)
    assert message in failure("export", "escher.ckpt", "-o", "model")


def test_a_checkpoint_reads_back_and_other_files_do_not(encoders, here):
    checkpoint = tiny.checkpoint(encoders("bert"), ShortlistEncoding(markers=("<t>", "</t>")))
    checkpoint.save(here / "a.pt")
    assert read_checkpoint(here / "a.pt").encoding == checkpoint.encoding
    cut = write("cut.pt", (here / "a.pt").read_bytes()[:5000])
    for path in (cut, CORPUS):
        assert "not a checkpoint" in failure("export", path, "-o", "model")
