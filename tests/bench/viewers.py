"""How each viewer is started, asked for a model, and seen to have drawn it.

Model Explorer's first frame is one collapsed box, while Netron's lays out every node.
"""

import json
import socket
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

HOST = "127.0.0.1"
# Reading a pixel back waits until the queued WebGL work is really done.
EXPLORER_DRAWN = """window.drawnWith && !document.querySelector('split-panes-container .loading')
    && (drawnWith.readPixels(0, 0, 1, 1, drawnWith.RGBA, drawnWith.UNSIGNED_BYTE, new Uint8Array(4)), true)"""


@dataclass(frozen=True)
class Installation:
    opscope: str  # the command
    data_dir: Path  # empty, so that nothing is cached from an earlier run


@dataclass(frozen=True)
class Viewer:
    command: list[str]  # starts the server, which must not parse the model yet
    url: str  # asks for the model or, with `upload`, for the page that takes it
    drawn: str  # JavaScript expression: truthy once the graph is drawn
    error: str  # JavaScript expression: the error text shown to the user, if any
    setup: str = ""  # JavaScript that runs before the page's own
    upload: Path | None = None
    analysed: str = ""  # JavaScript expression: truthy once what follows the first view has arrived
    warm: bool = False  # whether an earlier server has opened the model with the same data folder
    from_command: bool = False  # whether the clock starts before the server does
    link: int = 0  # the port of a slow link to the server, which `url` then names


def netron(model: Path, port: int, _: Installation) -> Viewer:
    # The large-graph notice offers only "Cancel" and goes away by itself, so it is left alone.
    serve = f"import netron, sys; netron.serve(sys.argv[1], address=({HOST!r}, {port})); netron.wait()"
    return Viewer(
        command=[sys.executable, "-c", serve, str(model)],
        url=f"http://{HOST}:{port}/",
        drawn="document.querySelector('body.default .graph-node')",
        error="""(document.querySelector('body.alert')
            || document.querySelector('#message-button')?.textContent === 'Update')
            && document.querySelector('#message-text').textContent""",
        # Skips the consent dialog with its location look-up, and turns telemetry off.
        setup="document.cookie = 'consent=1'; navigator.sendBeacon = () => true;",
    )


def model_explorer(model: Path, port: int, _: Installation) -> Viewer:
    serve = (
        "from model_explorer import server;"
        "server._check_new_version = lambda *_: {'version': ''};"  # there is no flag for this
        f"server.start({HOST!r}, {port}, no_open_in_browser=True, extensions=['model_explorer_onnx'])"
    )
    data = json.dumps({"models": [{"url": str(model)}]})
    return Viewer(
        command=[sys.executable, "-c", serve],
        url=f"http://{HOST}:{port}/?data={quote(data)}",
        drawn=EXPLORER_DRAWN,
        error="""document.querySelector('.error-msg')?.innerText
            || document.querySelector('.models-table')?.innerText.match(/\\sError\\s|Unsupported.*/)?.[0]""",
        setup="""localStorage.model_explorer_settings ??= '{"show_welcome_card": false}';
            const gl = WebGL2RenderingContext.prototype;
            for (const name of ['drawArraysInstanced', 'drawElementsInstanced']) {
                const draw = gl[name];
                gl[name] = function (...args) { window.drawnWith = this; draw.apply(this, args); };
            }
            window.Worker = class extends Worker {
                constructor(...args) {
                    super(...args);
                    this.addEventListener('message', ({data}) => data.expanded && window.onLayout?.());
                }
            };""",
    )


def opscope(
    model: Path, port: int, installation: Installation, upload: bool = False, warm: bool = False
) -> Viewer:
    serve = [installation.opscope, "serve", *([] if upload else [str(model)]), "--no-browser"]
    return Viewer(
        command=[*serve, "--host", HOST, "--port", str(port), "--data-dir", str(installation.data_dir)],
        url=f"http://{HOST}:{port}/",
        drawn="location.pathname.startsWith('/models/') && document.body?.dataset.state === 'ready'",
        error="""document.body?.dataset.state === 'error'
            && document.querySelector('[role=alert]').textContent""",
        setup="""new MutationObserver(() => {
            if (document.body?.dataset.state === 'ready') performance.mark('drawn');
        }).observe(document, {subtree: true, attributeFilter: ['data-state']});""",
        upload=model if upload else None,
        analysed="" if upload or warm else "document.body.dataset.analysis === 'done'",
        warm=warm,
    )


def until_stored(model: Path, port: int, installation: Installation) -> Viewer:
    viewer = opscope(model, port, installation, upload=True)
    return replace(viewer, drawn=f"{viewer.drawn} && document.body.dataset.weights === 'stored'")


def over_link(model: Path, port: int, installation: Installation) -> Viewer:
    with socket.create_server((HOST, 0)) as probe:
        link = probe.getsockname()[1]
    return replace(opscope(model, port, installation, upload=True), url=f"http://{HOST}:{link}/", link=link)


def bare_upload(model: Path, port: int, installation: Installation) -> Viewer:
    script = Path(__file__).with_name("bare_upload.py")
    return Viewer(
        command=[sys.executable, str(script), HOST, str(port), str(installation.data_dir)],
        url=f"http://{HOST}:{port}/",
        drawn="window.stored",
        error="window.stored === false && 'refused'",
        upload=model,
    )


ViewerFactory = Callable[[Path, int, Installation], Viewer]
VIEWERS: dict[str, ViewerFactory] = {
    "opscope": opscope,
    "opscope-upload": lambda *arguments: opscope(*arguments, upload=True),
    "opscope-stored": until_stored,
    "opscope-link": over_link,
    "opscope-again": lambda *arguments: opscope(*arguments, warm=True),
    "opscope-command": lambda *arguments: replace(opscope(*arguments), from_command=True),
    "netron-command": lambda *arguments: replace(netron(*arguments), from_command=True),
    "bare-upload": bare_upload,
    "netron": netron,
    "model-explorer": model_explorer,
}
