"""Receives large uploads into files that have no name, so that a killed server leaves no voice behind."""

from io import BytesIO
from tempfile import TemporaryFile
from typing import IO, Any

from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler


class NamelessUploadHandler(FileUploadHandler):
    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self.file = self.open()  # The request closes it.

    def open(self) -> IO[bytes]:
        return TemporaryFile()

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self.file.write(raw_data)

    def file_complete(self, file_size: int) -> UploadedFile:
        self.file.seek(0)
        return UploadedFile(self.file, self.file_name, self.content_type, file_size, self.charset)


class InMemoryUploadHandler(NamelessUploadHandler):
    """For views that take only small bodies."""

    def open(self) -> IO[bytes]:
        return BytesIO()
