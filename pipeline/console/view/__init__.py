"""The console's copy of the topics, in SQLite. Kafka stays the source: the file can be deleted, and is built again."""
