"""The SpeechLab web app."""

__version__ = "0.1.0"
