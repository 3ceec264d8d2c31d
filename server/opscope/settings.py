"""The one table of settings. Each is a flag (`--data-dir`) and a variable (`OPSCOPE_DATA_DIR`)."""

import os
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

import platformdirs
from pydantic import (
    BaseModel,
    ByteSize,
    ConfigDict,
    Field,
    IPvAnyNetwork,
    SecretStr,
    field_validator,
    model_validator,
)

from opscope import urls
from opscope.ir import Limits

VARIABLE_PREFIX = "OPSCOPE_"
_LIMITS = Limits()
_NEEDS = [
    ("oidc_issuer", "oidc_client_id"),
    ("oidc_client_id", "oidc_issuer"),
    ("oidc_client_secret", "oidc_issuer"),
    ("oidc_domains", "oidc_issuer"),
]


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def variable(name: str) -> str:
    return VARIABLE_PREFIX + name.upper()


def _positive(default: int, description: str) -> Any:
    return Field(default, gt=0, lt=2**63, description=description)


class ReadSettings(BaseModel):
    """What every command that reads a model takes."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", validate_default=True, hide_input_in_errors=True, defer_build=True
    )

    max_file_bytes: ByteSize = _positive(
        _LIMITS.max_file_bytes, "The largest model file, and the most that one upload holds."
    )
    max_text_bytes: ByteSize = _positive(_LIMITS.max_text_bytes, "The largest model in a text format.")
    max_operators: int = _positive(_LIMITS.max_operators, "The most operators in one model.")
    max_nesting: int = _positive(_LIMITS.max_nesting, "The deepest nesting of subgraphs, scopes or values.")
    max_archive_members: int = _positive(
        _LIMITS.max_archive_members, "The most files in an archive or in one upload."
    )
    max_inflated_bytes: ByteSize = _positive(
        _LIMITS.max_inflated_bytes, "The most that an archive or a gzipped file unpacks to."
    )

    def __init__(self, **given: Any) -> None:
        """What is not given comes from its variable, in any letter case, unless that is empty."""
        variables = {name.upper(): value for name, value in os.environ.items() if value}
        named = {name: variable(name) for name in type(self).model_fields}
        super().__init__(**{name: variables[key] for name, key in named.items() if key in variables} | given)

    @property
    def limits(self) -> Limits:
        return Limits(**{name: int(getattr(self, name)) for name in Limits.__struct_fields__})


class RunSettings(ReadSettings):
    """What running a model takes."""

    max_run_seconds: float = _positive(600, "The longest that a run or a numerical diff takes.")
    max_run_bytes: ByteSize | None = Field(
        default=None,
        gt=0,
        lt=2**63,
        description="The most memory that a run uses. Mapped weights do not count. "
        "If unset, 16GiB or its share of a container's limit.",
    )


class ServeSettings(RunSettings):
    host: str = Field("127.0.0.1", description="The address to listen on.")
    port: int = Field(
        8080,
        ge=0,
        le=65535,
        description="The port. 0 takes any free one. If unset, the next free port when the default is busy.",
    )
    data_dir: Path = Field(
        default_factory=lambda: platformdirs.user_data_path("opscope", appauthor=False),
        description="Where uploads, their catalogue and the cache are kept.",
    )
    address_file: Path | None = Field(
        None, description="A file that gets the server's own URL once it listens, for a health check."
    )
    browser: bool = Field(True, description="Open the page in a browser at start.")
    auth: bool | None = Field(
        None, description="Require sign-in. If unset, on unless the server is for one person on loopback."
    )
    public_url: str = Field(
        "", description="The address that people use, behind a proxy. Its path is the prefix of every route."
    )
    trusted_proxies: tuple[IPvAnyNetwork, ...] = Field(
        (),
        description="Addresses or networks, separated by commas, whose `X-Forwarded-For` and "
        "`X-Forwarded-Proto` are believed.",
    )
    oidc_issuer: str = Field("", description="The OpenID Connect provider's issuer URL, for single sign-on.")
    oidc_client_id: str = Field("", description="This server's client id at the provider.")
    oidc_client_secret: SecretStr = Field(
        SecretStr(""), description="The client's secret, if the provider gave one."
    )
    oidc_domains: tuple[str, ...] = Field(
        (),
        description="Single sign-on admits verified e-mail addresses of these domains, or with `*` everyone "
        "whom the provider admits. If unset, nobody new.",
    )
    database_url: SecretStr = Field(
        SecretStr(""),
        description="A PostgreSQL database: `postgresql://…`. If unset, SQLite in the data folder.",
    )
    storage_url: str = Field(
        "", description="An S3 bucket for models: `s3://bucket/prefix`. If unset, the data folder."
    )
    max_storage_bytes: ByteSize | None = Field(
        None, gt=0, lt=2**63, description="The most that all uploads hold together, the trash included."
    )
    trash_days: int = Field(
        30,
        gt=0,
        le=36_500,
        description="For how many days a deleted model can be restored. It is stored with the library.",
    )
    allowed_hosts: tuple[str, ...] = Field(
        (), description="Host names to answer to, separated by commas, besides localhost and IP addresses."
    )
    hub: bool | None = Field(
        None,
        description="Let the page open models by their Hugging Face id, from the endpoint in `HF_ENDPOINT`. "
        "If unset, on only for one person on loopback.",
    )
    log_level: Literal["info", "warning", "error"] | None = Field(
        None,
        description="If unset, `info`, which logs each request, or `warning` for one person on loopback.",
    )
    log_format: Literal["json", "text"] | None = Field(
        None, description="The log's format. If unset, `json`, or `text` for one person on loopback."
    )
    workers: int = _positive(2, "How many models are read at the same time.")
    max_parse_seconds: float = _positive(900, "The longest that a worker spends on one model.")
    max_worker_bytes: ByteSize | None = Field(
        None,
        gt=0,
        lt=2**63,
        description="The most memory that a worker uses. Mapped weights do not count. "
        "If unset, 16GiB or its share of a container's limit.",
    )
    allow_run: bool | None = Field(
        None, description="Let editors run models. If unset, on only for a server without sign-in."
    )
    max_cache_bytes: ByteSize = _positive(
        4 * 2**30, "The size of the cache of parsed models. Those unused for longest go first."
    )

    @property
    def allows_runs(self) -> bool:
        return not self.auth if self.allow_run is None else self.allow_run

    @property
    def prefix(self) -> str:
        """What comes before every route: empty, or such as `/tools/opscope`."""
        return urlsplit(self.public_url).path

    @property
    def public_origin(self) -> str:
        """As a browser writes it in `Origin`. Empty without a public URL."""
        return self.public_url.removesuffix(self.prefix)

    @model_validator(mode="before")
    @classmethod
    def _without_service_link(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Kubernetes sets OPSCOPE_PORT=tcp://… for a service named opscope, even over an image's value."""
        port = given.get("port")
        if isinstance(port, str) and "://" in port and port == os.environ.get(variable("port")):
            fallback = os.environ.get(variable("fallback_port"))
            del given["port"]
            return given | {"port": fallback} if fallback else given
        return given

    @field_validator("allowed_hosts", "oidc_domains", "trusted_proxies", mode="before")
    @classmethod
    def _split(cls, hosts: Any) -> Any:
        return hosts.replace(",", " ").split() if isinstance(hosts, str) else hosts

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()

    @field_validator("public_url")
    @classmethod
    def _public_url(cls, url: str) -> str:
        return url and urls.site(url)

    @field_validator("oidc_issuer")
    @classmethod
    def _issuer(cls, url: str) -> str:
        if url and urls.web(url).scheme != "https" and not urls.is_loopback(urls.web(url).hostname or ""):
            raise ValueError("it must start with https://, unless the provider is on loopback")
        return url  # as given: it is compared letter by letter with the one in each token

    @field_validator("database_url")
    @classmethod
    def _database(cls, url: SecretStr) -> SecretStr:
        if url:
            urls.check_database(url.get_secret_value())
        return url

    @field_validator("storage_url")
    @classmethod
    def _storage(cls, url: str) -> str:
        if url:
            urls.check_bucket(url)
        return url

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for name, needed in _NEEDS:
            if getattr(self, name) and not getattr(self, needed):
                raise ValueError(f"{variable(name)} needs {variable(needed)} ({flag(needed)}) too")
        if self.oidc_issuer and self.auth is False:
            raise ValueError(f"{variable('oidc_issuer')} is for signing in, which --no-auth turns off")
        return self
