import csv

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cotrack as library
from cotrack.project.calibration import Figure
from cotrack.samples.ball import Shot
from cotrack.tracks import Tracks

TIMES = np.arange(60) / 30


def tracks_of(*paths, times=TIMES, confidence=1.0, noise=0.0):
    rows, random, count = [], np.random.default_rng(0), len(times)
    for id_, path in enumerate(paths, 1):
        centres = np.column_stack([np.broadcast_to(axis, count) for axis in path]) + random.normal(0, noise, (count, 2))
        boxes = np.c_[centres - 10, centres * 0 + 20]
        rows.append(np.c_[np.arange(count), times, np.full(count, id_), boxes, np.broadcast_to(confidence, count)])
    return Tracks.from_array(np.vstack(rows))


def falling(times=TIMES):
    return 100 + 50 * times, 20 + 200 * times**2


def test_without_a_scale_it_is_in_pixels_with_y_up():
    motion = library.measure(tracks_of(falling()))
    assert ",".join(motion.columns).startswith("frame,time,id,x,y,vx,vy,ax,ay,speed,distance,rotation")
    assert motion.to_numpy()[30, :10] == pytest.approx(
        [30, 1, 1, 150, -220, 50, -400, 0, -400, np.hypot(50, 400)], abs=1e-6
    )


@pytest.mark.parametrize(
    ("options", "place"),
    [
        ({"scale": (0, 400, 0, 200, 2)}, (1, 3.8)),
        ({"scale": (0, 0, 100, 0, 5), "unit": "cm", "origin": (50, 40)}, (2.5, 1)),
        ({"origin": (50, 40), "x_axis": 180}, (-50, 20)),
        ({"origin": (50, 40), "x_axis": 90}, (20, -50)),
        ({"origin": (50, 40), "y_down": True}, (50, -20)),
        ({"plane": (0, 0, 200, 0, 200, 100, 0, 100, 4, 2)}, (2, 1.6)),
        ({"plane": ((0, 100), (200, 100), (200, 0), (0, 0), 4, 2)}, (2, 1.6)),
    ],
)
def test_coordinates(options, place):
    assert library.measure(tracks_of(falling()), **options).to_numpy()[0, 3:5] == pytest.approx(place)


@given(st.integers(0, 999))
def test_uneven_times_give_the_right_acceleration_up_to_the_ends(seed):
    times = np.random.default_rng(seed).uniform(0.01, 0.06, 60).cumsum()
    assert library.measure(tracks_of(falling(times), times=times, noise=0.1))["ay"] == pytest.approx(-400, rel=0.03)


def test_a_long_swing_is_followed_through_the_blocks_that_it_is_smoothed_in():
    times = np.arange(4500) / 30
    motion = library.measure(tracks_of((80 * np.sin(4 * times), 0), times=times, noise=0.2))
    assert motion["vx"] == pytest.approx(320 * np.cos(4 * times), abs=16)


def test_lost_frames_stay_empty_and_doubtful_ones_weigh_less():
    (x, y), confidence = falling(), np.ones(60)
    x[20:30], y[40], confidence[40] = np.nan, y[40] + 15, 0.3
    motion = library.measure(tracks_of((x, y), confidence=confidence, noise=0.1))
    assert np.isnan(motion.to_numpy()[20:30, 3:11]).all()
    assert np.delete(motion["ay"], np.s_[20:30]) == pytest.approx(-400, rel=0.02)
    assert motion.fit("y", "parabola")["acceleration"].value == pytest.approx(-400, rel=0.001)


@pytest.mark.parametrize("count", range(9))
def test_any_few_frames_can_be_measured(count):
    x = np.where(np.arange(60) < count, 50 * TIMES, np.nan)
    speeds = library.measure(tracks_of((x, 0)))["speed"]
    assert speeds[np.isfinite(speeds)] == pytest.approx([50] * count if count > 1 else [])


def test_one_reference_takes_out_a_shift():
    (x, y), shake = falling(), 9 * np.sin(7 * TIMES)
    assert library.measure(tracks_of((x, y + shake), (9, shake)), reference=2)["y"] == pytest.approx(-y)


def test_angles_distances_and_zones():
    foot = 100 + 50 * np.sin(TIMES), 100 + 50 * np.cos(TIMES)
    motion = library.measure(tracks_of((100, 20), (100, 100), foot), angles=[(1, 2, 3)], between=[(2, 3)])
    assert motion.of(2)["angle_1_2_3"] == pytest.approx(180 - np.degrees(TIMES))
    assert motion.of(3)["distance_2_3"] == pytest.approx(50)
    assert motion.fit("angle_1_2_3", "line")["slope"][::2] == (pytest.approx(-np.degrees(1)), "°/s")

    zones = {"right": (100, -50, 500, 100), "wedge": ((100, -50), (900, 0), (100, 50))}
    swinging, lingering = (100 + 40 * np.sin(2 * np.pi * TIMES - 0.1), 0), (np.minimum(60 + 90 * TIMES, 100), 0)
    stays = library.measure(tracks_of(swinging, lingering, noise=0.2), zones=zones).stays
    assert [own[1:] for own in stays] == [(1, pytest.approx(1), 2), (2, 0, 0)] * 2


@pytest.mark.parametrize(("quantity", "amplitude"), [("x", 40), ("vx", 200), ("ax", 1000)])
def test_a_sine_is_fitted_to_a_derivative_too(quantity, amplitude):
    fit = library.measure(tracks_of((40 * np.sin(5 * TIMES), 0), noise=0.2)).fit(quantity, "sine")
    for name, truth in (("period", 2 * np.pi / 5), ("amplitude", amplitude), ("decay", 0)):
        assert abs(fit[name].value - truth) < 3 * fit[name].error < max(truth, 1) / 20


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder, shot = tmp_path_factory.mktemp("throw"), Shot()
    bench = library.Workbench(shot.write(folder / "throw.mp4"))
    bench.add(shot.box, name="=ball, red")
    bench.calibrate(scale=Figure.of((240, 340, 400, 340)), length=100, unit="cm")
    bench.export(folder / "track.csv")
    bench.save(folder / "throw.cotrack")
    return folder


def test_the_command_takes_a_csv_or_a_work_with_its_calibration(cotrack, work, tmp_path):
    out, still = tmp_path / "motion.csv", tmp_path / "still.png"
    pictures = "--plot", tmp_path / "motion.png", "--still", still, "--strobe", 16
    result = cotrack("measure", work / "throw.cotrack", "--out", out, "--fit", "y:parabola:0.1:1", *pictures)
    assert "acceleration -98" in result.stdout and "cm/s²" in result.stdout
    saved = list(csv.DictReader(out.read_text().splitlines()))
    typed = cotrack("measure", work / "track.csv", "--scale", "240,340,400,340,100", "--unit", "cm").stdout
    for one, other in zip(saved, csv.DictReader(typed.splitlines()), strict=True):
        assert float(one["vy"]) == pytest.approx(float(other["vy"]), abs=0.01)
        assert (one["name"], bool(one["rotation"]), other["rotation"]) == ("'=ball, red", True, "")
    blue = cv2.imread(str(still))[..., 0]
    assert [blue[round(y), round(x)] < 90 for x, y, _ in map(Shot().course, np.arange(0, 33, 8) / 30)] == [
        1,
        0,
        1,
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--scale 5,5,5,5,1", "scale has zero length"),
        ("--scale 0,0,9,9,0", "scale's length must be above zero"),
        ("--plane 0,0,99,99,99,0,0,99,1,1", "corners are crossed"),
        ("--plane 0,0,50,0,99,0,0,99,1,1", "in line"),
        ("--reference 7", "reference names target 7"),
        ("--reference 1", "nothing to measure"),
        ("--reference wall", "'wall'"),
        ("--reference background", "needs the video"),
        ("--angle 1,2,3", "angle names target"),
        ("--between 1,1", "2 different targets"),
        ("--zone nest:1,1,0,0", "'nest' has no area"),
        ("--unit cm", "belongs to a scale"),
        ("--fps 0", "fps must be above zero"),
        ("--fit z:line", "no quantity 'z'"),
        ("--fit y:cubic", "no model 'cubic'"),
        ("--fit y:parabola:0:0.1", "at least 6 frames"),
    ],
)
def test_bad_calibration_is_named(cotrack, work, tmp_path, options, cause):
    result = cotrack("measure", work / "track.csv", *options.split(), "--out", tmp_path / "motion.csv")
    assert result.exit_code == 1 and cause in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_file_without_times_needs_the_rate(tmp_path):
    (file := tmp_path / "boxes.csv").write_text("Frame;X;Y;W;H\n0;1,5;1;9;9\n\n1;3,5;1;9;9\n2;5,5;1;9;9\n")
    with pytest.raises(ValueError, match="fps"):
        library.measure(file)
    assert library.measure(file, fps=10)["vx"] == pytest.approx(20)
