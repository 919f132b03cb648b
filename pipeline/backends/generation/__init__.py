"""What all generators share: the prompt, and the schema of the answer."""
