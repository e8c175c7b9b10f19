"""Features as bits: quantisers, the packed stream, and the codec that a client and a server share."""
