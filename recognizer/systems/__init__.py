"""The chain from audio to words, the recipes that name one, and the fitted `Recogniser`."""
