"""What loading a file in Python would import and call, as findings."""

import re
from collections.abc import Iterable, Iterator, Mapping

from opscope.ir import Finding
from opscope.parsing.assembly import quoted
from opscope.parsing.pickles import COMPUTED, Name, Use

_MOST_LISTED = 30
# Tensors, containers and plain values. Whole names are matched, so what these modules import is not.
_KNOWN = re.compile(
    r"""collections:(OrderedDict|Counter|defaultdict|deque)
    |(builtins|__builtin__):(set|frozenset|list|tuple|dict|slice|range|xrange|complex|bytearray|bytes|int|long
        |float|bool|str|unicode|object|Ellipsis)
    |copy_?reg:_reconstructor|_codecs:encode|argparse:Namespace|types:SimpleNamespace
    |datetime:(date|time|datetime|timedelta|timezone)|pathlib(\._local)?:(Pure)?(Posix|Windows)?Path
    |numpy:(ndarray|dtype)|numpy\._?core\.multiarray:(_reconstruct|scalar)
    |torch(\.cuda)?:[A-Z]\w*(Storage|Tensor)|torch\.storage:_?(Untyped|Typed)Storage
    |torch:(Size|Tensor|device|ScriptObject|bool|(b?float|q?u?int|complex|bits)\d\w*|per_(tensor|channel)_\w+
        |(contiguous|preserve)_format|channels_last(_3d)?)
    |torch\._utils:_rebuild_\w+|torch\._tensor:_rebuild_from_type(_v2)?|torch\.serialization:_get_layout
    |torch\.nn\.parameter:(Parameter|Buffer)|torch\.nn\.modules\.\w+:[A-Z]\w+
    |torch\.nn\.backends\.thnn:_get_thnn_function_backend|torch\.torch_version:TorchVersion
    |torch\.jit\._pickle:(build_\w+list|restore_type_tag)""",
    re.VERBOSE,
)
# No model needs these. They run programs or code, load more pickles, or reach files and the network.
_HARMFUL_MODULES = re.compile(
    r"""_?(os|posix|nt|posixsubprocess|winapi|subprocess|sys|shutil|socket|ssl|pty|commands|popen2|runpy
    |importlib|imp|pkgutil|zipimport|pydoc|code|codeop|marshal|ctypes|c?[pP]ickle|dill|cloudpickle|joblib|shelve
    |webbrowser|urllib\d?|http|httplib|httpx|requests|aiohttp|ftplib|smtplib|asyncio|multiprocessing|threading
    |thread|signal|pdb|bdb|timeit|trace|c?[pP]rofile|pip|ensurepip|venv|tempfile|io|platform)""".replace(
        "\n    ", ""
    )
)
_HARMFUL = re.compile(
    r"""(builtins|__builtin__)\.(eval|exec|execfile|compile|open|file|__import__|input|breakpoint|apply|globals
        |locals|vars)(\..*)?
    |_?operator\.(attrgetter|methodcaller)|types\.(Code|Function|Lambda)Type|.*\.__(globals|builtins|subclasses)__.*
    |torch\.(load|save|serialization\.load|storage\._load_from_bytes|jit\.load|hub\..*|utils\.cpp_extension\..*)
    |numpy\.(load|testing\..*|f2py\..*)""",
    re.VERBOSE | re.DOTALL,
)


def harmful(names: Iterable[Name]) -> list[Name]:
    return [name for name in names if _is_harmful(name)]


def _is_harmful(name: Name) -> bool:
    # A dotted name reaches what its module has imported: `torch.serialization` and `os.system`.
    modules = [name.module.partition(".")[0], *name.name.split(".")[:-1]]
    return (
        name == COMPUTED
        or any(map(_HARMFUL_MODULES.fullmatch, modules))
        or bool(_HARMFUL.fullmatch(str(name)))
    )


def findings(names: Mapping[Name, Use], is_script: bool = False) -> Iterator[Finding]:
    """A script's own classes are in its archive, and Python imports none of them."""
    others = {
        name: use
        for name, use in names.items()
        if not _KNOWN.fullmatch(f"{name.module}:{name.name}")
        if not (is_script and name.module.partition(".")[0] == "__torch__")
    }
    if found := harmful(others):
        message = (
            f"Do not load this file in Python. Its pickle uses {listed(found)}, which can run any code "
            "or reach your files. Nothing was run here."
        )
        yield Finding("unsafe-pickle", "error", message)
    others = {name: use for name, use in others.items() if not _is_harmful(name)}
    if called := [name for name, use in others.items() if use == "called"]:
        message = (
            f"Loading this file in Python calls {listed(called)}, which could run any code. "
            "Load it only if you trust its source. Nothing was run here."
        )
        yield Finding("unsafe-pickle", "warning", message)
    if named := [name for name, use in others.items() if use != "called"]:
        message = f"Loading this file in Python imports {listed(named)}. Nothing was imported here."
        yield Finding("pickled-names", "info", message)


def listed(names: list[Name]) -> str:
    words = ["a function that it computes" if name == COMPUTED else quoted(str(name)) for name in names]
    more = len(words) - _MOST_LISTED
    return ", ".join(words[:_MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")
