"""Whole models, as exported and as onnxruntime rewrites them, against real runs."""

import onnx
import onnxruntime
import pytest
from onnxruntime import quantization
from onnxruntime.transformers import optimizer

from opscope import loading
from opscope.analysis import shapes
from tests.analysis.nets import analysed
from tests.analysis.shapes import runs
from tests.bench import synthetic

SIZES = {"batch_size": 2, "sequence_length": 7, "batch": 3, "seq": 5, "N": 2}


def tallies(path):
    """With the symbols free, and bound."""
    model = loading.read(path)
    real = runs.run(runs.session(onnx.load(path)), runs.ones(model, SIZES))
    return [runs.compare(model, shapes.infer(model, dims), real, SIZES) for dims in ({}, SIZES)]


def optimized(source, target):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(target)
    onnxruntime.InferenceSession(source, options)


def quantized(source, target):
    quantization.quantize_dynamic(source, target, extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT})


def quantized_and_optimized(source, target):
    quantized(source, target.with_name("quantized.onnx"))
    optimized(target.with_name("quantized.onnx"), target)


def fused(source, target):
    optimizer.optimize_model(str(source), "bert", 12, 384, opt_level=0).save_model_to_file(str(target))


def rewritten(rewrite, source, folder):
    """Without the types that the tool has declared, so that each must be inferred."""
    rewrite(source, folder / "rewritten.onnx")
    proto = onnx.load(folder / "rewritten.onnx")
    del proto.graph.value_info[:]
    onnx.save(proto, folder / "rewritten.onnx")
    return folder / "rewritten.onnx"


def test_minilm_has_a_full_shape_on_every_output(published):
    for tally in tallies(published("minilm")):
        assert (tally.complete, tally.incomplete, tally.wrong) == (637, [], [])
    model, answers = analysed(published("minilm"))
    entering = [answers.shapes.of(node.inputs[0]).type.shape for node in model.nodes if node.op == "Softmax"]
    assert entering == [("batch_size", 12, "sequence_length", "sequence_length")] * 6


@pytest.mark.parametrize(
    ("rewrite", "brought"),
    [
        (optimized, "LayerNormalization"),
        (quantized, "MatMulInteger"),
        (quantized_and_optimized, "DynamicQuantizeMatMul"),
        (fused, "Attention"),
    ],
)
def test_minilm_rewritten_keeps_its_shapes_and_its_work(published, tmp_path, rewrite, brought):
    path = rewritten(rewrite, published("minilm"), tmp_path)
    for tally in tallies(path):
        assert (tally.incomplete, tally.wrong) == ([], [])
    result = analysed(path, batch_size=1, sequence_length=128)
    assert brought in {node.op for node in result.model.nodes}
    assert (result.totals.macs, result.totals.params, result.found) == (1_434_451_968, 22_565_376, [])


@pytest.mark.parametrize("rewrite", [optimized, quantized, quantized_and_optimized])
def test_a_small_transformer_rewritten_keeps_its_shapes_and_its_work(tmp_path, rewrite):
    onnx.save(synthetic.transformer(2), tmp_path / "plain.onnx")
    path = rewritten(rewrite, tmp_path / "plain.onnx", tmp_path)
    for tally in tallies(path):
        assert (tally.incomplete, tally.wrong) == ([], [])
    assert analysed(path).totals.macs == analysed(tmp_path / "plain.onnx").totals.macs > 0


def test_kokoro_is_complete_up_to_the_length_that_it_predicts(published):
    model = loading.read(published("kokoro"))
    feeds = runs.ones(model, SIZES)
    feeds["style"] *= 0  # with ones it would speak for long
    real = runs.run(runs.session(onnx.load(published("kokoro"))), feeds)
    free = runs.compare(model, shapes.infer(model), real, SIZES)
    assert free.wrong == []
    open_names = [entry[1] for entry in free.incomplete]
    assert [name for name in open_names if "text_encoder" in name or "bert" in name] == []

    frames = "encoder_Range_output_0_0"
    assert analysed(model).answers.symbols == ["sequence_length", frames]
    bound = analysed(model, sequence_length=7, **{frames: len(real["/encoder/Range_output_0"])})
    tally = runs.compare(model, bound.answers.shapes, real, SIZES)
    assert (tally.wrong, bound.totals.uncounted, bound.found) == ([], 0, [])
    assert tally.complete > 0.99 * len(real)


@pytest.mark.parametrize(
    "name",
    """dynamo_cond dynamo_gpt12 light_squeezenet ort_optimized_gpt2 ort_qdq_resnet14 torchscript_bilstm
    torchscript_gpt12 torchscript_gpt3_functions torchscript_resnet50""".split(),  # noqa: SIM905
)
def test_corpus_models_agree_with_a_run(corpus, tmp_path, name):
    path = rewritten(lambda a, b: b.write_bytes(a.read_bytes()), corpus / "onnx" / f"{name}.onnx", tmp_path)
    for tally in tallies(path):
        assert (tally.incomplete, tally.wrong) == ([], [])
