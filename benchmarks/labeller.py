"""`cotrack label` on new clips, and on 10,000 whose features are cached. Those are random, around nine centres."""

from collections import deque
from pathlib import Path

import numpy as np

from benchmarks.common import Pan, Rows, command, seconds
from cotrack.labelling.embedding import DEFAULT_MODEL
from cotrack.labelling.features import THUMBNAIL, cache_key
from cotrack.utils.cache import open_cache
from cotrack.video.files import VideoFile

_LENGTHS = {"embedding": 768, "hsv": 576, "lbp": 1536, "hog": 288}


def _uncached(folder: Path) -> Rows:
    folder.mkdir()
    clips = [Pan(320, 240, seed).write(folder / f"{seed}.mp4", 1) for seed in range(40)]
    (folder / "once.mp4").unlink()
    (labels := folder / "labels.csv").write_text("file,label\n0.mp4,a\n1.mp4,b\n2.mp4,a\n3.mp4,b\n")
    decoding = seconds(lambda: [deque(VideoFile(str(clip), threads=1).read(), 0) for clip in clips])
    for views in ("hsv,lbp,hog", "embedding"):
        taken, peak = command("label", folder, "--labels", labels, "--views", views, "--out", folder / "out.csv")
        yield (
            f"Labelling 40 new clips ({views})",
            f"{taken:.1f} s, {peak:.0f} MB",
            f"one thread decoding: {decoding:.1f} s",
        )


def measure(folder: Path) -> Rows:
    yield from _uncached(folder / "new")
    random, clips = np.random.default_rng(0), folder / "clips"
    centres = {view: random.normal(size=(9, length)) for view, length in _LENGTHS.items()}
    clips.mkdir()
    with open_cache() as cache:
        for number in range(10_000):
            (clips / f"{number}.mp4").write_text(str(number))
            digest = cache.digest(clips / f"{number}.mp4")
            cache.put(digest + cache_key(THUMBNAIL, DEFAULT_MODEL), np.zeros(4000, np.uint8))
            for view, own in centres.items():
                cache.put(digest + cache_key(view, DEFAULT_MODEL), random.normal(own[number % 9], 3).astype(np.float32))
    (folder / "labels.csv").write_text("file,label\n" + "".join(f"{number}.mp4,{number % 9}\n" for number in range(27)))
    for views in ("embedding", ",".join(_LENGTHS)):
        taken, peak = command(
            "label", clips, "--labels", folder / "labels.csv", "--views", views, "--out", folder / "out.csv"
        )
        yield f"Labelling 10,000 cached clips ({views})", f"{taken:.0f} s, {peak:.0f} MB", ""
