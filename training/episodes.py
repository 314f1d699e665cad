"""Running the tracker through random scenes, and logging each candidate with what was true of it."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random

import numpy as np

from cotrack.box import Box
from cotrack.ramp import ramp
from cotrack.tracker.moment import Moment
from cotrack.tracker.policy import Row, inputs
from cotrack.tracker.presets import Settings
from cotrack.tracker.target import Target
from training import mishaps
from training.scenes import Scene, toy

LENGTH, LONGEST = 130, 450  # frames of a scene with mishaps, and at most of one without
NATURAL, TOYS = 0.22, 0.36  # shares of the scenes
MISHAPS = {
    mishaps.covered: 8,
    mishaps.dissolved: 2.5,
    mishaps.relit: 2.5,
    mishaps.refilmed: 3.5,
    mishaps.transformed: 3,
}
ON_TARGET = 0.08, 0.35  # the overlaps between which a box comes to count as on the target
SHOWING = 0.1, 0.45  # and the shares of the target that show


def staged(clip: Scene, other: Scene, random: Random) -> tuple[Scene, bool]:
    """From any frame of the clip, either way and at some speed; and whether it is left as it was filmed."""
    kind, whole = random.random(), np.flatnonzero(clip.shown == 1)
    start = random.choice([0, *random.choices(whole, k=3)])
    stride = random.choice([1, 1, 1, -1, -1, 2, -2, 3] + [0.3] * (kind > NATURAL))
    if kind < NATURAL:
        room = max((len(clip.boxes) - start if stride > 0 else start) // abs(stride), 60)
        return clip.at(start + stride * np.arange(min(room, LONGEST))), True
    scene = clip.at(start + stride * np.arange(LENGTH))
    other = other.at(random.choice(np.flatnonzero(other.shown == 1)) + np.arange(LENGTH))
    if kind > 1 - TOYS:
        if random.random() < 0.8:
            return toy(scene.at(np.arange(random.choice([12, 12, 12, 40]))), other, random), False
        scene = toy(scene, other, random)
    if random.random() < 0.25:
        scene = mishaps.twinned(scene, other, random)
    for mishap in dict.fromkeys(random.choices(list(MISHAPS), list(MISHAPS.values()), k=random.choice([1, 1, 1, 2]))):
        scene = mishap(scene, other, random)
    return scene, False


def logged(scene: Scene, presets: Mapping[str, Settings], seed: int) -> Iterator[tuple[str, Row]]:
    """A preset's name and a candidate's inputs, with the labels `on` and `fits`. Only one that is reported can fit."""
    first, size = Moment(scene.frame(0)), scene.size
    targets = {name: Target(settings, first, Box(*scene.boxes[0].tolist()), seed) for name, settings in presets.items()}
    for number in range(1, len(scene.boxes)):
        moment, shown = Moment(scene.frame(number)), float(scene.shown[number])
        truth = Box(*scene.boxes[number].tolist()).clipped(*size)
        for name, target in targets.items():
            standing, vetting = target.state.standing, target.vet(target.survey(moment))
            result, rows = target.commit(vetting), [one.row for one in vetting.candidates]
            for index, candidate in enumerate(vetting.candidates if shown >= 0 else ()):
                if not candidate.row["refused"]:
                    found = index == vetting.decision.taken and not result.lost
                    overlap = (result.box if found else candidate.seen.pose.box).clipped(*size).overlap(truth)
                    on = ramp(overlap, *ON_TARGET) * ramp(shown, *SHOWING)
                    fits = float(overlap > 0.5 and shown > SHOWING[0]) if found else np.nan
                    yield name, {**inputs(standing, rows, index), "on": on, "fits": fits}


def tables_of(
    clips: Sequence[Scene], odds: Sequence[float], presets: Mapping[str, Settings], count: int, random: Random
) -> dict[str, np.ndarray]:
    """For each preset, a row for each candidate in this many scenes. Some policies are bolder, and some more wary."""
    tables: dict[str, list[np.ndarray]] = {name: [] for name in presets}
    for clip in random.choices(clips, odds, k=count):
        scene, natural = staged(clip, random.choice([one for one in clips if one is not clip]), random)
        if not scene.shown[0] > 0.7:
            continue
        bolder = random.choice([0.5, 1, 1, 1.4])
        varied = {
            name: one._replace(
                policy=one.policy._replace(keep=one.policy.keep / bolder**2, regain=one.policy.regain / bolder**0.5)
            )
            for name, one in presets.items()
        }
        rows = list(logged(scene, varied, random.randrange(1000)))
        for name, parts in tables.items():
            if own := [
                {**row, "natural": natural, "scene": len(scene.boxes)} for preset, row in rows if preset == name
            ]:
                names = sorted(own[0].keys() - {"bystander"})
                parts.append(np.array([tuple(map(row.get, names)) for row in own], [(one, "f4") for one in names]))
    return {name: np.concatenate(parts) for name, parts in tables.items()}
