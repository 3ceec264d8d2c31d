"""Whether a format's models can be run here. Asking does not import the runtime."""

from importlib.util import find_spec

from opscope import formats
from opscope.pipeline.runs.messages import RunError


def missing(format: str) -> str | None:
    """What to install, if the format has a runtime and that is absent."""
    runtime = formats.named(format).runtime
    if runtime is None or find_spec(runtime.module):
        return None
    return f"running a model needs {runtime.module}: install it with `pip install 'opscope[{runtime.extra}]'`"


def require(format: str, name: str) -> None:
    if (record := formats.named(format)).runtime is None:
        able = " or ".join(each.title for each in formats.built_in() if each.runtime)
        raise RunError(f"{name}: only {able} models can be run, and this is {record.title}")
    if advice := missing(format):
        raise RunError(advice)
