"""File storage in an S3 bucket, with one request to read or write a clip where the base class makes three."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from botocore import exceptions
from django.core.files import File
from storages.backends.s3 import S3Storage

from speechlab.common.outages import Outage

SMALL_BYTES = 8 * 2**20


class BucketStorage(S3Storage):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        os.register_at_fork(after_in_child=self._disconnect)

    def _disconnect(self) -> None:
        """Two processes on one kept-alive socket would read each other's answers."""
        self._connections, self._bucket = threading.local(), None
        self.__dict__.pop("_client", None)

    @cached_property
    def _client(self) -> Any:
        return self.connection.meta.client  # unlike the connection, safe to share between threads

    def _body(self, name: str) -> IO[bytes]:
        return self._client.get_object(Bucket=self.bucket_name, Key=name)["Body"]

    def read(self, name: str) -> bytes:
        with self._as_os_errors(name):
            return self._body(name).read()

    def _open(self, name: str, mode: str = "rb") -> File:
        copy = SpooledTemporaryFile(SMALL_BYTES)  # noqa: SIM115 (the caller closes it)
        with self._as_os_errors(name):
            copyfileobj(self._body(name), copy)
        copy.seek(0)
        return File(copy, name)

    def _save(self, name: str, content: File) -> str:
        with self._as_os_errors(name):
            if content.size > SMALL_BYTES:
                return super()._save(name, content)
            self._client.put_object(Bucket=self.bucket_name, Key=name, Body=b"".join(content.chunks()))
        return name

    def delete(self, name: str) -> None:
        with self._as_os_errors(name):
            self._client.delete_object(Bucket=self.bucket_name, Key=name)

    def walk(self, folder: str) -> Iterator[str]:
        """Yield the name of every file under a folder."""
        with self._as_os_errors(folder):
            pages = self._client.get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self.bucket_name, Prefix=f"{folder}/"):
                yield from (item["Key"] for item in page.get("Contents", ()))

    @contextmanager
    def _as_os_errors(self, name: str) -> Iterator[None]:
        """A bucket that fails, is full or refuses its keys is never the fault of the work at hand."""
        try:
            yield
        except self._client.exceptions.NoSuchKey:
            raise FileNotFoundError(name) from None
        except (exceptions.BotoCoreError, exceptions.ClientError) as error:
            raise Outage(str(error)) from error
