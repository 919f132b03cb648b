"""What a message's evidence adds up to: destinations, items, totals, conflicts."""
