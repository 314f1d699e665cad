"""Archives for the servers that score test sets."""

import zipfile
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from cotrack.evaluation.result_folders import answers_of
from cotrack.evaluation.sequences import Sequence
from cotrack.evaluation.trial import Run
from cotrack.utils.generated_files import write_generated

SERVED = "GOT-10k", "TrackingNet"


def submission_files(sequence: Sequence, runs: list[Run]) -> dict[str, str]:
    """GOT-10k takes a file for each repetition, and their times; TrackingNet takes one file."""
    name, texts = sequence.own_name, [_text(answers_of(sequence, run).boxes.tolist(), 3) for run in runs]
    if sequence.labels.benchmark == "TrackingNet":
        return {f"{name}.txt": texts[0]}
    times = [[run.seconds / max(len(run.rows) - 1, 1) for run in runs]] * len(runs[0].rows)
    files = {f"{name}/{name}_{number:03d}.txt": text for number, text in enumerate(texts, 1)}
    return files | {f"{name}/{name}_time.txt": _text(times, 8)}


def write_submission(folder: Path, tracker: str, benchmark: str, files: Iterable[tuple[str, str]]) -> Path:
    path = folder / "submissions" / f"{quote(tracker, '')}-{benchmark}.zip"
    with write_generated(folder, path) as partial, zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files:
            archive.writestr(name, text)
    return path


def _text(rows: list[list[float]], digits: int) -> str:
    return "".join(",".join(f"{value:.{digits}f}" for value in row) + "\n" for row in rows)
