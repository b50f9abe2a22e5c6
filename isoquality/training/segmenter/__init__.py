"""Train and evaluate the default segmenter."""
