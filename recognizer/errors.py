"""The one exception family. Messages name the bad value and are fit to show to a user."""


class RecognizerError(ValueError):
    """Something that the caller gave cannot be used."""


class AudioError(RecognizerError):
    """A file is empty, silent, broken, too large or not audio."""


class CorpusError(RecognizerError):
    """A folder, pattern or table does not describe a corpus."""


class SpecError(RecognizerError):
    """A feature, matcher, protocol or combination of them is unknown or cannot apply."""
