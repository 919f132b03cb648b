"""The reader of any other task: a fine-tuned encoder, pooled with linear models over n-grams and embeddings."""
