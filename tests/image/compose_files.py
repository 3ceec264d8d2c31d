import re
from pathlib import Path

import yaml

DOCKER = Path(__file__).parents[2] / "docker"


def compose(name):
    """As Compose reads it when only the required variables are set, each to its own name."""
    text = re.sub(r"\$\{\w+:-([^}]*)\}(\S*)", r"'\1\2'", (DOCKER / name).read_text())
    return yaml.safe_load(re.sub(r"\$\{(\w+):\?[^}]*\}", r"\1", text))
