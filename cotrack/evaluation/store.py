"""Finished trials on disk. One is reused only while its settings, data and code are unchanged."""

import hashlib
import json
import sys
import zipfile
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import numpy as np

from cotrack.evaluation.trial import Run, Trial, stamp
from cotrack.formats.row_writer import RowWriter
from cotrack.formats.track_csv import create_line_format
from cotrack.tracks import Tracks
from cotrack.utils.generated_files import check_replaceable, remove_generated, write_generated
from cotrack.utils.outputs import write_atomically


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode(errors="replace")).hexdigest()[:24]


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder, self._runs = folder, folder / "runs"
        self._runs.mkdir(parents=True, exist_ok=True)
        self._data: dict[str, str] = {}
        self._unchanged: dict[str, bool] = {}

    def load(self, trial: Trial) -> Run | None:
        check_replaceable(self._folder, [self._track_path(trial)])
        inputs = self._inputs(trial)
        try:
            with np.load(self._path(trial)) as saved:
                if saved["inputs"] != inputs:
                    return None
                run, files = Run(saved["rows"], float(saved["seconds"]), {}), str(saved["files"])
            if files not in self._unchanged:
                stamps = json.loads((self._runs / f"{files}.json").read_bytes())
                self._unchanged[files] = all(list(stamp(path) or ()) == (then or []) for path, then in stamps.items())
        except OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile:
            return None
        if not self._unchanged[files]:
            return None
        if not self._track_path(trial).exists():
            self._write_track(trial, run)
        return run

    def save(self, trial: Trial, run: Run) -> None:
        files = _digest(run.files)
        if not (listing := self._runs / f"{files}.json").exists():
            with write_atomically(listing) as partial:
                partial.write_text(json.dumps(run.files))
        self._write_track(trial, run)
        with write_atomically(self._path(trial)) as partial:
            np.savez(partial, rows=run.rows, seconds=run.seconds, files=files, inputs=self._inputs(trial))

    def discard(self, trial: Trial) -> None:
        """Remove the track of an earlier run of a trial that has now failed."""
        remove_generated(self._folder, self._track_path(trial))

    def _write_track(self, trial: Trial, run: Run) -> None:
        path = self._track_path(trial)
        with (
            write_generated(self._folder, path) as partial,
            closing(RowWriter(partial, create_line_format())) as writer,
        ):
            writer.write(Tracks.from_array(run.rows))

    def _track_path(self, trial: Trial) -> Path:
        return (
            self._folder
            / "tracks"
            / quote(trial.tracker, "")
            / f"{_file_name(trial.sequence.name)}.seed{trial.seed}.csv"
        )

    def _path(self, trial: Trial) -> Path:
        """One file for each name, so that a run and its track always belong together."""
        return self._runs / f"{_digest((trial.tracker, trial.seed, trial.sequence.name))}.npz"

    def _inputs(self, trial: Trial) -> str:
        sequence = trial.sequence
        if sequence.name not in self._data:
            folder = str(sequence.frames)
            paths = [folder] if sequence.images is None else [f"{folder}/{name}" for name in sequence.images]
            start = sequence.start, list(sequence.first_box), sequence.length
            self._data[sequence.name] = _digest((sys.version, sys.prefix, folder, start, list(map(stamp, paths))))
        # From another folder, the same module name may mean other code.
        return self._data[sequence.name] + (_digest((Path.cwd(), sys.path)) if ":" in trial.tracker else "")


def _file_name(name: str) -> str:
    return name.replace("%", "%25").replace("/", "%2F")
