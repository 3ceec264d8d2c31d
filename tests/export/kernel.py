"""Runs a notebook's cell in a real kernel."""

import os

from jupyter_client.manager import start_new_kernel


def outputs_of(cell, folder):
    """What the cell displays, each as its MIME bundle."""
    messages = []
    variables = os.environ | {"IPYTHONDIR": str(folder / "ipython")}
    manager, client = start_new_kernel(startup_timeout=90, cwd=folder, env=variables)
    try:
        reply = client.execute_interactive(cell, output_hook=messages.append, timeout=120)["content"]
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert reply["status"] == "ok", reply
    shown = ("display_data", "execute_result")
    return [message["content"]["data"] for message in messages if message["msg_type"] in shown]
