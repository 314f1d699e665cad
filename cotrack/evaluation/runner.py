"""Running trackers over benchmark sequences, beside the results of others."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from os import PathLike
from pathlib import Path
from urllib.parse import quote

from cotrack.errors import InputError, checked_count
from cotrack.evaluation.contestants import check_name, load_class, parsed
from cotrack.evaluation.layouts import find_sequences, with_size
from cotrack.evaluation.mot import MotEvaluation, evaluate_mot, mot_sequences
from cotrack.evaluation.protocols import PROTOCOLS
from cotrack.evaluation.result_folders import ResultFolder, named
from cotrack.evaluation.results import Attempt, Evaluation, Standing
from cotrack.evaluation.sequences import Broken, Sequence, can_score
from cotrack.evaluation.store import Store
from cotrack.evaluation.submissions import SERVED, submission_files, write_submission
from cotrack.evaluation.trial import Failure, Run, Trial
from cotrack.evaluation.worker import Workers
from cotrack.outlining.loading import weights
from cotrack.parallel import Progress, no_progress, spread
from cotrack.tracker.presets import PRESETS, settings_of
from cotrack.utils.outputs import lock_outputs
from cotrack.utils.paths import FileName

PAPER_TRACKERS = ("co-semiboost", "semiboost", "semiboost-haar", "semiboost-lbp", "oab", "mil")
PAPER_SEEDS = 5
_Outcomes = dict[tuple[str, str, int], Run | Failure]


def evaluate(
    paths: FileName | Iterable[FileName],
    trackers: str | Iterable[str] = (),
    *,
    results: FileName | Iterable[FileName] = (),
    protocol: str | None = None,
    seeds: int = 1,
    jobs: int | None = None,
    out: FileName | None = None,
    scheduler: str | None = None,
    timeout: float = 60.0,
    progress: Progress = no_progress,
) -> Evaluation | MotEvaluation:
    """Score trackers on every sequence under `paths`.

    Args:
        trackers: presets, OpenCV peers (mil, csrt, kcf, boosting), "module:Class" or "module:Class(rate=0.1)".
            With neither these nor `results`, the default preset.
        results: folders of result files, each of which counts as a tracker.
        protocol: the benchmark whose protocol to follow, where the layout does not tell.
        jobs: trials at once; by default, one for each core.
        out: a folder for the raw tracks. Finished trials found there are not run again.
        scheduler: the address of a Dask scheduler, whose workers must see the same paths.
        timeout: the seconds that a tracker may take for one frame before it counts as hung.
    """
    roots, folders, folder = _paths(paths), named(_paths(results)), None if out is None else Path(out)
    names = ([trackers] if isinstance(trackers, str) else list(dict.fromkeys(trackers))) or ["default"] * (not folders)
    folders = {name + "/" * (name in names): path for name, path in folders.items()}
    for name in names if folder else ():
        track_directory = (Path(out or "") / "tracks" / quote(name, "")).resolve()
        if overlapping := [path for path in folders.values() if track_directory == path.resolve()]:
            raise InputError(f"cannot write the tracks of {name} to {overlapping[0]}: it is also an input")
    if crowds := [found for root in roots for found in mot_sequences(root)]:
        if seeds != 1 or scheduler or protocol or not all(map(mot_sequences, roots)):
            raise InputError("MOTChallenge's sequences are evaluated apart from others, here, and with one seed")
        return evaluate_mot(crowds, names, folders, folder, progress)
    for name in names:
        _check(name)
    sequences, broken = find_sequences(roots, with_frames=bool(names))
    sequences = [_under(protocol, one) for one in sequences]
    stored = {name: ResultFolder(path, sequences) for name, path in folders.items()}
    for name, result_folder in stored.items():
        if sequences and result_folder.is_empty:
            raise InputError(f"no file under {name} is named after a sequence, as {sequences[0].own_name}.txt is")
    evaluation = Evaluation([])
    trials = [
        Trial(name, seed, one)
        for name in names
        for one in sequences
        for seed in range(checked_count("seeds", seeds, 1))
    ]
    outcomes = _performed(trials, folder, jobs, scheduler, timeout, progress)

    bad_data = {key[1]: one.cause for key, one in outcomes.items() if isinstance(one, Failure) and one.of_the_data}
    usable = [one for one in sequences if one.name not in bad_data]
    evaluation.sequences = [one for one in usable if can_score(one.truth)]
    evaluation.unscored = [one.name for one in usable if not can_score(one.truth)]
    evaluation.broken = [*broken, *(Broken(*entry) for entry in sorted(bad_data.items()))]
    if not usable:
        causes = "".join(f"\n  {name}: {cause}" for name, cause in evaluation.broken)
        raise InputError(f"no sequence can be used:{causes}")
    for name in (*names, *stored):
        runs = (
            stored[name].runs(one)
            if name in stored
            else [outcomes.pop((name, one.name, seed)) for seed in range(seeds)]
            for one in usable
        )
        _enter(evaluation, name, zip(usable, runs, strict=True), folder)
    return evaluation


def _paths(given: FileName | Iterable[FileName]) -> list[Path]:
    return list(map(Path, [given] if isinstance(given, str | PathLike) else given))


def _under(protocol: str | None, sequence: Sequence) -> Sequence:
    if protocol:
        if not (benchmark := next((name for name in PROTOCOLS if name.lower().startswith(protocol.lower())), None)):
            raise InputError(f"there is no protocol {protocol!r}; choose from {', '.join(PROTOCOLS)}")
        if sequence.labels.rows is None:
            raise InputError(
                f"{benchmark}'s protocol needs a row of bare numbers for each frame, unlike {sequence.truth_file}"
            )
        sequence = sequence._replace(labels=sequence.labels._replace(benchmark=benchmark))
    own = PROTOCOLS.get(sequence.labels.benchmark)
    return with_size(sequence) if own and own.needs_size and can_score(sequence.truth) else sequence


def _performed(
    trials: list[Trial], out: Path | None, jobs: int | None, scheduler: str | None, timeout: float, progress: Progress
) -> _Outcomes:
    store = Store(out) if out and trials else None
    outcomes: _Outcomes = {trial.key: saved for trial in trials if store and (saved := store.load(trial))}
    # The longest go first, so that no core is left with one at the end.
    waiting = sorted((trial for trial in trials if trial.key not in outcomes), key=lambda trial: -trial.sequence.length)
    with (
        lock_outputs([out / "scores.csv"] if out and store else []),
        closing(Workers(timeout, reuse=not scheduler)) as workers,
        closing(spread(workers, waiting, jobs, scheduler)) as done,
    ):
        for trial, outcome in progress(done, len(waiting)):
            if isinstance(outcome, Run):
                if store:
                    store.save(trial, outcome)
                outcome = outcome._replace(files={})
            elif store:
                store.discard(trial)
            outcomes[trial.key] = outcome
    return outcomes


def _enter(
    evaluation: Evaluation, name: str, outcomes: Iterable[tuple[Sequence, list[Run | Failure]]], out: Path | None
) -> None:
    """Score one tracker, and pack its runs on test sets for their servers."""
    attempts, failures, packs = {}, dict[str, Failure](), defaultdict[str, dict[str, str]](dict)
    for sequence, own in outcomes:
        if failure := next((one for one in own if isinstance(one, Failure)), None):
            failures[sequence.name] = failure
        if can_score(sequence.truth):
            attempts[sequence.name] = [Attempt.of(sequence, one) for one in own]
        elif sequence.labels.benchmark in SERVED and sequence.name not in failures:
            packs[sequence.labels.benchmark] |= submission_files(sequence, [one for one in own if isinstance(one, Run)])
    evaluation.trackers[name] = Standing.of(evaluation.sequences, attempts, failures)
    if out and not failures:  # a server would score what is missing as zero
        evaluation.submissions += [
            write_submission(out, name, benchmark, own.items()) for benchmark, own in packs.items()
        ]


def _check(name: str) -> None:
    check_name(name)
    if name in PRESETS and settings_of(name).taught:
        weights()  # once, and with no trial's clock running
    if ":" in parsed(name)[0]:
        if name.startswith("__main__:"):
            raise InputError(f"{name} runs in a process of its own, so it must live in a module that can be imported")
        sys.path.append(str(Path.cwd()))
        try:
            load_class(name)
        finally:
            sys.path.remove(str(Path.cwd()))
