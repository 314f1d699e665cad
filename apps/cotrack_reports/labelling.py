"""A labelling as CSV, and as a contact sheet."""

import csv
import os
from pathlib import Path
from typing import TextIO
from urllib.parse import quote

import numpy as np

from cotrack.formats.text import escape_formula
from cotrack.labelling import Labelling
from cotrack_reports.page import data_url, write_page

_MOST_SHOWN = 300  # of each class; the rest are its surest


def write_labels(labelling: Labelling, file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["file", "label", "confidence", *(f"score_{name}" for name in labelling.model.classes)])
    numbers = np.c_[labelling.confidences, labelling.scores].tolist()
    for name, label, scores in zip(labelling.files, labelling.labels, numbers, strict=True):
        writer.writerow([escape_formula(name), escape_formula(label), *(f"{score:.6g}" for score in scores)])


def write_contact_sheet(labelling: Labelling, clips: Path, path: Path) -> None:
    labels, confidences = np.array(labelling.labels), labelling.confidences
    folder = Path(os.path.relpath(clips, path.parent)).as_posix()

    def card(row: int) -> dict[str, str]:
        name = labelling.files[row]
        note = "given" if name in labelling.given else f"{confidences[row]:.0%}"
        link = quote(os.fsencode(f"{folder}/{name}"))
        return {
            "name": name,
            "label": labels[row] or f"nearest {labelling.model.classes[labelling.scores[row].argmax()]}",
            "note": note,
            "link": link,
            "picture": data_url(labelling.thumbnails[row], "jpeg"),
        }

    order = np.argsort(confidences, kind="stable")
    members = {name: order[labels[order] == name] for name in labelling.model.classes}
    strangers = order[labels[order] == ""]
    write_page(
        path,
        "contact_sheet.html",
        problems=[f"Left out: {cause}" for cause in labelling.unreadable.values()],
        suggested=[card(labelling.files.index(name)) for name in labelling.worth_labelling],
        strangers=(len(strangers), list(map(card, strangers[:_MOST_SHOWN]))),
        classes=[(name, len(rows), list(map(card, rows[:_MOST_SHOWN]))) for name, rows in members.items()],
    )
