"""The Free Spoken Digit Dataset, fetched from its home."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http.client import HTTPException
from tempfile import TemporaryFile
from typing import IO
from urllib.request import ProxyHandler, build_opener, getproxies_environment

from recognizer.corpora.readers.archives import open_archive
from recognizer.corpora.readers.layouts import list_files
from recognizer.corpora.readers.listing import Listing
from recognizer.data.vocabulary import Word
from recognizer.errors import CorpusError

HOME = "https://github.com/Jakobovski/free-spoken-digit-dataset"
ARCHIVE = f"{HOME}/archive/refs/tags/v1.0.10.zip"
ABOUT = {
    "licence": "CC BY-SA 4.0",
    "credit": f"Free Spoken Digit Dataset, by Zohar Jackson and contributors ({HOME}), CC BY-SA 4.0.",
    "language": "en",
}
MAX_BYTES = 200 << 20
MAX_SECONDS = 900
QUIET_SECONDS = 30


@contextmanager
def downloaded(words: Sequence[Word]) -> Iterator[Listing]:
    """Download and list the corpus. The download has no name on disk, and is gone when the block ends."""
    with TemporaryFile() as file:
        _fetch(os.environ.get("SPEECHLAB_FSDD_URL") or ARCHIVE, file)
        listing = list_files(open_archive(file), "recordings/{word}_{speaker}_{take}", words)
        listing.refused = [refusal for refusal in listing.refused if "recordings/" in refusal.path]
        listing.about = ABOUT
        yield listing


def _fetch(url: str, file: IO[bytes]) -> None:
    deadline = time.monotonic() + MAX_SECONDS
    # On macOS, asking the system for its proxies crashes a forked worker.
    opener = build_opener(ProxyHandler(getproxies_environment()))
    try:
        with opener.open(url, timeout=QUIET_SECONDS) as response:
            while chunk := response.read1(1 << 20):
                file.write(chunk)
                if file.tell() > MAX_BYTES or time.monotonic() > deadline:
                    raise OSError(f"it passed {MAX_BYTES >> 20} MB or {MAX_SECONDS // 60} minutes")
    except (OSError, HTTPException, ValueError) as error:
        raise CorpusError(
            f"FSDD could not be downloaded from {url}: {getattr(error, 'reason', error)}. "
            "Try again, or download that zip elsewhere and import it."
        ) from None
