"""A conversation's turns as one text."""

from pipeline.records import Json


def transcript_of(turns: list[Json]) -> str:
    lines = []
    for turn in turns:
        meta = turn["meta"]
        # A sign in place of each line break, so that a customer's line cannot pass for the shop's.
        text = "".join("↵" if character.splitlines() == [""] else character for character in turn["text"])
        lines.append(f"{meta['author']}: " + (f"[{meta['attachment']}] " if meta.get("attachment") else "") + text)
    return "\n".join(lines)
