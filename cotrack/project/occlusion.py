"""The user's occlusion marks, stored as the per-frame attribute that CVAT files import and export."""

from itertools import pairwise

from cotrack.tracks import About, AttributeChange
from cotrack.video.frames import ENDLESS

_OCCLUDED = "occluded", "1"


def get_occluded_ranges(about: About) -> list[range]:
    return [frames for frames, values in _get_attribute_ranges(about) if _OCCLUDED in values]


def is_occluded(about: About, frame: int) -> bool:
    return any(frame in frames for frames in get_occluded_ranges(about))


def compute_attributes(about: About, frames: range, occluded: bool) -> tuple[AttributeChange, ...]:
    """Return `about.attributes` with the mark set or removed in `frames`. Other attributes keep their values."""
    changes: list[AttributeChange] = []
    for span, values in _get_attribute_ranges(about):
        for start in sorted({span.start, *(edge for edge in (frames.start, frames.stop) if edge in span)}):
            other_values = tuple(value for value in values if value != _OCCLUDED)
            new_values = other_values + (_OCCLUDED,) * occluded if start in frames else values
            if not changes or changes[-1].values != new_values:
                changes.append(AttributeChange(start, new_values))
    return tuple(changes) if any(change.values for change in changes) else ()


def _get_attribute_ranges(about: About) -> list[tuple[range, tuple[tuple[str, str], ...]]]:
    """The first change also applies to the frames before it."""
    changes = about.attributes or (AttributeChange(0, ()),)
    edges = pairwise([0, *(change.frame for change in changes[1:]), ENDLESS])
    return [(range(*edge), change.values) for edge, change in zip(edges, changes, strict=True)]
