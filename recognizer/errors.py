"""The one exception family. Messages name the bad value and are fit to show to a user."""


class RecognizerError(ValueError):
    """Something that the caller gave cannot be used.

    Example:
        >>> import recognizer
        >>> try:
        ...     recognizer.dtw_matrix([[0, 1]], metric="nearest")
        ... except recognizer.RecognizerError as error:
        ...     print("nearest" in str(error))
        True
    """


class AudioError(RecognizerError):
    """A file is empty, silent, broken, too large or not audio."""


class CorpusError(RecognizerError):
    """A folder, pattern or table does not describe a corpus."""


class PartError(RecognizerError):
    """Outside code has raised an exception, or returned something that cannot be used."""

    def __init__(self, part: str, cause: str, position: int | None = None, recording: str = "") -> None:
        """`position` is that of the recording in the batch which the part was given, if one is at fault."""
        super().__init__(part, cause, position, recording)
        self.part, self.cause, self.position, self.recording = part, cause, position, recording

    def __str__(self) -> str:
        return f"{self.part} failed{self.recording and f' on the recording {self.recording}'}: {self.cause}"


class SpecError(RecognizerError):
    """A feature, matcher, protocol or combination of them is unknown or cannot apply."""
