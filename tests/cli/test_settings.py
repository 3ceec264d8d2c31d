import re
from pathlib import Path

import click
import pytest

from opscope import cli
from opscope.cli.options import default_text, settings_from
from opscope.ir import Limits
from opscope.settings import ServeSettings, flag, variable

DOCS = Path(__file__).parents[2] / "docs" / "reference" / "cli.md"
SECRET = "hunter2hunter2"


@pytest.fixture(autouse=True)
def no_variables(monkeypatch):
    for name in ServeSettings.model_fields:
        monkeypatch.delenv(variable(name), raising=False)


def test_a_flag_wins_over_a_variable_which_wins_over_the_default(monkeypatch):
    monkeypatch.setenv("OPSCOPE_MAX_FILE_BYTES", "2 GiB")
    monkeypatch.setenv("OPSCOPE_MAX_OPERATORS", "5")
    monkeypatch.setenv("OPSCOPE_ALLOWED_HOSTS", "a.example, b.example")
    monkeypatch.setenv("OPSCOPE_TRUSTED_PROXIES", "192.0.2.0/24, ::1")
    settings = settings_from(ServeSettings, {"max_operators": "7", "max_file_bytes": None})
    assert settings.limits == Limits(max_file_bytes=2**31, max_operators=7)
    assert settings.allowed_hosts == ("a.example", "b.example")
    assert list(map(str, settings.trusted_proxies)) == ["192.0.2.0/24", "::1/128"]


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("OPSCOPE_WORKERS", "-1")
    with pytest.raises(click.UsageError, match="OPSCOPE_WORKERS cannot be '-1'"):
        settings_from(ServeSettings, {})


@pytest.mark.parametrize(
    ("given", "origin", "prefix"),
    [
        ("", "", ""),
        ("HTTPS://Models.Example:443/", "https://models.example", ""),
        ("http://models.example:443/Tools/v1.2/", "http://models.example:443", "/Tools/v1.2"),
        ("http://[::1]:80/models", "http://[::1]", "/models"),
    ],
)
def test_the_public_url_is_spelt_as_a_browser_would(given, origin, prefix):
    settings = ServeSettings(public_url=given)
    assert (settings.public_url, settings.public_origin, settings.prefix) == (origin + prefix, origin, prefix)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://user:p%40ss@db.example:5432/name?sslmode=require",
        "postgres://user@[::1]:5432/name",
        "postgresql:///name?host=/run/postgresql",
        "postgresql+psycopg://db.example/name",
    ],
)
def test_a_database_url_is_kept_and_never_shown(url):
    settings = ServeSettings(database_url=url, storage_url="s3://bucket/a/b")
    assert settings.database_url.get_secret_value() == url
    assert url not in repr(settings)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("public_url", "models.example", "must be a URL"),
        ("public_url", "https://models.example:99999", "must be a URL"),
        ("public_url", "https://[models", "must be a URL"),
        ("public_url", "https://bücher.example", "ASCII name"),
        ("public_url", f"https://me:{SECRET}@models.example", "no user name"),
        ("public_url", "https://models.example/?a", "query"),
        ("public_url", "https://models.example//other.example", "path"),
        ("public_url", "https://models.example/a/../b", "path"),
        ("public_url", "https://models.example/a;b", "path"),
        ("oidc_issuer", "http://sso.example", "https://"),
        ("oidc_issuer", "https://sso.example", "needs OPSCOPE_OIDC_CLIENT_ID"),
        ("oidc_client_secret", SECRET, "needs OPSCOPE_OIDC_ISSUER"),
        ("database_url", f"mysql://me:{SECRET}@db.example/name", "postgresql://"),
        ("database_url", f"postgresql://me:a@{SECRET}@db.example/name", "%40"),
        ("database_url", f"postgresql://me:{SECRET}/a@db.example/name", "%2F"),
        ("storage_url", f"s3://key:{SECRET}@bucket", "AWS_SECRET_ACCESS_KEY"),
        ("storage_url", "https://s3.example/bucket", "s3://bucket"),
        ("trusted_proxies", "*", "network"),
        ("trash_days", "99999999", "less than"),
        ("max_storage_bytes", "0", "greater than 0"),
        ("log_format", "xml", "'json' or 'text'"),
    ],
)
def test_a_bad_setting_is_explained_without_its_secret(name, value, cause):
    with pytest.raises(click.UsageError) as raised:
        settings_from(ServeSettings, {name: value})
    message = raised.value.format_message()
    assert message.startswith((flag(name), variable(name)))
    assert cause in message
    assert SECRET not in message


def test_single_sign_on_is_not_silently_turned_off():
    with pytest.raises(click.UsageError, match="--no-auth"):
        settings_from(
            ServeSettings, {"oidc_issuer": "https://sso.example", "oidc_client_id": "a", "auth": False}
        )


def test_help_names_the_kind_of_each_value_and_no_secret(run, monkeypatch):
    for name in ("OPSCOPE_DATABASE_URL", "OPSCOPE_OIDC_CLIENT_SECRET", "OPSCOPE_TOKEN"):
        monkeypatch.setenv(name, SECRET)
    text = run("serve", "--help")[1] + run("push", "--help")[1]
    for expected in (
        "--database-url URL",
        "--max-storage-bytes SIZE",
        "--trash-days N",
        "--log-format json|text",
    ):
        assert expected in text
    assert SECRET not in text


def test_the_docs_hold_the_table_of_settings():
    rows = {
        f"| `{flag(name)}` | `{variable(name)}` | {default_text(field)} | {field.description} |"
        for name, field in ServeSettings.model_fields.items()
    }
    assert (
        set(re.findall(r"^\| `--.*`OPSCOPE_.*\| .* \| .*", DOCS.read_text(encoding="utf-8"), re.MULTILINE))
        == rows
    )


def test_the_docs_list_every_command():
    listed = re.findall(r"^\| `opscope ([a-z][a-z-]*)", DOCS.read_text(encoding="utf-8"), re.MULTILINE)
    assert set(listed) == {
        cli.opscope.get_command(None, name).name for name in cli.opscope.list_commands(None)
    }


@pytest.mark.parametrize(("fallback", "port"), [("", 8080), ("8000", 8000)])
def test_a_kubernetes_service_link_is_no_port(monkeypatch, fallback, port):
    monkeypatch.setenv("OPSCOPE_PORT", "tcp://192.0.2.5:80")
    monkeypatch.setenv("OPSCOPE_FALLBACK_PORT", fallback)
    assert settings_from(ServeSettings, {}).port == port
    assert settings_from(ServeSettings, {"port": "9000"}).port == 9000
    with pytest.raises(click.UsageError, match="--port cannot be"):
        settings_from(ServeSettings, {"port": "tcp://typed"})
