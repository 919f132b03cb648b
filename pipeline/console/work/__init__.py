"""What a clerk does: open a case, edit it beside its live bill, act on it, and take the courier's sheet."""
