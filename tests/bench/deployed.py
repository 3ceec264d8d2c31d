"""Large generated models in the formats that models are deployed in, by the name of their file."""

from tests.formats import mlir_samples, openvino_samples

MODELS = {
    "openvino-10k.xml": lambda: openvino_samples.transformer(125).files("openvino-10k"),
    "stablehlo-10k.mlir": lambda: mlir_samples.transformer(240).encode(),
}
