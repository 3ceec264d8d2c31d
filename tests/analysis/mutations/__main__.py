"""python -m tests.analysis.mutations FIRST_SEED COUNT [MODEL.onnx...]"""

import sys
import tempfile
from pathlib import Path

import onnx

from tests.analysis.mutations.models import small_models
from tests.analysis.mutations.trial import mutants, trial

if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    models = [onnx.load(path) for path in sys.argv[3:]] or list(small_models())
    with tempfile.TemporaryDirectory() as folder:
        originals = trial(((model.graph.name, model) for model in models), Path(folder))
        if originals.passed < len(models):
            sys.exit(f"Not every model runs and passes as it is: {originals}")
        tally = trial(mutants(models, range(first, first + count)), Path(folder))
    for kind, lines in (("missed", tally.missed), ("false alarm", tally.false_alarms)):
        for line in lines:
            print(kind, " ".join(line.split()))
    print(f"An error for {tally.caught} of the {tally.refused} that onnxruntime refuses,")
    print(f"and for {len(tally.false_alarms)} of the {tally.ran} that it runs.")
    print(f"It has no kernel for {tally.unimplemented} more.")
