"""The three jobs: learn from a few labels, learn from examples, and apply what was learned."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cotrack.errors import InputError
from cotrack.labelling import ensemble, transfer
from cotrack.labelling.embedding import DEFAULT_MODEL
from cotrack.labelling.features import THUMBNAIL, Described, Resources, checked_views, describe
from cotrack.labelling.inputs import clips_in, examples_in, given_labels, one_spelling
from cotrack.labelling.media import is_image
from cotrack.labelling.model import Model
from cotrack.labelling.vectors import Arrays, scikit_learn
from cotrack.scaling import unit
from cotrack.utils.paths import FileName

LABEL_VIEWS = ("embedding",)
ADAPT_VIEWS = ("hog-hof", "embedding")
SUGGESTIONS = 12
_CANDIDATES = 500


@dataclass
class Labelling:
    """Row i of `scores` belongs to `files[i]`, and its columns to `model.classes`. Each row sums to 1.

    Attributes:
        files: relative to the folder of clips.
        known: by file, the chance that it belongs to any of the classes. Below a half, its label is empty.
        given: the user's own labels, by file. Their rows are certain.
        worth_labelling: doubtful clips that are unlike each other, most useful first.
        unreadable: why each file that was left out could not be read.
        thumbnails: a JPEG for each file.
    """

    model: Model
    files: list[str]
    scores: np.ndarray
    known: np.ndarray
    given: dict[str, str]
    worth_labelling: list[str]
    unreadable: dict[Path, str]
    thumbnails: list[bytes]

    @property
    def labels(self) -> list[str]:
        return [
            self.model.classes[index] if known >= 0.5 else ""
            for index, known in zip(self.scores.argmax(1), self.known, strict=True)
        ]

    @property
    def confidences(self) -> np.ndarray:
        return np.asarray(self.scores.max(1) * self.known)


def label(
    clips: FileName,
    labels: FileName | Mapping[str, str],
    views: Sequence[str] | str = LABEL_VIEWS,
    image_model: str = DEFAULT_MODEL,
    resources: Resources | None = None,
) -> Labelling:
    """Label every clip under `clips`, given a few: a CSV of file,label, or a mapping from file to label."""
    folder, names = Path(clips), clips_in(Path(clips))
    given = given_labels(labels if isinstance(labels, Mapping) else Path(labels), folder, names)
    model = Model("ensemble", _classes(list(given.values())), checked_views(views), _located(image_model))
    described = _described(model, [folder / name for name in names], resources)
    known = [given.get(file.relative_to(folder).as_posix()) for file in described.files]
    if unseen := set(model.classes) - set(known):
        raise InputError(f"no clip labelled {min(unseen)} can be read: " + "; ".join(described.unreadable.values()))
    model.learn_words(described)
    vectors, numbers = model.vectors(described), {name: number for number, name in enumerate(model.classes)}
    model.parts, scores = ensemble.train(
        vectors, np.array([numbers.get(name or "", -1) for name in known]), len(numbers)
    )
    return _labelling(model, folder, described, vectors, given, scores)


def adapt(
    model: Model | None,
    examples: FileName,
    clips: FileName,
    views: Sequence[str] | str | None = None,
    image_model: str | None = None,
    resources: Resources | None = None,
) -> Labelling:
    """Teach `model`, or a new one, from one batch. The result holds the new model and its labels for `clips`.

    Args:
        examples: a folder with images and labelled clips in one folder for each class.
        clips: a folder of unlabelled clips like those that the model will be used on.
    """
    wanted = checked_views(views) if views else None, _located(image_model) if image_model else None
    model = copy.deepcopy(model) or Model("transfer", [], wanted[0] or ADAPT_VIEWS, wanted[1] or DEFAULT_MODEL)
    if model.method != "transfer":
        raise InputError("that model was made from a few labels; only one made by adapt can be adapted")
    if wanted[0] not in (None, model.views) or wanted[1] not in (None, model.image_model):
        raise InputError(
            f"the model was made with the views {','.join(model.views)} and {model.image_model}, which cannot change"
        )
    folder, shown = Path(clips), examples_in(Path(examples))
    shown = dict(zip(shown, one_spelling(list(shown.values()), model.classes), strict=True))
    _classes([*model.classes, *shown.values()])
    scikit_learn()
    described = _described(
        model, list(dict.fromkeys([*shown, *(folder / name for name in clips_in(folder))])), resources
    )
    known = [shown.get(file) for file in described.files]
    model.classes += [name for name in _classes([*model.classes, *filter(None, known)]) if name not in model.classes]
    model.learn_words(described)
    vectors = model.vectors(described)
    kinds = np.array(
        [
            transfer.GUESSES if file not in shown else transfer.IMAGES if is_image(file) else transfer.CLIPS
            for file in described.files
        ]
    )
    labels = np.array([model.classes.index(name) if name else -1 for name in known])
    model.parts = transfer.update(model.parts, vectors, labels, kinds, len(model.classes))
    rows = np.flatnonzero(kinds == transfer.GUESSES)
    unlabelled = described._replace(
        files=[described.files[row] for row in rows],
        views={THUMBNAIL: [described.views[THUMBNAIL][row] for row in rows]},
    )
    return _labelling(model, folder, unlabelled, {view: own[rows] for view, own in vectors.items()}, {})


def apply_model(model: Model, clips: FileName, resources: Resources | None = None) -> Labelling:
    """Label every clip under `clips`. A clip's scores do not depend on the others."""
    described = _described(model, [Path(clips) / name for name in clips_in(Path(clips))], resources)
    vectors = model.vectors(described)
    if any(own.shape[1] != len(model.parts[view]["centre"]) for view, own in vectors.items()):
        raise InputError(f"{model.image_model} is not the image model that this model was made with")
    return _labelling(model, Path(clips), described, vectors, {})


def _classes(labels: list[str]) -> list[str]:
    if len(classes := sorted(set(labels))) < 2:
        raise InputError(f"at least two classes are needed, but there is {f'only {classes[0]}' if classes else 'none'}")
    return classes


def _located(image_model: str) -> str:
    return str(Path(image_model).resolve()) if Path(image_model).is_dir() else image_model


def _described(model: Model, files: list[Path], resources: Resources | None) -> Described:
    described = describe(files, model.views, model.image_model, resources or Resources())
    if not described.files:
        raise InputError(f"no clip can be read; for example, {next(iter(described.unreadable.values()))}")
    return described


def _labelling(
    model: Model,
    folder: Path,
    described: Described,
    vectors: Arrays,
    given: dict[str, str],
    scores: np.ndarray | None = None,
) -> Labelling:
    files = [file.relative_to(folder).as_posix() for file in described.files]
    scores = model.probabilities(vectors) if scores is None else scores
    known = model.known_chance(vectors)
    for row, file in enumerate(files):
        if file in given:
            scores[row], known[row] = np.array(model.classes) == given[file], 1
    suggested = [files[row] for row in _worth_labelling(vectors[model.views[-1]], 1 - scores.max(1) * known)]
    return Labelling(
        model,
        files,
        scores,
        known,
        given,
        suggested,
        described.unreadable,
        [jpeg.tobytes() for jpeg in described.views[THUMBNAIL]],
    )


def _worth_labelling(vectors: np.ndarray, doubts: np.ndarray) -> list[int]:
    """Each pick is the clip whose label would settle the most doubt among the clips like it."""
    rows = np.argsort(-doubts)[: min(_CANDIDATES, (doubts > 0).sum())]
    points, left, picks = unit(vectors[rows] - vectors.sum(0) / max(len(vectors), 1)), doubts[rows], list[int]()
    settles = np.maximum(points @ points.T, 0) ** 4
    for _ in range(min(SUGGESTIONS, len(rows))):
        gains = settles @ left
        gains[picks] = -1
        picks.append(int(gains.argmax()))
        left = left * (1 - np.sqrt(settles[picks[-1]]).clip(max=1))
    return [int(rows[pick]) for pick in picks]
