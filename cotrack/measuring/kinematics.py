"""A work's tracks as quantities over time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

import numpy as np

from cotrack.errors import InputError
from cotrack.measuring.background import background_camera
from cotrack.measuring.duplicate_frames import correct_duplicate_frames
from cotrack.measuring.geometry import Camera, magnification, mapped, slopes, to_world
from cotrack.measuring.motion import Course, Motion
from cotrack.measuring.rotation import Turning
from cotrack.measuring.smoothing import smoothed
from cotrack.measuring.zones import inside
from cotrack.project.calibration import Calibration
from cotrack.project.reading import pictures_of
from cotrack.tracks import DOUBTFUL, Frames, Table, Track, Tracks
from cotrack.video.frames import Picture, Source

DOUBT_POWER = 4  # a doubtful frame's weight falls with this power of its confidence
LEAST_WEIGHT = 0.01
ROTATION_UP_TO = 2000  # frames: a longer video is read for the rotation only on request
_CLOCK_TICK = 1e-3  # seconds, to which some containers round their times

Read = Callable[[Frames, str], Iterable[Picture]]  # these frames, for this purpose


def is_short(tracks: Tracks) -> bool:
    return bool(np.isfinite(tracks.times).sum() <= ROTATION_UP_TO)


def reader(source: Source) -> Read:
    def read(frames: Frames, _: str) -> Iterator[Picture]:
        with closing(pictures_of(source, range(0), set(frames.tolist()), int(frames[0]), int(frames[-1]))) as pictures:
            yield from pictures

    return read


class Survey:
    """Some tracks under a calibration. `read` is needed for the background, unless its `camera` is known already."""

    def __init__(
        self, tracks: Tracks, calibration: Calibration, read: Read | None = None, camera: Camera | None = None
    ) -> None:
        self._about, self._calibration, self._read = tracks.about, calibration.checked(), read
        self._tracks = {target: tracks.of(target) for target in tracks.ids}
        if not self._tracks:
            raise InputError("there is no track to measure")
        named = (
            ("reference", [calibration.references]),
            ("angle", calibration.angles),
            ("distance", calibration.pairs),
        )
        for what, groups in named:
            for target in {target for ids in groups for target in ids} - self._tracks.keys():
                raise InputError(f"the {what} names target {target}, but the ids are {', '.join(map(str, tracks.ids))}")
        self.ids = [target for target in tracks.ids if target not in calibration.references]
        if not self.ids:
            raise InputError("every target is a reference, which leaves nothing to measure")
        self._frames = np.unique(np.concatenate([track.frames for track in self._tracks.values()]))
        self._times = self._frames / calibration.fps if calibration.fps else _times(tracks, self._frames)
        is_kept, times = correct_duplicate_frames(self._tracks.values(), self._frames, self._times)
        if not is_kept.all():
            kept_rows = {id_: is_kept[self._frames.searchsorted(one.frames)] for id_, one in self._tracks.items()}
            self._tracks = {id_: one.rows(kept_rows[id_]) for id_, one in self._tracks.items() if kept_rows[id_].any()}
            self.ids = [id_ for id_ in self.ids if id_ in self._tracks]
            self._frames, self._times = self._frames[is_kept], times[is_kept]
        self.camera = self._camera(tracks, camera)
        self.world = to_world(calibration, self.camera)

    def motion(self, ids: Iterable[int] | None = None, rotation: bool = False) -> Motion:
        """Of these targets, or of all but the references."""
        courses = {target: self._course(target) for target in (self.ids if ids is None else ids)}
        if rotation:
            self._turn(courses)
        return Motion(courses, self._calibration.length_unit, self._about, self._calibration.scale_error)

    def _camera(self, tracks: Tracks, known: Camera | None) -> Camera:
        calibration, frames = self._calibration, self._frames
        if calibration.references:
            references = {target: self._tracks[target] for target in calibration.references}
            return Camera.from_references(frames, references, calibration.pixel_aspect)
        if not calibration.background:
            return Camera.still(frames)
        if known and np.array_equal(known.frames, frames):
            return known
        assert self._read
        return background_camera(self._read(frames, "Following the background"), frames, tracks)

    def _placed(self, track: Track) -> tuple[Table, Table, Table]:
        """Its centres in the steadied picture, the Jacobians from its frames to the world, and its weights."""
        rows = self._frames.searchsorted(track.frames)
        matrices, sure = self.camera.matrices[rows], np.minimum(track.confidences, self.camera.confidences[rows])
        steady, weights = mapped(matrices, track.centres), ((sure / DOUBTFUL) ** DOUBT_POWER).clip(LEAST_WEIGHT, 1)
        return steady, slopes(self.world @ matrices, track.centres), weights

    def _course(self, target: int) -> Course:
        track, calibration = self._tracks[target], self._calibration
        steady, jacobians, weights = self._placed(track)
        times, places = self._times[self._frames.searchsorted(track.frames)], mapped(self.world, steady)
        weights, seen = weights / magnification(jacobians), np.isfinite(places[:, 0])
        derived = np.full((len(times), 7), np.nan)
        if seen.any():
            path, velocities, accelerations, _ = smoothed(times[seen], places[seen], weights[seen])
            distances, speeds = np.r_[0, np.hypot(*np.diff(path, axis=0).T).cumsum()], np.hypot(*velocities.T)
            ahead = np.nan_to_num(((places[seen] - path) * velocities).sum(1) / np.maximum(speeds, 1e-300))
            derived[seen] = np.c_[velocities, accelerations, speeds, distances, distances + ahead]
        columns = {"frame": track.frames.astype(float), "time": times, "x": places[:, 0], "y": places[:, 1]}
        columns |= dict(zip(("vx", "vy", "ax", "ay", "speed", "distance"), derived.T, strict=False))
        columns |= {"rotation": np.full(len(times), np.nan), "confidence": track.confidences}
        for ids in (*calibration.angles, *calibration.pairs):
            if target in ids:
                name = "_".join(["angle" if len(ids) == 3 else "distance", *map(str, ids)])
                columns[name] = self._between(ids, track.frames)
        for name, zone in calibration.zones:
            columns[f"in_{name}"] = inside(steady, self.camera.steady(zone), track.sides)
        return Course(columns, weights, derived[:, -1])

    def _between(self, ids: tuple[int, ...], frames: Frames) -> Table:
        """The distance of two targets, or the angle at the second of three."""
        matrices = self.camera.matrices[self._frames.searchsorted(frames)]
        first, second, *third = (
            mapped(self.world, mapped(matrices, self._tracks[target].at(frames).centres)) @ (1, 1j) for target in ids
        )
        arm = first - second
        return np.asarray(np.abs(np.angle(arm * (third[0] - second).conj(), deg=True) if third else arm))

    def _turn(self, courses: dict[int, Course]) -> None:
        """Rings are laid out in the world, so neither a slant nor the camera's roll counts as a turn."""
        due = defaultdict(list)
        for target, course in courses.items():
            track, turning = self._tracks[target], Turning()
            (across, slant), (tilt, down) = (jacobians := self._placed(track)[1]).transpose(1, 2, 0)
            radii = track.sides / 2 / magnification(jacobians)
            axes = np.array([[down, -slant], [-tilt, across]]) * radii * np.sign(across * down - slant * tilt)
            for row, centre in enumerate(track.centres):
                if np.isfinite(radii[row]):
                    due[int(track.frames[row])].append((course, row, turning, centre, axes[..., row]))
        assert self._read
        for picture in self._read(np.array(sorted(due)), "Measuring rotation") if due else ():
            for course, row, turning, centre, own in due[picture.number]:
                course.columns["rotation"][row] = np.degrees(turning.update(picture.image, centre, own))


def _times(tracks: Tracks, frames: Frames) -> Table:
    times = tracks.times[frames]
    if np.isnan(times).any():
        raise InputError(f"frame {frames[np.isnan(times)][0]} has no time; state the frames a second (fps)")
    for row in np.flatnonzero(np.diff(times) <= 0)[:1]:
        raise InputError(
            f"time does not go on from frame {frames[row]} to {frames[row + 1]}; state the frames a second (fps)"
        )
    if len(frames) < 3:
        return times
    even = np.polynomial.Polynomial.fit(frames, times, 1)(frames)
    rounded = np.abs(times / _CLOCK_TICK - (times / _CLOCK_TICK).round()).max() < 1e-4
    tolerance = min(0.6 * _CLOCK_TICK if rounded else 0, np.diff(times).min() / 4)
    return np.asarray(even - even[0] + times[0] if 1e-9 < np.abs(even - times).max() < tolerance else times)
