"""An S3 bucket as the store. It also holds what is derived from originals, so that replicas share it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from opscope.library.errors import DataFolderError, MissingExtra, StorageFull, StoreUnavailable
from opscope.library.store import CHUNK_BYTES

try:
    import boto3
    from boto3.exceptions import S3UploadFailedError
    from boto3.s3.transfer import TransferConfig
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError
except ImportError:
    raise MissingExtra("storage_url", "boto3") from None

_PART_BYTES = 2**24
_FULL = {"QuotaExceeded", "XMinioStorageFull", "XMinioAdminBucketQuotaExceeded", "InsufficientStorage"}
_CONFIG = Config(
    connect_timeout=5,
    retries={"mode": "standard", "total_max_attempts": 3},
    max_pool_connections=64,
    request_checksum_calculation="when_required",  # not every S3 server knows the newer checksums
    response_checksum_validation="when_required",
)
_TRANSFER = TransferConfig(
    multipart_threshold=_PART_BYTES, multipart_chunksize=_PART_BYTES, max_concurrency=4
)


class Bucket:
    """The endpoint, region and keys come from wherever boto3 finds them, such as `AWS_ENDPOINT_URL`."""

    def __init__(self, url: str) -> None:
        address = urlsplit(url)
        self._name = address.netloc
        self._prefix = f"{address.path.strip('/')}/".lstrip("/")
        self._damaged: set[str] = set()
        try:
            with _explained():
                self._client = boto3.Session().client("s3", config=_CONFIG)
                self._create_if_missing()
        except (StoreUnavailable, StorageFull, FileNotFoundError, ValueError) as error:
            raise DataFolderError(f"{url}: the bucket cannot be used: {error.__cause__ or error}") from error

    def put(self, key: str, file: Path) -> None:
        self._upload(self._original(key), file)

    def read(self, key: str, offset: int = 0, length: int | None = None) -> Iterator[bytes]:
        span = {} if length is None else {"Range": f"bytes={offset}-{offset + length - 1}"}
        return self._download(self._original(key), **span)

    def has(self, key: str) -> bool:
        return self.size(key) is not None

    def size(self, key: str) -> int | None:
        size: int | None = self._head(key).get("ContentLength")
        return size

    def is_suspect(self, key: str) -> bool:
        return key in self._damaged

    def note_check(self, key: str, is_sound: bool) -> None:
        (self._damaged.discard if is_sound else self._damaged.add)(key)

    def is_copy(self, key: str, other: str) -> bool:
        """By the bucket's own digests, which under some kinds of encryption differ for equal bytes too."""
        digest = self._head(key).get("ETag")
        return bool(digest) and digest == self._head(other).get("ETag") and key not in self._damaged

    def remove(self, key: str) -> None:
        self._abort_uploads(self._original(key))
        with contextlib.suppress(FileNotFoundError), _explained():
            self._client.delete_object(Bucket=self._name, Key=self._original(key))

    def local(self, key: str) -> None:
        return None

    def probe(self) -> None:
        with _explained():
            self._client.head_bucket(Bucket=self._name)

    def put_derived(self, content: str, name: str, file: Path) -> None:
        self._upload(self._derived(content) + name, file)

    def read_derived(self, content: str, name: str) -> Iterator[bytes]:
        return self._download(self._derived(content) + name)

    def remove_derived(self, content: str, but: str = "") -> None:
        """All of it, or all but the files whose stem is `but`."""
        self._remove_under(self._derived(content), but)

    def put_part(self, transfer: str, name: str, file: Path) -> None:
        self._upload(self._parts(transfer) + name, file)

    def read_part(self, transfer: str, name: str) -> Iterator[bytes]:
        return self._download(self._parts(transfer) + name)

    def remove_parts(self, transfer: str) -> None:
        self._remove_under(self._parts(transfer))

    def _parts(self, transfer: str) -> str:
        return f"{self._prefix}parts/{transfer}/"

    def _original(self, key: str) -> str:
        return f"{self._prefix}originals/{key}"

    def _derived(self, content: str) -> str:
        return f"{self._prefix}derived/{content}/"

    def _remove_under(self, prefix: str, but: str = "") -> None:
        if not but:
            self._abort_uploads(prefix)
        with _explained():
            for found in self._listed("list_objects_v2", "Contents", prefix):
                if PurePosixPath(found["Key"]).stem != but:
                    self._client.delete_object(Bucket=self._name, Key=found["Key"])

    def _head(self, key: str) -> Any:
        with contextlib.suppress(FileNotFoundError), _explained():
            return self._client.head_object(Bucket=self._name, Key=self._original(key))
        return {}

    def _listed(self, operation: str, field: str, prefix: str) -> list[Any]:
        pages = self._client.get_paginator(operation).paginate(Bucket=self._name, Prefix=prefix)
        return [found for page in pages for found in page.get(field, ())]

    def _upload(self, name: str, file: Path) -> None:
        with _explained():
            self._client.upload_file(str(file), self._name, name, Config=_TRANSFER)

    def _download(self, name: str, **options: str) -> Iterator[bytes]:
        with _explained():
            return _chunks(self._client.get_object(Bucket=self._name, Key=name, **options)["Body"])

    def _abort_uploads(self, prefix: str) -> None:
        with (
            _explained(),
            contextlib.suppress(ClientError),
        ):  # the keys may not allow it; deleting matters more
            for begun in self._listed("list_multipart_uploads", "Uploads", prefix):
                self._client.abort_multipart_upload(
                    Bucket=self._name, Key=begun["Key"], UploadId=begun["UploadId"]
                )

    def _create_if_missing(self) -> None:
        try:
            self._client.head_bucket(Bucket=self._name)
        except ClientError as error:
            if _code(error) not in ("404", "NoSuchBucket"):
                raise
            region = self._client.meta.region_name
            is_default = region in (None, "us-east-1", "aws-global")
            place = {} if is_default else {"CreateBucketConfiguration": {"LocationConstraint": region}}
            with contextlib.suppress(ClientError):  # another replica may have been quicker
                self._client.create_bucket(Bucket=self._name, **place)
            self._client.head_bucket(Bucket=self._name)


def _chunks(body: Any) -> Iterator[bytes]:
    with contextlib.closing(body), _explained():
        yield from body.iter_chunks(CHUNK_BYTES)


def _code(error: BaseException | None) -> str:
    return str(error.response.get("Error", {}).get("Code", "")) if isinstance(error, ClientError) else ""


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    """Callers are told what kind of failure it was, but not the store's address."""
    try:
        yield
    except (BotoCoreError, ClientError, S3UploadFailedError) as error:
        code = _code(error) or _code(error.__context__)
        if code in ("404", "NoSuchKey"):
            raise FileNotFoundError from error
        if code in _FULL:
            raise StorageFull("The server's object storage is full. Nothing was stored.") from error
        cause = code or type(error).__name__
        raise StoreUnavailable(f"The server cannot use its object storage ({cause}); try again.") from error
