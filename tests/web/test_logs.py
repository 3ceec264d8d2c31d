import json
import logging

import pytest

from opscope.settings import ServeSettings
from opscope.web.middleware.logs import Lines, secrets_of


def record(message, error=None, **extra):
    failure = error and (type(error), error, None)
    return logging.makeLogRecord(
        {"name": "a", "levelname": "INFO", "msg": message, "exc_info": failure, **extra}
    )


@pytest.mark.parametrize("as_json", [True, False])
def test_secrets_in_a_librarys_error_are_blanked(as_json, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "bucket+SECRET")
    settings = ServeSettings(
        database_url="postgresql://me:base%40SECRET@db.example/name",
        oidc_issuer="https://sso.example",
        oidc_client_id="opscope",
        oidc_client_secret='client"SECRET',
    )
    text = 'base%40SECRET base@SECRET bucket+SECRET client"SECRET Bearer 0123456789_SECRET http://a:SECRET@h/'
    line = Lines(as_json, secrets_of(settings)).format(record(text, OSError(text), cause=text))
    assert "SECRET" not in line
    assert line.count("*** *** *** *** Bearer *** http://***@h/") == 3


def test_a_users_text_cannot_forge_a_record():
    forged = "x\n2030-01-01 info signed in\x1b[2J\u2028"
    given = record(forged, ValueError(forged), account=forged, status=200)
    (line,) = Lines(True, []).format(given).splitlines()
    assert json.loads(line).items() >= {"account": forged, "status": 200, "level": "info"}.items()
    first, *others = Lines(False, []).format(given).splitlines()
    assert first.endswith(f"account={json.dumps(forged)} status=200")
    assert others
    assert all(line.startswith("  ") and line.isprintable() for line in others)
