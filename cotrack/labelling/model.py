"""A trained labeller, and its file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from cotrack.labelling import ensemble, transfer
from cotrack.labelling.familiarity import known_chance
from cotrack.labelling.features import WORD_VIEWS, Described, checked_views
from cotrack.labelling.vectors import Arrays, as_vectors, vocabulary
from cotrack.scaling import unit
from cotrack.utils.archives import opened_archive, save_archive
from cotrack.utils.paths import FileName

VERSION = 2  # covers the views' definitions too: a model is useless with other features
_METHODS = {"ensemble": ensemble.probabilities, "transfer": transfer.probabilities}


@dataclass
class Model:
    method: Literal["ensemble", "transfer"]
    classes: list[str]
    views: tuple[str, ...]
    image_model: str
    words: Arrays = field(default_factory=dict)
    parts: dict[str, Arrays] = field(default_factory=dict)  # by view

    def learn_words(self, described: Described) -> None:
        """From the first files that have descriptors. After that the words stay, so that counts stay comparable."""
        for view in set(self.views) & set(WORD_VIEWS):
            if not len(self.words.get(view, ())):
                self.words[view] = vocabulary(described.views[view])

    def vectors(self, described: Described) -> Arrays:
        return {view: as_vectors(described.views[view], self.words.get(view)) for view in self.views}

    def probabilities(self, vectors: Arrays) -> np.ndarray:
        return _METHODS[self.method](self.parts, vectors)

    def known_chance(self, vectors: Arrays) -> np.ndarray:
        """That each clip belongs to any of the classes."""
        scaled = {view: unit(own) for view, own in vectors.items()} if self.method == "transfer" else vectors
        return known_chance(self.parts, scaled)


def save_model(model: Model, path: FileName) -> None:
    arrays = {f"{view} {name}": array for view, part in model.parts.items() for name, array in part.items()}
    arrays |= {f"{view} words": words for view, words in model.words.items()}
    header = {"method": model.method, "classes": model.classes, "views": model.views, "image_model": model.image_model}
    save_archive(Path(path), "model", VERSION, header, arrays)


def load_model(path: FileName) -> Model:
    with opened_archive(Path(path), "model", VERSION) as (header, arrays):
        model = Model(
            header["method"],
            list(map(str, header["classes"])),
            checked_views(header["views"]),
            str(header["image_model"]),
        )
        for key, array in arrays.items():
            view, name = key.split()
            if name == "words":
                model.words[view] = array
            else:
                model.parts.setdefault(view, {})[name] = array
        blank = {view: np.zeros((1, len(model.parts[view]["centre"]))) for view in model.views}
        if model.probabilities(blank).shape != (1, len(model.classes)) or model.known_chance(blank).shape != (1,):
            raise ValueError
    return model
