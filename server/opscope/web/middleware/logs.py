"""The server's log, on standard error: one record a line, as JSON or as text."""

import json
import logging
import os
import re
from collections.abc import Iterable
from contextvars import ContextVar
from datetime import UTC, datetime
from urllib.parse import unquote, urlsplit

from opscope import urls
from opscope.settings import ServeSettings

request_id: ContextVar[str] = ContextVar("request_id", default="")

_NOT_EXTRA = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
_SECRET_VARIABLES = ("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "PGPASSWORD")
_SHORTEST_SECRET = 8  # blanking a shorter one, such as `opscope`, would garble the log and give it away
_CREDENTIALS = r"(?<=Bearer )[\w.~+/=-]{16,}|(?<=://)[^\s/@]*:[^\s/@]+(?=@)"


def configure(settings: ServeSettings) -> None:
    public_host = urlsplit(settings.public_url).hostname or settings.host
    alone = not settings.auth and urls.is_loopback(settings.host) and urls.is_loopback(public_host)
    as_json = settings.log_format == "json" if settings.log_format else not alone
    level = getattr(logging, (settings.log_level or ("warning" if alone else "info")).upper())
    handler = logging.StreamHandler()
    handler.setFormatter(Lines(as_json, secrets_of(settings)))
    # Libraries say nothing below a warning: at `info`, some log whole URLs and SQL.
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.getLogger("opscope").setLevel(level)
    logging.captureWarnings(True)


def secrets_of(settings: ServeSettings) -> list[str]:
    database = settings.database_url.get_secret_value()
    passwords = re.findall(r"://[^:/@]*:([^@]+)@", database) + re.findall(r"password=([^&]+)", database)
    return [
        *passwords,
        *map(unquote, passwords),
        settings.oidc_client_secret.get_secret_value(),
        *(os.environ.get(name, "") for name in _SECRET_VARIABLES),
    ]


class Lines(logging.Formatter):
    """Opscope logs no secret itself. Blanking is for what a library puts in an error."""

    def __init__(self, as_json: bool, secrets: Iterable[str]) -> None:
        super().__init__()
        self._as_json = as_json
        longest_first = sorted(secrets, key=len, reverse=True)
        known = [re.escape(secret) for secret in longest_first if len(secret) >= _SHORTEST_SECRET]
        self._secret = re.compile("|".join([*known, _CREDENTIALS]))

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        head = {"time": time, "level": record.levelname.lower(), "logger": record.name}
        message = self._blank(record.getMessage().strip())
        fields = {
            name: value if isinstance(value, int | float | None) else self._blank(str(value))
            for name, value in vars(record).items()
            if name not in _NOT_EXTRA
        }
        if request := request_id.get():
            fields["request"] = request
        error = self._blank(self.formatException(record.exc_info)) if record.exc_info else ""
        if self._as_json:
            return json.dumps(head | {"message": message} | fields | ({"error": error} if error else {}))
        words = [time, head["level"], message, *(f"{name}={_word(value)}" for name, value in fields.items())]
        # Only a record's first line starts at the margin, so text from a user cannot pass for a record.
        return "\n  ".join(map(_printable, [" ".join(words), *error.splitlines()]))

    def _blank(self, text: str) -> str:
        return self._secret.sub("***", text)


def _word(value: object) -> str:
    return value if isinstance(value, str) and re.fullmatch(r'[^\s"=]+', value) else json.dumps(value)


def _printable(line: str) -> str:
    return line if line.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)
