"""Signing in and changing passwords: the steps that need argon2 between two transactions."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from opscope.library.access import attempts, passwords, sessions, tickets, tokens, users
from opscope.library.access.errors import Forbidden, NotSignedIn, TooMany
from opscope.library.access.identify import Identified, Proof, identify
from opscope.library.access.sessions import Entered
from opscope.library.database import Database
from opscope.library.errors import Outdated

P = ParamSpec("P")
T = TypeVar("T")
Step = Callable[Concatenate[Connection, P], T]

_HASHING_THREADS = 2
_MOST_WAITING = 100
_WRONG = "The name or the password is wrong."


class Accounts:
    """It keeps nothing but in the database, so any replica can answer any request."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # Threads of their own bound argon2's memory, and keep a flood of sign-ins from holding up readers.
        self._hashing = ThreadPoolExecutor(_HASHING_THREADS, "passwords")
        self._waiting = 0

    async def read(self, step: Step[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        def run() -> T:
            with self._database.reading() as connection:
                return step(connection, *args, **kwargs)

        return await asyncio.to_thread(run)

    async def write(self, step: Step[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        def run() -> T:
            with self._database.writing() as connection:
                return step(connection, *args, **kwargs)

        return await asyncio.to_thread(run)

    async def identify(self, proof: Proof, model_ids: Sequence[str]) -> Identified:
        identified = await self.read(identify, proof, model_ids)
        if identified.note_use:
            with contextlib.suppress(OperationalError, Outdated):  # neither must stop anyone reading
                await self.write(tokens.note_use, proof.token)
        return identified

    async def hashed(self, password: str) -> str:
        return await self._slowly(passwords.hashed, password)

    async def set_up(self, secret: str, name: str, password: str) -> Entered:
        """Creates the first administrator, and signs them in."""

        def check(connection: Connection) -> None:
            if users.has_admin(connection):
                raise Forbidden("This server already has an administrator. Sign in instead.")
            if not tickets.is_valid(connection, "setup", secret):
                raise Forbidden(
                    "This set-up link is wrong or has expired. Restart the server for a new one.",
                    "setup-lapsed",
                )

        def create(connection: Connection, stored: str) -> Entered:
            check(connection)
            account = users.add(connection, name, stored, admin=True)
            return sessions.start(connection, account, sessions.BY_PASSWORD)

        await self.read(check)
        return await self.write(create, await self.hashed(password))

    async def sign_in(
        self,
        name: str,
        password: str,
        address: str,
        browser: str,
        new: str | None = None,
        keep_tokens: bool = False,
    ) -> Entered:
        """With a `new` password, the account's other sessions end."""

        def limits_left(connection: Connection) -> attempts.Limits:
            limits = attempts.on_password(users.folded(name), address)
            if tickets.note_of(connection, "browser", browser) == users.folded(name):
                limits = attempts.on_known_browser(browser)
            attempts.check(connection, limits)
            return limits

        limits = await self.read(limits_left)  # past a limit, it costs no lock and no place in line
        return await self._slowly(self._sign_in, name, password, limits, browser, new, keep_tokens)

    def _sign_in(
        self,
        name: str,
        password: str,
        limits: attempts.Limits,
        browser: str,
        new: str | None,
        keep_tokens: bool,
    ) -> Entered:
        with self._database.writing() as connection:
            attempts.count(connection, limits)
            account = users.find(connection, name)
        if not (passwords.matches(account.password if account else None, password) and account):
            raise NotSignedIn(_WRONG)
        if account.disabled:
            raise NotSignedIn(*users.DISABLED)
        with self._database.writing() as connection:
            attempts.refund(connection, limits)
        stored = None if new is None else passwords.hashed(new)
        with self._database.writing() as connection:
            if users.find(connection, name) != account:  # it was reset or disabled during the hashing
                raise NotSignedIn(_WRONG)
            if stored:
                account = users.change(connection, name, password=stored, keep_tokens=keep_tokens)
            return sessions.start(connection, account, sessions.BY_PASSWORD, browser)

    async def _slowly(self, work: Callable[..., T], *args: object) -> T:
        if self._waiting >= _MOST_WAITING:
            raise TooMany("Too many people are signing in. Try again in a moment.", 10)
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._hashing, work, *args)
        finally:
            self._waiting -= 1
