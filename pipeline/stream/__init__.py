"""All that knows Kafka. To follow a message, read source.py, agents.py, outputs.py and lane.py in that order."""
