from tests.analysis.mutations.models import small_models
from tests.analysis.mutations.trial import mutants, trial


def test_an_error_is_what_onnxruntime_refuses(tmp_path):
    models = list(small_models())
    unchanged = [(model.graph.name, model) for model in models]
    tally = trial([*unchanged, *mutants(models, range(400))], tmp_path)
    print(
        f"errors for {tally.caught} of {tally.refused} refused, {len(tally.false_alarms)} of {tally.ran} run"
    )
    assert tally.false_alarms == []
    assert tally.refused > 250 and tally.ran > 60
    assert tally.caught >= 0.98 * tally.refused, tally.missed
