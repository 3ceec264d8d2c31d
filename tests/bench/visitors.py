"""A simulated reader: the requests that the pages make, at a person's pace."""

import http.client
import json
import random
import threading
import time
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

MEAN_PAUSE_SECONDS = 1
STEPS_PER_MODEL = 30


class Sample(NamedTuple):
    kind: str
    start: float
    seconds: float
    error: str


class Client:
    """One kept connection. `http.client` takes little of the processor that the server is measured on."""

    def __init__(self, url: str, token: str) -> None:
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def ask(self, method: str, path: str, body: object = None) -> bytes:
        self._connection.request(method, path, body and json.dumps(body).encode(), self._headers)
        response = self._connection.getresponse()
        content = response.read()
        if response.status >= 300:
            raise http.client.HTTPException(f"status {response.status}")
        return content

    def close(self) -> None:
        self._connection.close()


class Visitor(threading.Thread):
    def __init__(self, client: Client, model_ids: Sequence[str], seed: int, stop: threading.Event) -> None:
        super().__init__()
        self.samples: list[Sample] = []
        self._client = client
        self._model_ids = model_ids
        self._random = random.Random(seed)
        self._told_to_stop = stop

    def run(self) -> None:
        while self._pause():
            try:
                self._visit(self._random.choice(self._model_ids))
            except Exception as error:  # whatever it is, the report must show it
                self.samples.append(self._under_way._replace(error=repr(error)))
                self._client.close()
        self._client.close()

    def _visit(self, model_id: str) -> None:
        api = f"/api/page/models/{model_id}"
        self._timed("list", "/api/v1/models?limit=50")
        self._timed("page", f"/models/{model_id}")
        boxes = _boxes(json.loads(self._timed("overview", f"{api}/overview"))["scopes"])
        self._timed("analysis", f"{api}/analysis")
        # Visits differ in length, so that the readers do not all move on at once.
        while self._random.random() > 1 / STEPS_PER_MODEL and self._pause():
            (step,) = self._random.choices(["scope", "details", "search"], [7, 2, 1])
            box = self._random.choice([box for box in boxes.values() if box["openable"] or step != "scope"])
            if step == "scope":
                boxes |= _boxes(
                    json.loads(self._timed(step, f"{api}/scopes?analysed=true", {"ids": [box["id"]]}))
                )
            elif step == "details":
                self._timed(step, f"{api}/details?{urlencode({'id': box['id'], 'analysed': 'true'})}")
            else:
                self._timed(step, f"{api}/search?{urlencode({'q': box['name']})}")

    def _timed(self, kind: str, path: str, body: object = None) -> bytes:
        self._under_way = sample = Sample(kind, time.perf_counter(), 0, "")
        content = self._client.ask("POST" if body else "GET", path, body)
        self.samples.append(sample._replace(seconds=time.perf_counter() - sample.start))
        return content

    def _pause(self) -> bool:
        """False once the reader is to stop."""
        return not self._told_to_stop.wait(self._random.expovariate(1 / MEAN_PAUSE_SECONDS))


def _boxes(scopes: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {box["id"]: box for scope in scopes for box in scope["boxes"]}
