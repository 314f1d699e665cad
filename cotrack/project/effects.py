"""The options of a video effect, and the effect that they describe for a project."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from cotrack.errors import InputError
lazy from cotrack.project.job import frames_between
lazy from cotrack.project.project import Project
lazy from cotrack.rendering.captions import Captions
lazy from cotrack.rendering.effect import Effect
lazy from cotrack.rendering.redaction import Redaction
lazy from cotrack.rendering.reframing import Reframing, compute_crop_size
lazy from cotrack.rendering.regions import compute_coverage
lazy from cotrack.rendering.timeline import ReviewRange, build_timeline
lazy from cotrack.tracks import About
lazy from cotrack.video.frames import Source

# The options that only some effects take.
EFFECT_OPTION_NAMES = {
    "blur": ("margin", "hold"),
    "pixelate": ("margin", "hold"),
    "follow": ("aspect", "zoom"),
    "label": (),
}
DEFAULT_MARGIN = 0.35
DEFAULT_ASPECT = "9:16"
DEFAULT_CRF = 17
MAX_MARGIN, MAX_ZOOM, MAX_CRF = 10, 20, 51


@dataclass(frozen=True)
class EffectOptions:
    """None selects an option's default. `cotrack.render` documents the fields."""

    effect: str
    targets: Sequence[str] = ()
    classes: Sequence[str] = ()
    margin: float | None = None
    hold: float | None = None
    aspect: str | float | None = None
    zoom: float | None = None
    start: int = 0
    end: int | None = None
    crf: int = DEFAULT_CRF

    def __post_init__(self) -> None:
        if self.effect not in EFFECT_OPTION_NAMES:
            raise InputError(f"effect must be one of {', '.join(EFFECT_OPTION_NAMES)}, got {self.effect!r}")
        for name in ("margin", "hold", "aspect", "zoom"):
            if getattr(self, name) is not None and name not in EFFECT_OPTION_NAMES[self.effect]:
                effects = " and ".join(effect for effect, names in EFFECT_OPTION_NAMES.items() if name in names)
                raise InputError(f"{name} applies only to {effects}, not to effect={self.effect!r}")
        limits = {"margin": (0, MAX_MARGIN), "hold": (0, math.inf), "zoom": (1, MAX_ZOOM), "crf": (1, MAX_CRF)}
        for name, (minimum, maximum) in limits.items():
            if (value := getattr(self, name)) is not None and not minimum <= value <= maximum:
                raise InputError(f"{name} must be from {minimum} to {maximum}, got {value!r}")
        frames_between(self.start, self.end, 1)
        self.parse_aspect()

    def parse_aspect(self) -> float:
        """Return the displayed width over height."""
        text, number = str(DEFAULT_ASPECT if self.aspect is None else self.aspect), r"\s*(\d*\.?\d+)\s*"
        match = re.fullmatch(f"{number}(?:[:/x]{number})?", text)
        width, height = map(float, match.groups("1")) if match else (0, 0)
        if not (width and height):
            raise InputError(f"aspect must be a positive ratio such as 9:16 or 1.5, got {self.aspect!r}")
        return width / height

    @property
    def frames(self) -> range:
        """Without `end` it is unbounded, so that reading it detects a truncated file."""
        return frames_between(self.start, self.end, 1)


def create_effect(project: Project, source: Source, options: EffectOptions) -> Effect:
    if project.repairs:
        raise InputError("the work has corrections that are not tracked yet; finish tracking it, then render")
    frame_count, fps = source.count(), source.rate / source.slowed
    source.check_frame_index(max(project.tracks.stop - 1, 0), "the tracks")
    source.check_frame_index(options.start)
    absent_ranges = project.gone()
    timelines = (
        build_timeline(id_, project.tracks.of(id_), frame_count, project.frames, absent_ranges.get(id_, ()))
        for id_ in select_target_ids(project, options)
    )
    if options.effect == "label":
        return Captions(project.tracks, timelines, source.size, fps)
    if options.effect == "follow":
        size = compute_crop_size(source.size, options.parse_aspect() / source.pixel_aspect, options.zoom or 1)
        if all(limit - length < 2 for length, limit in zip(size, source.size, strict=True)):
            raise InputError(
                f"aspect={options.aspect or DEFAULT_ASPECT} is that of the video, so the crop cannot move; "
                "set another aspect, or a zoom above 1"
            )
        return Reframing(timelines, source.size, size, fps)
    margin = DEFAULT_MARGIN if options.margin is None else options.margin
    coverages = (
        compute_coverage(item, source.size, fps, project.frames.step, margin, options.hold) for item in timelines
    )
    return Redaction(project.tracks, coverages, source.size, margin, is_pixelated=options.effect == "pixelate")


def list_renderable_targets(project: Project) -> dict[int, About]:
    """Return the targets that have a box in some frame, including those that the viewer hides."""
    return {id_: project.about(id_) for id_ in project.tracks.ids if not project.tracks.of(id_).lost.all()}


def select_target_ids(project: Project, options: EffectOptions) -> list[int]:
    """Return the targets that `options` names by id, name or class, or all if it names none. Each has a box."""
    if not (abouts := list_renderable_targets(project)):
        raise InputError("no target has a box, so there is nothing to render")
    selected_ids = set[int]()
    for target in options.targets:
        ids = {id_ for id_ in abouts if str(id_) == target}  # an id takes precedence over a numeric name
        if not (ids := ids or {id_ for id_, about in abouts.items() if target and about.name == target}):
            known = ", ".join(f"{id_} ({about.name})" if about.name else str(id_) for id_, about in abouts.items())
            raise InputError(f"there is no target {target!r} with a box; the targets are {known}")
        selected_ids |= ids
    for name in options.classes:
        if not (ids := {id_ for id_, about in abouts.items() if about.kind.casefold() == name.casefold()}):
            known = ", ".join(sorted({about.kind for about in abouts.values()}))
            raise InputError(f"no target has the class {name!r}; the classes are {known}")
        selected_ids |= ids
    return sorted(selected_ids or abouts)


def list_review_ranges(effect: Effect, frames: range) -> list[ReviewRange]:
    """Return the effect's review ranges, clipped to `frames` and in order of their first frame."""
    clipped = (
        item._replace(first=max(item.first, frames.start), last=min(item.last, frames.stop - 1))
        for item in effect.review_ranges
    )
    return sorted((item for item in clipped if item.first <= item.last), key=lambda item: (item.first, item.last))
