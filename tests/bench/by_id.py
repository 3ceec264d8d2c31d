"""Counts the bytes that opening GPT-2 by its id moves, from an empty cache.

.venv/bin/python -m tests.bench.by_id
"""

import json
import tempfile

from huggingface_hub import constants, get_session

import opscope

ID = "hf://openai-community/gpt2"


def moved(id: str) -> dict[str, int]:
    """Every answer's headers and body, redirects too."""
    answers = []
    get_session().event_hooks["response"].append(answers.append)
    with tempfile.TemporaryDirectory() as folder:
        constants.HF_HUB_CACHE = constants.HF_ASSETS_CACHE = folder
        model = opscope.load(id)
        model.check()
    headers = sum(len(name) + len(value) + 4 for each in answers for name, value in each.headers.raw)
    return {
        "bytes": headers + sum(each.num_bytes_downloaded for each in answers),
        "requests": len(answers),
        "params": model.summary()["totals"]["params"],
    }


if __name__ == "__main__":
    print(json.dumps(moved(ID)))
