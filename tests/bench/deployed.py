"""Large generated models in the formats that models are deployed in, by the name of their file."""

from tests.formats import mlir_samples

MODELS = {"stablehlo-10k.mlir": lambda: mlir_samples.transformer(240).encode()}
