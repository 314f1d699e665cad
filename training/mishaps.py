"""Mishaps staged on a scene. Each is also given another scene to take pictures from."""

import math
from random import Random

import cv2
import numpy as np

from cotrack.pixels import Image
from training.scenes import Scene, pasted, sprite, texture


def _spell(scene: Scene, random: Random, slowest: int) -> tuple[np.ndarray, np.ndarray]:
    """By frame, from 0 to 1: how far something has come, and how far it has gone again."""
    times = np.arange(len(scene.boxes))
    start, coming = random.randint(4, 35), random.choice([1, random.uniform(2, 10), random.uniform(5, slowest)])
    end, going = start + coming + random.randint(5, 40), random.choice([1, random.uniform(1, 15)])
    return ((times - start) / coming).clip(0, 1), ((times - end) / going).clip(0, 1)


def _aged(scene: Scene, away: np.ndarray, random: Random) -> Scene:
    """At times the target changes while it is away, as time runs faster then."""
    return scene.at(np.cumsum(1 + away * random.choice([0, 0, 1, 4])) - 1)


def _heading(random: Random) -> np.ndarray:
    angle = random.uniform(0, math.tau) if random.random() < 0.4 else random.randrange(4) * math.pi / 2
    direction = np.array([math.cos(angle), math.sin(angle)])
    return np.asarray(direction / abs(direction).max())


def _shares_within(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    ends = np.minimum(boxes[:, :2] + boxes[:, 2:], others[..., :2] + others[..., 2:])
    return np.asarray(((ends - np.maximum(boxes[:, :2], others[..., :2])).clip(0) / boxes[:, 2:]).prod(1).clip(0, 1))


def covered(scene: Scene, other: Scene, random: Random) -> Scene:
    """Something slides over the target, wholly or in part, or stands in its way."""
    come, gone = _spell(scene, random, 80)
    scene, during = _aged(scene, (come == 1) & (gone == 0), random), (come == 1) & (gone == 0)
    boxes, size = (
        scene.boxes,
        random.choice([0.7, 1.15, 1.3, 1.5, 2.2]) * np.exp([random.gauss(0, 0.1) for _ in range(2)]),
    )
    centres, sides = boxes[:, :2] + boxes[:, 2:] / 2, boxes[during, 2:].max(0) * size
    if random.random() < 0.5:  # it comes to rest over the target's path
        centres, sides = centres[during].mean(0) + 0 * centres, sides + np.ptp(centres[during], axis=0)
    way = (come - 1 + random.choice([1, -1]) * gone)[:, None] * _heading(random)
    covers = np.c_[centres + way * (sides + boxes[:, 2:]) / 2 - sides / 2, sides + 0 * centres]
    there = (come > 0) & (gone < 1)
    if random.random() < 0.15 and _shares_within(boxes[:1], covers[during][0]) < 0.1:
        covers[:], there[:] = covers[during][0], True
    width, height = (min(max(round(side), 4), 200) for side in sides)
    source = random.choice([other, other, scene]).frame(0)
    patch = cv2.getRectSubPix(
        source, (width, height), [random.uniform(0.1, 0.9) * side for side in source.shape[1::-1]]
    )
    whole = cv2.resize(other.frame(0), (width, height), interpolation=cv2.INTER_AREA)
    picture = random.choice([patch, patch, whole, other.cut_out(0, False)[..., :3], texture(random, width, height)])
    thing, drift = sprite(picture, False), random.choice([0, 0, random.uniform(-1.5, 1.5)])

    def cover(at: int, frame: Image) -> Image:
        return pasted(frame, np.roll(thing, round(drift * at), 1), covers[at, None]) if there[at] else frame

    return scene.changed(cover)._replace(shown=scene.shown * (1 - there * _shares_within(boxes, covers)))


def dissolved(scene: Scene, other: Scene, random: Random) -> Scene:
    """A cut or a dissolve to another clip, and back."""
    come, gone = _spell(scene, random, 80)
    scene, shares = _aged(scene, come - gone == 1, random), come - gone

    def mixed(at: int, frame: Image) -> Image:
        if not shares[at]:
            return frame
        return cv2.addWeighted(frame, 1 - shares[at], cv2.resize(other.frame(at), frame.shape[1::-1]), shares[at], 0)

    return scene.changed(mixed)._replace(shown=scene.shown * (1 - shares))


def twinned(scene: Scene, other: Scene, random: Random) -> Scene:
    """A look-alike stands or drifts nearby."""
    thing = scene.cut_out(random.choice([0, *np.flatnonzero(scene.shown == 1)[::20]]), random.random() < 0.5)
    thing, boxes = np.ascontiguousarray(thing[:, :: random.choice([1, -1])]), scene.boxes
    drift = np.arange(len(boxes))[:, None] * _heading(random) * random.choice([0, 0.02])
    twins = boxes.copy() if random.random() < 0.5 else boxes[0] + 0 * boxes
    twins[:, :2] += (_heading(random) * random.uniform(1.2, 3.5) + drift) * boxes[0, 2:]
    scene = scene.changed(lambda at, frame: pasted(frame, thing, twins[at, None]))
    return scene._replace(shown=np.where(_shares_within(boxes, twins) > 0.5, np.nan, scene.shown))


def relit(scene: Scene, other: Scene, random: Random) -> Scene:
    """The exposure or the white balance changes, or flickers; or the edge of a shadow passes."""
    come, gone = _spell(scene, random, 30)
    shares = come - gone if random.random() < 0.85 else np.array([random.random() for _ in come])
    shares = 1 - shares if random.random() < 0.35 else shares
    tint = random.choice([0, 0.1, 0.25])
    change = random.uniform(-1.4, 0.5) + np.array([random.gauss(0, tint) for _ in range(3)])
    heading, edged = _heading(random), random.random() < 0.45

    def lit(at: int, frame: Image) -> Image:
        if not edged:
            return cv2.transform(frame, np.diag(np.exp(change * shares[at])))
        (x, y, w, h), shadow = scene.boxes[at], np.zeros(frame.shape[:2], np.uint8)
        edge, along = (x + w / 2, y + h / 2) + heading * (w, h) * 3 * (shares[at] - 0.5), heading[::-1] * (2000, -2000)
        corners = np.array([edge + along, edge - along, edge - along - 3000 * heading, edge + along - 3000 * heading])
        cv2.fillConvexPoly(shadow, corners.astype(np.int32), 1)
        return cv2.copyTo(cv2.transform(frame, np.diag(np.exp(change))), shadow, frame.copy())

    return scene.changed(lit)


def transformed(scene: Scene, other: Scene, random: Random) -> Scene:
    """The target turns, stretches and changes colour until little of its first look is left, but it stays in view."""
    shares = (
        _spell(scene, random, 80)[0]
        if random.random() < 0.3
        else (np.arange(len(scene.boxes)) / random.uniform(30, 120)).clip(0, 1)
    )
    shares = np.convolve(np.pad(shares, (11, 0)), np.ones(12) / 12, "valid")
    turn, stretch = random.choice([0, random.uniform(-1.5, 1.5)]), np.array([random.gauss(0, 0.35) for _ in range(2)])
    colours = np.eye(3)[random.sample(range(3), 3)] * random.uniform(0.6, 1.2)
    repainting = random.choice(
        [np.eye(3, 4), np.c_[colours, [0] * 3], np.c_[-0.6 * colours.sum(0) / 3 + 0.9 * colours, [40] * 3]]
    )
    centres, matrices = scene.boxes[:, :2] + scene.boxes[:, 2:] / 2, []
    for centre, share in zip(centres, shares, strict=True):
        shape = cv2.getRotationMatrix2D((0, 0), math.degrees(turn * share), 1)[:, :2] * np.exp(stretch * share)
        matrices.append(np.c_[shape, centre - shape @ centre])
    sides = np.linalg.norm(np.array(matrices)[:, :, :2] * scene.boxes[:, None, 2:], axis=2)

    def changed(at: int, frame: Image) -> Image:
        moved = cv2.warpAffine(frame, matrices[at], frame.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        return cv2.transform(moved, np.eye(3, 4) + shares[at] * (repainting - np.eye(3, 4)))

    return scene.changed(changed)._replace(boxes=np.c_[centres - sides / 2, sides])


def refilmed(scene: Scene, other: Scene, random: Random) -> Scene:
    """The camera zooms, shakes and blurs, is knocked, or turns away and back."""
    (come, gone), size, kind = _spell(scene, random, 40), np.array(scene.size), random.random()
    zooms = np.exp((come - gone * random.randrange(2)) * random.uniform(-0.85, 0.85) * (kind < 0.45))[:, None]
    pivot = size / 2 + (
        scene.boxes[come.argmax(), :2] + scene.boxes[come.argmax(), 2:] / 2 - size / 2
    ) * random.uniform(0.5, 1)
    shifts = pivot * (1 - zooms)
    if kind > 0.65:
        scene = _aged(scene, come - gone == 1, random)
        shifts += (
            (come - gone)[:, None] * _heading(random) * random.uniform(0.1, 0.8)
            + gone[:, None] * 0.15 * _heading(random)
        ) * size
    elif kind > 0.45:
        shifts += (
            (come - gone)[:, None]
            * random.uniform(0.005, 0.04)
            * size
            * [[random.gauss(0, 1), random.gauss(0, 1)] for _ in come]
        )
    streaks = (abs(np.gradient(shifts, axis=0)) * random.uniform(0, 0.6) * (kind > 0.45)).clip(0, 20).astype(int) + 1
    border = random.choice([cv2.BORDER_REPLICATE, cv2.BORDER_CONSTANT])

    def filmed(at: int, frame: Image) -> Image:
        moved = cv2.warpAffine(frame, np.c_[zooms[at] * np.eye(2), shifts[at]], frame.shape[1::-1], borderMode=border)
        return cv2.blur(moved, streaks[at].tolist())

    boxes = scene.boxes * zooms + np.c_[shifts, 0 * shifts]
    return Scene(scene.changed(filmed).frame, boxes, scene.shown * _shares_within(boxes, np.r_[0, 0, size]))
