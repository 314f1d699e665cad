"""Scoring result files that anything has made."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from cotrack.errors import InputError
from cotrack.evaluation.boxfiles import BoxFile, without_empty
from cotrack.evaluation.layouts import truth_files_in
from cotrack.evaluation.metrics import Truth, compare, scores
from cotrack.evaluation.results import mean_of
from cotrack.evaluation.sequences import Labels, can_score
from cotrack.evaluation.truth_files import read_labels
from cotrack.utils.paths import FileName


def score(truth: FileName, results: Iterable[FileName]) -> dict[str, Any]:
    """`{"sequences": {result: scores}, "mean": scores}`. `truth` is a truth file, or its sequence's folder."""
    file = Path(truth)
    if file.is_dir():
        if len(files := truth_files_in(file)) != 1:
            raise InputError(f"{file} holds {len(files)} truth files; name one")
        file = files[0]
    labelled, entries = BoxFile(file), {}
    targets = read_labels(labelled)
    for target, labels in targets.items():
        if not labels.truth.visible.any():
            raise InputError(f"{file} never shows target {target}")
    if not any(can_score(labels.truth) for labels in targets.values()):
        raise InputError(
            f"{file} has a box only for the frame that a tracker starts from, so there is nothing to score"
        )
    for result in results:
        for target, track in _tracks(BoxFile(Path(result)), labelled, targets).items():
            wanted = targets[target].truth
            if can_score(wanted):
                name = str(result) if len(targets) == 1 else f"{result} id {target}"
                entries[name] = scores(compare(_absent_elsewhere(wanted, track) if labelled.is_mot else wanted, *track))
    return {"sequences": entries, "mean": mean_of(entries.values())}


def _tracks(result: BoxFile, truth: BoxFile, targets: dict[int, Labels]) -> dict[int, Truth]:
    """For each target of the truth."""
    path, found = result.path, result.numbered()
    if found is None:
        if len(targets) > 1:
            raise InputError(f"{path} has no ids, but {truth.path} has {len(targets)} targets")
        ((target, labels),) = targets.items()
        boxes = without_empty(result.rows(), labels.origin)
        if len(boxes) < labels.length or (labels.complete and len(boxes) > labels.length):
            raise InputError(f"{path} has {len(boxes)} rows, but {truth.path} has {labels.length}")
        return {target: Truth(np.arange(len(boxes)), boxes)}
    if len(found) == len(targets) == 1:
        found = dict(zip(targets, found.values(), strict=True))
    if set(found) != set(targets):
        odd = min(set(found) ^ set(targets))
        has, lacks = (path, truth.path) if odd in found else (truth.path, path)
        raise InputError(f"{has} has the id {odd}, but {lacks} does not")
    for target, track in found.items():
        wanted, _, length, complete, *_ = targets[target]
        # MOTChallenge leaves out the rows of a lost target.
        if not result.is_mot and len(missing := np.setdiff1d(wanted.frames[wanted.visible], track.frames)):
            raise InputError(f"{path} has no row for frame {missing[0]}, which {truth.path} labels")
        if complete and track.frames[-1] >= length:
            raise InputError(f"{path} has {track.frames[-1] + 1} rows, but {truth.path} has {length}")
    return {target: found[target] for target in targets}


def _absent_elsewhere(truth: Truth, track: Truth) -> Truth:
    """Where MOTChallenge's truth has no row, the target is not there."""
    frames = np.union1d(truth.frames, track.frames)
    boxes = np.full((len(frames), 4), np.nan)
    boxes[frames.searchsorted(truth.frames)] = truth.boxes
    return Truth(frames, boxes)
