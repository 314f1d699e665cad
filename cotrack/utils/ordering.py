"""Finding files in folders, and putting them in the order that their names mean."""

import os
import re
from collections.abc import Collection
from itertools import pairwise
from pathlib import Path

import numpy as np

from cotrack.errors import InputError

_DIGITS = re.compile(r"\d+")
_NUMBER = re.compile(r"((?<![^_= ])-)?(\d+)(?:(?<![\d][.,]\d)[.,](\d+)(?![.,]?\d))?(e-\d+)?")
_EVEN = 0.05  # steps that differ by less than this share of the usual one are equal


def natural_key(name: str) -> tuple[str, str]:
    """Sorts as people count: img2 before img10."""
    return _DIGITS.sub(lambda number: number[0].zfill(24), name.casefold()), name


def names_in(folder: Path, suffixes: Collection[str], nested: bool = False) -> list[str]:
    """The files with these suffixes in any letter case, in natural order. Hidden ones are left out."""
    names = []
    for entry in os.scandir(folder):
        name = entry.name
        if name.startswith("."):
            continue
        if entry.is_dir():
            if nested and not entry.is_symlink():
                names += [f"{name}/{inner}" for inner in names_in(folder / name, suffixes, nested)]
        elif name[name.rfind(".") :].lower() in suffixes:
            names.append(name)
    return sorted(names, key=natural_key)


def in_time_order(folder: Path, names: list[str]) -> list[str]:
    """`names`, which are in natural order, reordered if they hold times such as 0.04 or -12."""
    stems = {name: name.rpartition(".")[0].casefold() for name in names}
    if not re.search(r"\d[.,]\d|\de-\d|(^|[_= ])-\d", "\n".join(stems.values()), re.MULTILINE):
        return names
    found = {name: list(_NUMBER.finditer(stem)) for name, stem in stems.items()}
    # A dash that every name has in one place is a separator, not a sign.
    dashes = set.intersection(*({at for at, number in enumerate(own) if number[1]} for own in found.values()))

    def values(name: str) -> list[float]:
        numbers = (float(number[0].replace(",", ".")) for number in found[name])
        return [abs(value) if at in dashes else value for at, value in enumerate(numbers)]

    def key(name: str) -> list[tuple[str, float]]:
        return list(zip(_NUMBER.split(stems[name])[::5], [*values(name), -np.inf], strict=True))

    timed = sorted(names, key=key)
    fractions = [[number[3] for number in own if number[3]] for own in found.values()]
    widths = {len(own[-1]) for own in fractions if own}
    if timed == names or len(widths) < 2:
        return timed
    last = [own[-1] for own in fractions if own]
    counts_up = np.mean([int(after) - int(before) == 1 for before, after in pairwise(last)]) > 0.5
    if counts_up or len({tuple(key(name)) for name in names}) < len(set(stems.values())):  # as v1.9, v1.10
        return names
    steps = np.diff([sum(values(name)) for name in timed])
    if any(re.match(r"0\d", one) for one in last) or (len(steps) > 1 and np.ptp(steps) < _EVEN * np.median(steps)):
        return timed
    if any(re.search(r"\d0$", one) for one in last):  # nobody writes a time as 1.10 beside 1.2
        return names
    first, second = next(pair for pair in zip(names, timed, strict=True) if pair[0] != pair[1])
    raise InputError(
        f"{folder}: {first} comes before {second} if the names count up, and after it if they are decimals;"
        " rename the images so that all have as many digits"
    )
