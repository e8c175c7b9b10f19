"""The SpeechLab web app."""
