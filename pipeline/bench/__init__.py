"""`fordo bench`: the worker, the Extractor and two baselines, timed in one run on the same messages."""
