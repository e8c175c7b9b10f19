"""Who says what in each file of a corpus, from the files' names or from tables and labels beside them."""

from recognizer.data.readers.files import Refusal
from recognizer.data.readers.layouts import list_files, read_layout
from recognizer.data.readers.listing import Entry, Listing

__all__ = ["Entry", "Listing", "Refusal", "list_files", "read_layout"]
