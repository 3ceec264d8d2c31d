"""Large generated models in the formats that models are deployed in, by the name of their file."""

from tests.formats import coreml_samples, mlir_samples, openvino_samples


def _core_ml():
    program, result = coreml_samples.transformer(200)
    model = coreml_samples.encoded(program.model(result))
    return {"coreml-10k.mlmodel": model, "weights/weight.bin": bytes(program.weights)}


MODELS = {
    "coreml-10k.mlmodel": _core_ml,
    "openvino-10k.xml": lambda: openvino_samples.transformer(139).files("openvino-10k"),
    "stablehlo-10k.mlir": lambda: mlir_samples.transformer(240).encode(),
}
