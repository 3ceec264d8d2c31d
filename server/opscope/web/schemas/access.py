"""Requests and answers about accounts, tokens, members and share links."""

from datetime import datetime

from pydantic import BaseModel, Field

from opscope.library.access.members import Held
from opscope.web.schemas.library import Role


class User(BaseModel):
    name: str
    admin: bool
    disabled: bool
    has_password: bool = Field(description="False for one who signs in only by single sign-on.")


class Me(BaseModel):
    accounts: bool = Field(description="Whether this server requires sign-in.")
    user: User | None
    sso: bool
    needs_setup: bool = Field(description="Whether the first administrator has yet to be created.")


class Credentials(BaseModel):
    name: str
    password: str


class Setup(Credentials):
    token: str


class PasswordChange(BaseModel):
    current: str
    new: str
    keep_tokens: bool = Field(False, description="Otherwise the account's API tokens are revoked.")


class NewUser(Credentials):
    admin: bool = False


class UserEdit(BaseModel):
    admin: bool | None = None
    disabled: bool | None = None
    password: str | None = None


class Member(BaseModel):
    name: str
    role: Role


class MemberEdit(Member):
    expected: Held | None = Field(None, description="Their role as last seen. If it has changed: 409.")


class NewToken(BaseModel):
    label: str


class Token(BaseModel):
    id: str
    label: str
    created: datetime
    used: datetime | None
    secret: str | None = Field(description="Only in the answer that creates it.")


class NewShare(BaseModel):
    days: int = Field(ge=1, le=365)
    query: str = Field(
        "", max_length=16_000, description="The view that the link opens: the viewer's address after the `?`."
    )


class Share(BaseModel):
    id: str
    author: str | None
    expires: datetime
    suspended: bool = Field(description="While its author is disabled or absent, or may not share the model.")
    path: str | None = Field(description="Below the server's root. Only in the answer that creates it.")


class ShareSecret(BaseModel):
    secret: str


class Shared(BaseModel):
    path: str = Field(description="The view that the link opens, with any prefix.")
