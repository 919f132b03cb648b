"""Labelled files. A line is a JSON object, for a message or a conversation, or a marked message or turn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import orjson

from pipeline.errors import FordoError
from pipeline.inputs.files import read_messages
from pipeline.learn.conversations import check_label
from pipeline.learn.dialogues import Dialogue, is_marked_turn, parse_dialogue
from pipeline.learn.markup import Marked, is_marked, parse
from pipeline.messages import Message, Original
from pipeline.records import Json
from pipeline.task.pointers import join
from pipeline.text import normalise


@dataclass(frozen=True, slots=True)
class Example:
    """A message and its label, which is the whole line. A marked message has its marks in place of an answer.

    A conversation's message is its turns' texts, joined.
    """

    place: str
    message: Message
    label: Json
    marked: Marked | None = None
    dialogue: Dialogue | None = None

    @property
    def is_conversation(self) -> bool:
        return self.dialogue is not None or "turns" in self.label

    @property
    def expect(self) -> Json:
        return expect if isinstance(expect := self.label.get("expect"), dict) else {}

    @property
    def reject(self) -> str | None:
        return reject if isinstance(reject := self.label.get("reject"), str) else None

    @property
    def origin(self) -> str:
        """Who gave the answer: `person`, a model such as `openai:MODEL`, or `written`."""
        return str(self.label.get("origin") or "written")

    @property
    def key(self) -> str:
        """The same for two spellings of one text."""
        return " ".join(normalise(self.message.text).text.split())

    def origin_of(self, *names: object) -> str | None:
        origins = self.label.get("origins")
        return origins.get(join("", *names)) if isinstance(origins, dict) else None

    def is_filled_in(self, *names: object) -> bool:
        """Whether the value came from the schema or the shop's profile, so that the message does not state it."""
        return self.origin_of(*names) in ("default", "catalogue")


def read_examples(path: Path, sample: int | None = None) -> list[Example]:
    """A folder stands for its `.txt` files, or else its `.jsonl` ones. `sample` lines are spread evenly."""
    examples = [
        each for file in _files(path) for each in (_read_dialogues if _is_dialogues(file) else _read_file)(file)
    ]
    if not examples:
        raise FordoError(f"{path}: holds no labelled message")
    count = min(sample or len(examples), len(examples))
    return [examples[index * len(examples) // count] for index in range(count)]


def holds_dialogues(paths: Sequence[Path]) -> bool:
    return any(_is_dialogues(file) for path in paths for file in _files(path))


def _files(path: Path) -> list[Path]:
    return sorted(path.glob("*.txt")) or sorted(path.glob("*.jsonl")) if path.is_dir() else [path]


def _is_dialogues(path: Path) -> bool:
    """A pipe can be read only once, so it is not asked. `_read_file` names a file that cannot be read."""
    try:
        return path.is_file() and any(map(is_marked_turn, path.read_text("utf-8-sig", "replace").split("\n")))
    except OSError:
        return False


def _read_dialogues(path: Path) -> Iterator[Example]:
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise FordoError(f"{path}: is not UTF-8 (byte {error.start})") from None
    for is_block, numbered in groupby(enumerate(lines, 1), lambda pair: bool(pair[1].strip())):
        if is_block:
            yield _dialogue(path, list(numbered))


def _dialogue(path: Path, lines: Sequence[tuple[int, str]]) -> Example:
    try:
        dialogue = parse_dialogue("\n".join(line for _, line in lines))
    except ValueError:
        for number, line in lines:
            try:
                parse_dialogue(line)
            except ValueError as error:
                raise FordoError(f"{path}, line {number}: {error}") from None
        raise
    place, text = f"{path}, line {lines[0][0]}", "\n".join(turn.marked.text for turn in dialogue.turns)
    if not dialogue.turns:
        raise FordoError(f"{place}: an outcome follows its conversation's last turn, with no empty line between them")
    message = Message(id=place, uid=place, original=Original(None), source={"line": lines[0][0]}, text=text)
    return Example(place, message, {}, dialogue=dialogue)


def _read_file(path: Path) -> Iterator[Example]:
    for message in read_messages(path):
        place = f"{path}, line {message.source['line']}"
        try:
            if is_marked(message.text):
                marked = parse(message.text)
                yield Example(place, replace(message, text=marked.text), {"text": marked.text}, marked)
            elif "turns" in (label := _label(message)):
                text = "\n".join(turn["text"] for turn in label["turns"])
                yield Example(place, replace(message, text=text, error=None), label)
            else:
                yield Example(place, message, label)
        except ValueError as error:
            raise FordoError(f"{place}: {error}") from None


def _label(message: Message) -> Json:
    try:
        label = orjson.loads(message.original.value or b"")
    except orjson.JSONDecodeError:
        label = None
    if isinstance(label, dict) and "turns" in label:
        check_label(label)
        return label
    if not isinstance(label, dict) or not isinstance(label.get("text"), str):
        raise ValueError("is no JSON object with `text` or `turns`")
    if isinstance(label.get("expect"), dict) == isinstance(label.get("reject"), str):
        raise ValueError("needs either an object `expect` or a code `reject`")
    return label
