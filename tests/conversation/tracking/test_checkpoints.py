from pathlib import Path

from pipeline.conversation.facts.facts import Facts
from pipeline.conversation.tracking.checkpoints import track
from pipeline.conversation.tracking.orders import orders_of
from pipeline.conversation.tracking.tracker import Tracker
from pipeline.learn.dialogues import parse_dialogue
from tests.support.dialogues import ORDER, MarkedReader, inbox_for, turns_of

SCRIPTS = Path("data/conversations/changes.txt").read_text().strip().split("\n\n")


def afresh(turns):
    tracker = Tracker()
    for turn in turns:
        tracker.hear(turn)
    return orders_of(tracker.purchases, None)


def test_going_on_from_a_checkpoint_neither_differs_from_starting_afresh_nor_changes_it():
    for first in range(0, 90, 3):
        turns = [turn for script in SCRIPTS[first : first + 3] for turn in parse_dialogue(script).turns]
        facts = [
            Facts(str(at), turn.by_shop, at * 30_000, turn.marked.reading(), turn.attachment)
            for at, turn in enumerate(turns)
        ]
        tracked = [track(facts[:end]) for end in range(len(facts) + 1)]
        assert [orders_of(each, None) for each in tracked] == [afresh(facts[:end]) for end in range(len(facts) + 1)]


def test_a_late_turn_is_tracked_no_more_often_than_an_early_one(monkeypatch):
    heard, hear = [], Tracker.hear
    monkeypatch.setattr(Tracker, "hear", lambda tracker, turn: (heard.append(turn), hear(tracker, turn)))
    script = ORDER + "".join(f"c | hmm {'a' * at}\n" for at in range(1, 60))
    inbox, counts = inbox_for(MarkedReader(script).doubt("c buy | {v L} nibo {mq 1 ta}", 0.1)), []
    for turn in turns_of(script, "counted"):
        heard.clear()
        inbox.add(turn)
        counts.append(len(heard))
    assert counts[15] == counts[-1] == 2
