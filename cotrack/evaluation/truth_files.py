"""Reading a truth file, in the form of whichever data set its name and its neighbours point to."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from cotrack.errors import InputError
from cotrack.evaluation.boxfiles import BoxFile, without_empty
from cotrack.evaluation.metrics import Flags, Truth
from cotrack.evaluation.sequences import Labels
from cotrack.formats.text import read_text
from cotrack.tracks import NO_BOX, Table
from cotrack.video.images import images_in, read_image

_VOID = 255  # DAVIS's number for pixels that belong to nothing


def gathered_in(file: Path) -> str:
    """The benchmark, if the file lies where that keeps the truth of all its sequences, or under a frame rate."""
    folder = file.parent
    if folder.parent.name == "anno" and folder.name.upper().startswith("UAV"):
        return folder.name
    if folder.name == "anno" and (
        folder.parent.name.startswith(("TEST", "TRAIN_")) or folder.with_name("frames").is_dir()
    ):
        return "TrackingNet"
    if folder.name in ("30", "240") and file.stem == folder.parent.name:
        return "NfS"
    return "LaSOT" if (folder / "absent" / file.name).is_file() else ""


def read_labels(boxes: BoxFile) -> dict[int, Labels]:
    """By target id."""
    if benchmark := gathered_in(boxes.path):
        return {1: _gathered(boxes, benchmark)._replace(benchmark=benchmark)}
    if numbered := boxes.numbered():
        origin = int(boxes.is_mot)
        return {target: Labels(own, origin, int(own.frames[-1]) + 1, False) for target, own in numbered.items()}
    name = boxes.path.name.lower()
    reader: Callable[[BoxFile], Labels] = (
        _tld if name == "gt.txt" else _mil if name.endswith("_gt.txt") else _otb if "_rect" in name else _vot
    )
    return {1: reader(boxes)}


def labels_of(rows: Table, origin: int, hidden: Iterable[Flags] = ()) -> Labels:
    """Rows of zeros are unlabelled; NaN, or a flag in `hidden`, is "not visible"."""
    boxes, absent = without_empty(rows, origin), np.logical_or.reduce([np.isnan(rows).any(1), *hidden])
    boxes[absent] = np.nan
    labelled = np.isfinite(boxes[:, 0]) | absent
    return Labels(Truth(np.flatnonzero(labelled), boxes[labelled]), origin, len(rows), True, "", rows, absent)


def _flags(path: Path, file: BoxFile, count: int) -> Flags:
    cells = read_text(path).replace(",", " ").split()
    if len(cells) != count or not "".join(cells).isdecimal():
        raise InputError(f"{path} must hold {count} whole numbers, one for each row of {file.path.name}")
    return np.asarray(np.fromiter(map(int, cells), int) != 0)


def _gathered(file: BoxFile, benchmark: str) -> Labels:
    if benchmark == "NfS":
        return _nfs(file)
    rows = file.rows()
    hidden = [_flags(file.path.parent / "absent" / file.path.name, file, len(rows))] if benchmark == "LaSOT" else []
    return labels_of(rows, int(benchmark != "TrackingNet"), hidden)._replace(complete=len(rows) > 1)


def _nfs(file: BoxFile) -> Labels:
    """Its rows are an id, two corners, the frame, and more. At 30 frames a second, the file may be that for 240."""
    try:
        corners = np.loadtxt(file.text.splitlines(), usecols=range(1, 5), ndmin=2)
    except ValueError as error:
        raise InputError(f"{file.path} does not hold NfS's rows: {error}") from None
    slow, fast = file.path.with_suffix(""), file.path.parents[1] / "240" / file.path.name
    if file.path.parent.name == "30":
        count = len(images_in(slow)) if slow.is_dir() else 0
        if len(corners) > 4 * count if count else fast.is_file() and fast.stat().st_size == file.path.stat().st_size:
            corners = corners[::8]
    return labels_of(np.c_[corners[:, :2], corners[:, 2:] - corners[:, :2]], 0)


def _tld(file: BoxFile) -> Labels:
    corners = file.rows()
    return labels_of(np.c_[corners[:, :2], corners[:, 2:] - corners[:, :2] + 1], 1)


def _mil(file: BoxFile) -> Labels:
    """TC128 names its files as MIL does, but keeps its images in img/ and counts pixels from one."""
    return labels_of(file.rows(), int(file.path.with_name("img").is_dir()))


def _otb(file: BoxFile) -> Labels:
    """TLP names its file as OTB does, but has the columns frame, x, y, w, h, lost."""
    rows = file.rows((4, 6))
    if rows.shape[1] == 4:
        return labels_of(rows, 1)._replace(benchmark="OTB")
    if len(gaps := np.flatnonzero(np.diff(rows[:, 0]) != 1)):
        raise InputError(
            f"{file.path}, line {gaps[0] + 2}: frame {rows[gaps[0] + 1, 0]:g} follows {rows[gaps[0], 0]:g}"
        )
    return labels_of(rows[:, 1:5], 1, [rows[:, 5] != 0])


def _vot(boxes: BoxFile) -> Labels:
    """GOT-10k and LaSOT name their file as VOT does, and are told by the files beside it."""
    file, rows = boxes.path, boxes.rows()
    names = "absence.label", "cover.label", "full_occlusion.txt", "out_of_view.txt"
    flags = {name: _flags(own, boxes, len(rows)) for name in names if (own := file.with_name(name)).exists()}
    if "cover.label" in flags:  # it says how much shows
        flags["cover.label"] = ~flags["cover.label"]
    got = file.with_name("meta_info.ini").exists() or file.parent.name.startswith("GOT-10k") or flags.keys() & names[:2]
    benchmark = "GOT-10k" if got else "LaSOT" if flags else "VOT"
    one_based = benchmark != "VOT" or file.with_name("img").is_dir()
    one_based |= len(rows) == 1 and not file.with_name("sequence").exists()
    labels = labels_of(rows, int(one_based), flags.values())
    if benchmark == "VOT" and "nan" in boxes.text.lower():
        benchmark = "VOT long-term"
    return labels._replace(complete=len(rows) > 1, benchmark=benchmark, absent=flags.get("cover.label", labels.absent))


def read_masks(folder: Path) -> dict[int, Labels]:
    """DAVIS's: a picture for each frame, with a colour of its palette for each object."""
    masks, found = images_in(folder), dict[int, Table]()
    for frame, name in enumerate(masks):
        picture = np.atleast_3d(read_image(folder / name))[..., :3]
        rows, columns = np.nonzero(picture.any(2))
        objects = _objects(picture[rows, columns])
        for target in set(np.unique(objects).tolist()) - {_VOID}:
            x, y = columns[objects == target], rows[objects == target]
            box = x.min(), y.min(), np.ptp(x) + 1, np.ptp(y) + 1
            found.setdefault(target, np.array([NO_BOX] * len(masks)))[frame] = box
    if not found:
        raise InputError(f"the masks in {folder} show no object")
    return {
        target: labels_of(boxes, 0)._replace(complete=len(masks) > 1, benchmark="DAVIS")
        for target, boxes in sorted(found.items())
    }


def _objects(colours: np.ndarray) -> np.ndarray:
    """The palette deals a number's bits to red, green and blue in turn, from their top bits down. White is object 1."""
    if colours.shape[1] == 1 or (colours == 255).all():
        return np.where(colours[:, 0] == 255, 1, colours[:, 0])
    bits = np.arange(8)
    return np.asarray(((colours[:, 2 - bits % 3] >> (7 - bits // 3)) & 1) @ (1 << bits))
