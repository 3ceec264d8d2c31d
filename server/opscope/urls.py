"""Checks the URLs that people configure. A `ValueError` says why, and never repeats the URL."""

import ipaddress
import re
from urllib.parse import SplitResult, urlsplit

_USUAL_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(r"[a-z0-9_]([a-z0-9_.-]*[a-z0-9_])?|[0-9a-f:.]+")
# Only what is spelt the same in a URL, a cookie's path and a proxy's configuration.
_PREFIX = re.compile(r"(/(?!\.\.?(/|$))[A-Za-z0-9._~-]+)*")
_BUCKET = re.compile(r"s3://[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](/[^\s?#]*)?")
_POSTGRES = ("postgresql://", "postgres://", "postgresql+psycopg://")


def web(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in _USUAL_PORTS and parts.port != 0 and not re.search(r"[\x00-\x20]", url)
    except ValueError:
        usable = False
    if not usable or not parts.hostname:
        raise ValueError("it must be a URL such as https://models.example or http://192.0.2.7:8000")
    if not _HOST.fullmatch(parts.hostname):
        raise ValueError("its host must be an address or an ASCII name (xn--… for other letters)")
    if "@" in parts.netloc or "?" in url or "#" in url:
        raise ValueError("it must hold no user name, password, query or fragment")
    return parts


def site(url: str) -> str:
    """Where an Opscope server is, spelt as a browser would, without a closing slash."""
    parts = web(url)
    path = parts.path.rstrip("/")
    if not _PREFIX.fullmatch(path):
        raise ValueError("each part of its path must be a name of ASCII letters, digits and . _ ~ -")
    host = f"[{parts.hostname}]" if ":" in str(parts.hostname) else parts.hostname
    port = "" if parts.port in (None, _USUAL_PORTS[parts.scheme]) else f":{parts.port}"
    return f"{parts.scheme}://{host}{port}{path}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower().rpartition(".")[2] == "localhost"


def check_database(url: str) -> None:
    if not url.startswith(_POSTGRES):
        raise ValueError("it must start with postgresql://; leave it unset for SQLite")
    authority = url.partition("://")[2].partition("/")[0].partition("?")[0]
    # Otherwise a piece of the password is taken for the host, and shows in the driver's error.
    if authority.count("@") > 1 or not re.fullmatch(
        r"(\[.*\]|[^:]*)(:\d{1,5})?", authority.rpartition("@")[2]
    ):
        raise ValueError(
            "it must be like postgresql://user:password@host:5432/name, with @ / ? as %40 %2F %3F"
        )


def check_bucket(url: str) -> None:
    if not _BUCKET.fullmatch(url):
        raise ValueError(
            "it must be like s3://bucket or s3://bucket/prefix; keys and the endpoint go in "
            "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL"
        )
