"""From files of examples to a reader's folder: align, hold back, train, calibrate, compare."""

import contextlib
import hashlib
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from pipeline.backends.confidence import calibrate
from pipeline.backends.reader.config import CONFIG_FILE, SHIPPED, ReaderConfig, load_config
from pipeline.backends.reader.generic.reader import unlearnt
from pipeline.errors import FordoError
from pipeline.learn.examples import Example, holds_dialogues
from pipeline.learn.train.calibration import Prediction, fit_calibration, least_confidence
from pipeline.learn.train.comparison import Tried, compare, describe, try_reader
from pipeline.learn.train.generic.trainer import GenericTrainer
from pipeline.learn.train.trainer import Trainer
from pipeline.learn.train.training_set import (
    Aligned,
    Target,
    TrainingSet,
    UnalignedError,
    distinct_examples,
    hold_back,
    set_corrections_apart,
)
from pipeline.records import Json
from pipeline.task.definition import Task, load_task

REPORT_FILE = "report.json"
_REPORT_FORMAT = 1
# An outcome line checks no recipient and no product's name, so more is asked of it.
_PRECISION, _PRECISION_OF_OUTCOMES = 0.9, 0.97
_LEAST_EXAMPLES = 10
_LEAST_TO_RECALIBRATE = 30
_FOLDS = 4
_MAX_NAMED = 20
_TITLES = {"held_back": "Held-back examples", "shipped": "The shipped reader's held-back examples"}


@dataclass(frozen=True, slots=True)
class Options:
    start: str | None = None
    precision: float | None = None
    steps: int | None = None
    seed: int = 0
    rehearse: bool = True
    overwrite: bool = False
    from_scratch: bool = False
    off_topic: bool = True


def train_reader(task: Task, files: Sequence[Path], output: Path, options: Options) -> str:
    """Write the reader, and give the report on it. `output` changes only once all else has worked."""
    if of_turns := holds_dialogues(files):
        if not task.rules:
            raise FordoError(f"conversations give parcels, and cannot teach the task {task.id.name}; leave out --task")
        task = load_task("parcel")
    start = _start(task, options, of_turns)
    trainer = _trainer(task, start, of_turns, options)
    _check_output(output, start, options.overwrite)
    aligned, left_out = _align(trainer, distinct_examples(files, task))
    shipped_taught, shipped_held_back = _without(aligned, *_shipped(trainer, task))
    rehearsed = shipped_taught if options.rehearse else []
    old = _old_reader(task, start, of_turns)
    if len(aligned) < (least := 1 if start and old else _LEAST_EXAMPLES):
        raise FordoError(f"only {len(aligned)} examples can be used, and training needs at least {least}")
    corrections, others = set_corrections_apart(aligned, continues=bool(start and old))
    taught, held_back = hold_back(others)
    taught += corrections
    _say(f"Teaching {len(taught)}, holding back {len(held_back)}, rehearsing {len(rehearsed)}.")
    tests = {
        name: labelled
        for name, own in (("held_back", held_back), ("shipped", shipped_held_back))
        if (labelled := _labelled(trainer, own))
    }
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{output.name}-", dir=output.parent) as scratch:
            new = Path(scratch)
            training_set = TrainingSet(*([each.target for each in own] for own in (taught, rehearsed, corrections)))
            trainer.train(training_set, options.steps, options.seed, new)
            examples = [example for each in tests.values() for example in each]
            before = load_config(old) if start and old else None
            config, note, tried = _calibrate(new, task, examples, options.precision, before)
            comparisons = {
                name: compare([*islice(tried, len(each))], try_reader(old, task, each) if old else None)
                for name, each in tests.items()
            }
            missed = _missed(new, task, _labelled(trainer, corrections))
            counts = {"taught": len(taught), "rehearsed": len(rehearsed), "left_out": left_out}
            counts |= {"corrections": {"taught": len(corrections), "missed": missed}} if corrections else {}
            origins = Counter(example.origin for example, _ in aligned)
            readers = {"new": config.name, "old": old and load_config(old).name}
            _finish(new, output, {"task": task.id, **readers, "origins": origins, **counts, **comparisons})
    except OSError as error:
        raise FordoError(f"cannot write {output}: {error.strerror}") from None
    if corrections:
        note += f"\nCorrections that it now reads as corrected: {len(corrections) - len(missed)} of {len(corrections)}."
        note += f" {REPORT_FILE} names the others." if missed else ""
    if "held_back" not in tests:
        cause = "Corrections are not held back" if corrections else "The examples are too few to hold any back"
        note += f"\n{cause}, so nothing shows how the reader does on other messages like them."
    return "\n\n".join([*(describe(_TITLES[name], each) for name, each in comparisons.items()), note])


def _start(task: Task, options: Options, of_turns: bool) -> Path | None:
    """An order's answer is aligned with a trained reader's help, so that reader continues unless told otherwise."""
    if options.from_scratch and options.start:
        raise FordoError("give --from or --from-scratch, not both")
    continues = task.rules and not options.from_scratch
    return _folder_of(options.start or (("turn" if of_turns else task.reader or "order") if continues else None))


def _shipped(trainer: Trainer[Target], task: Task) -> tuple[list[Aligned[Target]], list[Aligned[Target]]]:
    """What the shipped reader that this one continues was trained on, and what was held back from it."""
    path, aligned = trainer.shipped_examples(), []
    for example in distinct_examples([path], task) if path and path.exists() else ():
        with contextlib.suppress(UnalignedError):  # an edited copy of the task may ask for more than it holds
            aligned.append(Aligned(example, trainer.align(example)))
    return hold_back(aligned)


def _folder_of(reader: str | None) -> Path | None:
    """Named as a shipped reader, as a folder, or as `--backend` names one."""
    if reader is None:
        return None
    shipped = {path.parent.name: path.parent for path in SHIPPED.glob(f"*/{CONFIG_FILE}")}
    folder = shipped.get(reader, Path(reader.removeprefix("reader:")))
    if not folder.is_dir():
        raise FordoError(f"--from {reader}: no such folder, and no shipped reader ({', '.join(sorted(shipped))})")
    return folder


def _trainer(task: Task, start: Path | None, of_turns: bool, options: Options) -> Trainer[Any]:
    if not task.rules:
        return GenericTrainer(task, start, options.off_topic)
    # These alone need transformers, which is slow to import.
    from pipeline.learn.train.order.trainer import OrderTrainer
    from pipeline.learn.train.turn.trainer import TurnTrainer

    return TurnTrainer(start) if of_turns else OrderTrainer(task, start)


def _old_reader(task: Task, start: Path | None, of_turns: bool) -> Path | None:
    """The reader that the new one would replace, if it can serve the task at all."""
    if of_turns:
        return start if start and load_config(start).reads_turns else SHIPPED / "turn"
    old = start or (SHIPPED / task.reader if task.reader and (SHIPPED / task.reader / CONFIG_FILE).exists() else None)
    if old and not task.rules and (fields := unlearnt(load_config(old), task)):
        _say(f"The old reader has not learnt {fields}, so the report cannot compare the new one with it.")
        return None
    return old


def _check_output(output: Path, start: Path | None, overwrite: bool) -> None:
    if start and output.resolve() == start.resolve():
        raise FordoError(f"{output} is the reader to continue from; write the new one elsewhere, with --output")
    if output.exists() and not output.is_dir():
        raise FordoError(f"{output} is a file, and a reader is a folder")
    if output.is_dir() and any(output.iterdir()) and not overwrite:
        raise FordoError(f"{output} is not empty; give another --output, or --overwrite")


def _align(trainer: Trainer[Target], examples: Sequence[Example]) -> tuple[list[Aligned[Target]], list[Json]]:
    trainer.check(examples)
    aligned, left_out = [], []
    for example in examples:
        try:
            aligned.append(Aligned(example, trainer.align(example)))
        except UnalignedError as error:
            left_out.append({"example": example.place, "cause": str(error)})
            if len(left_out) <= _MAX_NAMED:
                _say(f"Left out {example.place}: {error}")
    if len(left_out) > _MAX_NAMED:
        _say(f"Left out {len(left_out) - _MAX_NAMED} more, which {REPORT_FILE} will name.")
    origins = Counter(example.origin for example, _ in aligned)
    listed = "".join(f", {count} {origin}" for origin, count in origins.items())
    _say(f"Aligned {len(aligned)} of {len(examples)} distinct examples{listed.replace(',', ':', 1)}.")
    return aligned, left_out


def _without(own: Sequence[Aligned[Target]], *shipped: list[Aligned[Target]]) -> list[list[Aligned[Target]]]:
    """The user's answer to a message stands in for the shipped one, and no message is both taught and held back."""
    keys = {example.key for example, _ in own}
    return [[aligned for aligned in each if aligned.example.key not in keys] for each in shipped]


def _labelled(trainer: Trainer[Target], aligned: Sequence[Aligned[Target]]) -> list[Example]:
    return [replace(each.example, label=label) for each in aligned if (label := trainer.label_of(each))]


def _missed(folder: Path, task: Task, examples: Sequence[Example]) -> list[str]:
    tried = try_reader(folder, task, examples) if examples else []
    return [example.place for example, each in zip(examples, tried, strict=True) if not each.right]


def _named(folder: Path, task: Task) -> ReaderConfig:
    """Results carry this name, so that those of two trainings can be told apart."""
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(folder.iterdir()))).hexdigest()[:6]
    config = load_config(folder)
    return config.model_copy(update={"name": f"{'turn' if config.reads_turns else task.id.name}-{digest}"})


def _calibrate(
    folder: Path, task: Task, examples: Sequence[Example], precision: float | None, old: ReaderConfig | None
) -> tuple[ReaderConfig, str, Iterator[Tried]]:
    """Set the threshold by all the examples. Each is tried at one that the other folds chose, so as not to flatter."""
    named, raw = _named(folder, task), try_reader(folder, task, examples, 0)

    def save_without(fold: int | None) -> tuple[ReaderConfig, str]:
        predictions = [answer for at, each in enumerate(raw) if at % _FOLDS != fold for answer in each.emitted]
        config, note = _calibrated(named, predictions, precision, old)
        config.save(folder)
        return config, note

    tried = list(raw)
    for fold in range(min(_FOLDS, len(examples))):
        save_without(fold)
        tried[fold::_FOLDS] = try_reader(folder, task, examples[fold::_FOLDS])
    return *save_without(None), iter(tried)


def _calibrated(
    config: ReaderConfig, raw: Sequence[Prediction], precision: float | None, old: ReaderConfig | None
) -> tuple[ReaderConfig, str]:
    """The config with its calibration and threshold, and a line that says how the threshold was set."""
    kept = old if len(raw) < _LEAST_TO_RECALIBRATE else None
    if config.reads_turns:
        # An order's confidence is used as it is, so only a new threshold can fit it to a new reader.
        line, old, usual = config.calibration, kept, _PRECISION_OF_OUTCOMES
    else:
        line, usual = kept.calibration if kept else fit_calibration(raw), _PRECISION
    if old and precision is None:
        threshold, why = old.min_confidence, "as for the old reader"
    else:
        precision = usual if precision is None else precision
        # However good the others are, an answer that is more likely wrong than right does not pass.
        lowest = min(precision, 0.5)
        predictions = [each._replace(confidence=calibrate(each.confidence, line)) for each in raw]
        predictions = [each for each in predictions if each.confidence >= lowest]
        found = least_confidence(predictions, precision)
        if found is None:
            threshold = precision
            why = f"but WARNING: at no threshold do the held-back answers reach a precision of {precision}"
        else:
            threshold = lowest if all(each.confidence >= found for each in predictions) else found
            why = f"for a precision of {precision}"
    calibrated = config.model_copy(update={"calibration": line, "min_confidence": threshold})
    return calibrated, f"An answer needs a confidence of {threshold:.2f}, {why}."


def _finish(new: Path, output: Path, report: Json) -> None:
    options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
    (new / REPORT_FILE).write_bytes(orjson.dumps({"format": _REPORT_FORMAT, **report}, option=options))
    output.mkdir(exist_ok=True)
    for file in new.iterdir():
        file.replace(output / file.name)


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
