"""The SpeechLab web app."""

__version__ = "0.3.0"
