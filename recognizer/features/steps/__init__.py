"""The steps that front ends share: framing, cepstra, linear prediction and derivatives."""
