import tracemalloc

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cotrack import Box, Tracks

FRAME = st.integers(0, 100)


@given(st.lists(st.tuples(FRAME, st.integers(1, 3), st.booleans())), FRAME, FRAME)
def test_tracks_hold_what_a_dictionary_would(rows, start, stop):
    tracks, plain = Tracks(), {}
    for frame, target, seen in rows:
        plain[frame, target] = Box(frame, target, 1, 1) if seen else None
        tracks.set_time(frame, frame / 10)
        tracks.set(frame, target, plain[frame, target], 0.5)
    tracks.clear(2, range(start, stop))
    plain = {key: box for key, box in sorted(plain.items()) if key[1] != 2 or not start <= key[0] < stop}
    for held in (tracks, Tracks.from_array(tracks.to_numpy())):
        assert [((row.frame, row.id), row.box) for row in held] == list(plain.items())
        assert (len(held), held.ids) == (len(plain), sorted({target for _, target in plain}))
    assert tracks.of(1, range(start, stop)).frames.tolist() == [f for f, i in plain if i == 1 and start <= f < stop]
    assert (
        tracks.last_seen(3, stop) == [None, *(box for (f, i), box in plain.items() if i == 3 and box and f <= stop)][-1]
    )


def test_memory_follows_the_rows_and_not_the_last_frame(cotrack, tmp_path):
    rows = np.array(
        [(100_000 + target + step, 0, target, 1, 1, 9, 9, 1) for target in range(1, 201) for step in range(3)]
    )
    np.savetxt(tmp_path / "t.csv", rows, "%d", ",", header="frame,time,id,x,y,w,h,confidence", comments="")
    cotrack("score", tmp_path / "t.csv", tmp_path / "none.csv")  # imports
    tracemalloc.start()
    assert cotrack("score", tmp_path / "t.csv", tmp_path / "t.csv").exit_code == 0
    assert len(Tracks.from_array(rows.astype(float))) == 600
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * 100_000  # less than a byte for each id and frame
