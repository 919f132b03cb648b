"""`fordo train`: a reader from examples of `text` and `expect`."""
