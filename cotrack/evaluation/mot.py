"""MOTChallenge's sequences: `MultiTracker` on their detections, scored by TrackEval (Luiten et al.)."""

import configparser
import glob
import io
import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack, closing, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from cotrack.errors import InputError
from cotrack.evaluation.official import Scores
from cotrack.evaluation.results import finite
from cotrack.evaluation.submissions import write_submission
from cotrack.formats import mot
from cotrack.formats.numbers import NumberFile
from cotrack.formats.row_writer import LineFormat, RowWriter
from cotrack.formats.text import read_text
from cotrack.parallel import Progress
from cotrack.tracker.presets import settings_of
from cotrack.tracks import Table
from cotrack.utils.generated_files import check_replaceable, write_generated

HEADINGS = {"hota": "HOTA", "deta": "DetA", "assa": "AssA", "idf1": "IDF1", "mota": "MOTA", "switches": "ID switches"}
# Ground truth classes whose boxes count neither for nor against a result: person on a vehicle, non-motorised
# vehicle (in MOT20 only, which TrackEval decides), static person, distractor and reflection.
_DISTRACTOR_CLASSES = 2, 6, 7, 8, 12
_SCORED_CLASS, _UNSCORED_CLASS = 1, 3
_DEEPEST = 3  # folders below a path


@dataclass
class MotEvaluation:
    """`trackers` has each one's `sequences` and, pooled over them as the benchmark does it, its `mean`."""

    trackers: dict[str, dict[str, Any]] = field(default_factory=dict)
    unscored: list[str] = field(default_factory=list)
    submissions: list[Path] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return {name: finite(own | {"unscored": self.unscored}) for name, own in self.trackers.items()}


def mot_sequences(path: Path, depth: int = _DEEPEST) -> list[Path]:
    if (path / "seqinfo.ini").is_file() or (path / "det" / "det.txt").is_file() or (path / "gt" / "gt.txt").is_file():
        return [Path(os.path.abspath(path))]  # noqa: PTH100 - links keep their names
    if not (depth and path.is_dir()) or any(path.glob("*truth*")):
        return []
    children = sorted(
        Path(entry) for entry in os.scandir(path) if entry.is_dir() and entry.name not in ("data_seq", "frames")
    )
    return [found for child in children for found in mot_sequences(child, depth - 1)]


def evaluate_mot(
    sequences: list[Path], presets: list[str], results: dict[str, Path], out: Path | None, progress: Progress
) -> MotEvaluation:
    sequences = list(dict.fromkeys(sequences))
    scored = [one for one in sequences if (one / "gt" / "gt.txt").is_file()]
    trackeval, evaluation = _trackeval() if scored else None, MotEvaluation()
    evaluation.unscored = [one.name for one in sequences if one not in scored]
    for name, sequence_count in Counter(one.name for one in sequences).items():
        if sequence_count > 1:
            raise InputError(
                f"{sequence_count} sequences are named {name}, so {name}.txt is ambiguous; evaluate them apart"
            )
    for preset in presets:
        settings_of(preset)
    with ExitStack() as stack:
        root = out or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        track_directories = {preset: root / "tracks" / quote(preset, "") for preset in presets}
        trials = [(preset, sequence) for preset in presets for sequence in sequences]
        check_replaceable(root, (track_directories[preset] / f"{sequence.name}.txt" for preset, sequence in trials))
        for preset, sequence in progress(trials, len(trials)):
            _track(sequence, preset, root, track_directories[preset] / f"{sequence.name}.txt")
        for preset in presets if out and evaluation.unscored else ():
            files = (
                (f"{one.name}.txt", (track_directories[preset] / f"{one.name}.txt").read_text()) for one in sequences
            )
            evaluation.submissions.append(write_submission(root, preset, "MOTChallenge", files))
        for name, folder in (track_directories | results).items():
            evaluation.trackers[name] = (
                _scored(trackeval, scored, folder) if scored else {"sequences": {}, "mean": {}, "failed": {}}
            )
    return evaluation


def _trackeval() -> Any:
    try:
        with redirect_stdout(io.StringIO()):  # it remarks on data sets that it could not read
            import trackeval
    except ImportError:
        # With its dependencies, it would put a second OpenCV over the first.
        raise InputError("scoring MOTChallenge needs TrackEval. Run: pip install --no-deps trackeval") from None
    return trackeval


def _stated(sequence: Path) -> dict[str, str]:
    parser, file = configparser.ConfigParser(interpolation=None), sequence / "seqinfo.ini"
    try:
        parser.read_string(read_text(file) if file.is_file() else "[Sequence]")
        return dict(parser["Sequence"])
    except configparser.Error, KeyError:
        raise InputError(f"{file} is not a list of settings under [Sequence]") from None


def _track(sequence: Path, preset: str, root: Path, path: Path) -> None:
    from cotrack.project.job import track  # scoring alone need not wait for Numba

    stated, detections = _stated(sequence), sequence / "det" / "det.txt"
    fps = float(stated.get("framerate", 30))
    tracks = track(sequence / stated.get("imdir", "img1"), detections=detections, preset=preset, fps=fps)
    with (
        write_generated(root, path) as partial,
        closing(RowWriter(partial, LineFormat(mot.format_result_row))) as writer,
    ):
        partial.touch()
        writer.write(tracks)


def _scored(trackeval: Any, sequences: Iterable[Path], folder: Path) -> dict[str, Any]:
    quiet = {"PRINT_CONFIG": False}
    metrics = trackeval.metrics.HOTA(), trackeval.metrics.Identity(dict(quiet)), trackeval.metrics.CLEAR(dict(quiet))
    found, failures = dict[str, list[Any]](), dict[str, str]()
    for sequence in sequences:
        truth = mot.read_rows(NumberFile(sequence / "gt" / "gt.txt"))
        try:
            data = _preprocess(trackeval, sequence, truth, _read_result(folder, sequence.name))
        except InputError as error:
            data, failures[sequence.name] = _preprocess(trackeval, sequence, truth, truth[:0]), str(error)
        found[sequence.name] = [metric.eval_sequence(data) for metric in metrics]
    pooled = [
        metric.combine_sequences({name: own[at] for name, own in found.items()}) for at, metric in enumerate(metrics)
    ]
    return {
        "sequences": {name: _figures(*own) for name, own in found.items()},
        "mean": _figures(*pooled),
        "failed": failures,
    }


def _read_result(directory: Path, sequence_name: str) -> Table:
    paths = sorted(directory.rglob(f"{glob.escape(sequence_name)}.txt"))
    if not paths:
        raise InputError(f"{directory} has no {sequence_name}.txt")
    if len(paths) > 1:
        raise InputError(f"both {paths[0]} and {paths[1]} are results for it; name only one's folder")
    return mot.read_rows(file) if (file := NumberFile(paths[0])).text.strip() else np.empty((0, 9))


def _preprocess(trackeval: Any, sequence: Path, truth: Table, result: Table) -> Any:
    """TrackEval scores only pedestrians, so it is given every row that is not ignored as one."""
    classes = truth[:, mot.CLASS] if truth.shape[1] == 9 else np.full(len(truth), _SCORED_CLASS)
    is_ignored = mot.find_ignored(truth)
    if re.match(r"MOT(16|17|20)-", sequence.name):  # these benchmarks score no other class
        is_ignored |= classes != _SCORED_CLASS
    classes = np.select([~is_ignored, np.isin(classes, _DISTRACTOR_CLASSES)], [_SCORED_CLASS, classes], _UNSCORED_CLASS)
    frame_count = int(_stated(sequence).get("seqlength", max(truth[:, 0].max(), result[:, 0].max(initial=0)) + 1))
    with tempfile.TemporaryDirectory() as directory:
        for name, rows in (
            ("truth", np.c_[truth[:, :6], ~is_ignored, classes]),
            ("sequence", np.c_[result[:, :6], np.ones((len(result), 2))]),
        ):
            np.savetxt(Path(directory, f"{name}.txt"), rows + np.eye(8)[mot.FRAME], "%.10g", ",")
        options = {
            "PRINT_CONFIG": False,
            "GT_FOLDER": directory,
            "GT_LOC_FORMAT": "{gt_folder}/truth.txt",
            "TRACKERS_FOLDER": directory,
            "TRACKERS_TO_EVAL": [""],
            "TRACKER_SUB_FOLDER": "",
            "SKIP_SPLIT_FOL": True,
            "BENCHMARK": "MOT20" if sequence.name.startswith("MOT20") else "MOT17",
            "SEQ_INFO": {"sequence": frame_count},
        }
        try:
            with redirect_stdout(io.StringIO()):
                reader = trackeval.datasets.MotChallenge2DBox(options)
                return reader.get_preprocessed_seq_data(reader.get_raw_seq_data("", "sequence"), "pedestrian")
        except trackeval.utils.TrackEvalException as error:
            raise InputError(f"cannot score {sequence.name}: {error}") from None


def _figures(hota: Any, identity: Any, clear: Any) -> Scores:
    figures = hota["HOTA"], hota["DetA"], hota["AssA"], identity["IDF1"], clear["MOTA"], clear["IDSW"]
    return {name: float(np.mean(value)) for name, value in zip(HEADINGS, figures, strict=True)}
