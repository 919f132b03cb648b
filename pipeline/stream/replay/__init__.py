"""Dead letters after they are written. People act through `DeadLetters`; a worker carries their requests out."""

from pipeline.stream.replay.dead_letters import DeadLetters, Outcome, Receipt
from pipeline.stream.replay.entries import Entry, Filter

__all__ = ["DeadLetters", "Entry", "Filter", "Outcome", "Receipt"]
