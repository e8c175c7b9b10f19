"""Finding words in a stream: training, and the ONNX graph that is the only decoder."""
