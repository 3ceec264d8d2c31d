"""Limits on guessing passwords, counted across replicas."""

import ipaddress
import math
from datetime import timedelta

from sqlalchemy import Connection, delete, insert, select, update

from opscope.library.access.errors import TooMany
from opscope.library.access.keys import digest
from opscope.library.people_tables import attempts, now

Limits = dict[str, int]  # the most attempts in a window, by the digest of what is counted
WINDOW = timedelta(minutes=15)


def on_password(name: str, address: str) -> Limits:
    """The tightest is on the pair, so that one stranger cannot lock someone else out."""
    network = _network(address)
    return {digest("pair", name, network): 10, digest("address", network): 100, digest("name", name): 100}


def on_single_sign_on(address: str) -> Limits:
    return {digest("sso", _network(address)): 300}


def on_known_browser(ticket: str) -> Limits:
    """It is counted alone, so nobody can lock it out, even where everyone has a proxy's address."""
    return {digest("browser", ticket): 10}


def check(connection: Connection, limits: Limits) -> None:
    moment = now()
    rows = connection.execute(
        select(attempts).where(attempts.c.digest.in_(limits), attempts.c.expires > moment)
    )
    if ends := [row.expires for row in rows if row.made >= limits[row.digest]]:
        seconds = math.ceil((max(ends) - moment).total_seconds())
        raise TooMany(f"Too many attempts to sign in. Try again in {math.ceil(seconds / 60)} min.", seconds)


def count(connection: Connection, limits: Limits) -> None:
    """Call it before the attempt is judged, or many sent at once would all be let through."""
    connection.execute(delete(attempts).where(attempts.c.expires <= now()))
    check(connection, limits)
    for key in limits:
        if not _add(connection, key, 1):
            connection.execute(insert(attempts).values(digest=key, made=1, expires=now() + WINDOW))


def refund(connection: Connection, limits: Limits) -> None:
    """For an attempt that proved right."""
    for key in limits:
        _add(connection, key, -1)


def _add(connection: Connection, key: str, step: int) -> bool:
    row = update(attempts).where(attempts.c.digest == key)
    return bool(connection.execute(row.values(made=attempts.c.made + step)).rowcount)


def _network(address: str) -> str:
    """One IPv6 subscriber has a whole /64."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))
