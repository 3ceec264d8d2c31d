from msgspec import Struct


class Limits(Struct, frozen=True):
    """The most that is read from one model. Each is also a setting of the same name."""

    max_file_bytes: int = 20 * 2**30
    max_text_bytes: int = 2**30
    max_operators: int = 2_000_000
    max_nesting: int = 64  # of subgraphs, of scopes, and of values inside values
    max_archive_members: int = 10_000
    max_inflated_bytes: int = 20 * 2**30
