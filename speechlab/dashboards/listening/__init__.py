"""The page of a result under the protocol `listening`."""
