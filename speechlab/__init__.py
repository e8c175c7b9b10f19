"""The SpeechLab web app."""

__version__ = "0.2.0"
