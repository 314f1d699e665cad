"""Each view's kernels, against a few lines of plain NumPy."""

import cv2
import numpy as np
import pytest

from cotrack.boosting.selectors import Committee
from cotrack.box import Pose
from cotrack.compiled.lanes import aligned, zeros
from cotrack.exposure import Exposure
from cotrack.features import cells, haar, lbp
from cotrack.features.integral import box_means, empty_integrals, integrate
from cotrack.features.patch import Patch
from cotrack.features.window import MARGIN, OUTSIDE, Layout, Window
from cotrack.pixels import to_bgr
from cotrack.views import boosted, colour, correlation, edges, shape
from cotrack.views.alignment import Alignment
from cotrack.views.peaks import best_place
from cotrack.views.templates import Templates
from cotrack.views.view import Lesson, Peak, Start
from scenes import Scene

LAYOUT = Layout(side=64, grid=32, target_w=20, target_h=14)
POSE = Pose(160, 120, 40, 28)
PLACES = np.array([[16, 16], [0, 0], [31, 31], [5, 22]])
random = np.random.default_rng(0)


def window_on(box=POSE.box, pose=POSE):
    return start_on(box, pose).patch.window


def start_on(box=POSE.box, pose=POSE):
    start = Start(Exposure(Scene().frame(box)), pose, Patch(LAYOUT), random)
    start.patch.cut(start.exposure, pose)
    return start


def described(view, start, column, row):
    view.score(start.patch, dict.fromkeys(view.relative, 1.0), zeros(32, 32))
    view.describe(start.patch, Peak(column, row, column, row), features := {})
    return features


@pytest.fixture(scope="module")
def window():
    return window_on()


def patch(plane, column, row):
    return plane[LAYOUT.top + row :, LAYOUT.left + column :][: LAYOUT.target_h, : LAYOUT.target_w]


def test_the_window_holds_the_frames_pixels(window):
    crop = Scene().frame(POSE.box)[56:184, 96:224]
    half = crop.reshape(64, 2, 64, 2, 3).mean((1, 3)) / 255
    assert window.fine[:3, MARGIN:-MARGIN].transpose(1, 2, 0) == pytest.approx(crop / 255, abs=1e-6)
    mixes = np.array([[0.114, 0.587, 0.299], [0, -1, 1], [1, -0.5, -0.5]])
    assert window.planes[:, MARGIN:-MARGIN].transpose(1, 2, 0) == pytest.approx(half @ mixes.T, abs=1e-5)
    assert (window.bins == (half * 255 / 16).astype(int) @ [256, 16, 1]).mean() > 0.97  # but for ties at a bin's edge


@pytest.mark.parametrize("channels", [(), (3,), (4,)])
@pytest.mark.parametrize("view", [np.s_[:], np.s_[3:40, 5:61], np.s_[::-1, ::2], np.s_[:1, :2], np.s_[:9, :1]])
def test_the_window_is_a_bilinear_sample_of_any_layout_in_memory(channels, view):
    frame, window = random.integers(0, 256, (48, 64, *channels), np.uint8)[view], Window(LAYOUT)
    pose = Pose(frame.shape[1] * 0.7, frame.shape[0] * 0.6, 30, 11, 0.4)
    window.cut(Exposure(frame), pose)
    v, u = np.mgrid[-63.5:64, -63.5:64]
    points = (u * pose.w / 40 + 1j * v * pose.h / 28) * np.exp(0.4j) + complex(pose.x - 0.5, pose.y - 0.5)
    x, y = points.real.clip(0, frame.shape[1] - 1), points.imag.clip(0, frame.shape[0] - 1)
    padded = np.pad(to_bgr(np.ascontiguousarray(frame)) / 255, ((0, 1), (0, 1), (0, 0)))
    wanted = sum(
        padded[y.astype(int) + down, x.astype(int) + across]
        * (abs(1 - down - y % 1) * abs(1 - across - x % 1))[..., None]
        for down in (0, 1)
        for across in (0, 1)
    )
    assert np.abs(window.fine[:3, MARGIN:-MARGIN].transpose(1, 2, 0) - wanted).max() < 1e-4


def test_pixels_beyond_the_frame_are_marked():
    assert (window_on(pose=POSE.at(20, 120)).bins == OUTSIDE).sum(1).tolist() == [22] * 64


def test_integrals_and_box_means():
    planes, integrals, means = aligned(random.random((2, 64, 64))), empty_integrals(2, 64), zeros(32, 32)
    integrate(planes, integrals)
    box_means(integrals, 1, 20, 14, means)
    assert integrals[:, 1:, 1:65] == pytest.approx(planes.cumsum(1).cumsum(2), rel=1e-4)
    assert [means[row, column] for column, row in PLACES] == pytest.approx(
        [patch(planes[1], *place).mean() for place in PLACES], abs=1e-4
    )


def measured(kind, window):
    features = kind.draw(random, 32)
    values = zeros(len(PLACES), 1, 32, kind.dimensions)
    kind.see(window)
    kind.measure(aligned(features.T[None]), PLACES, values)
    return features, values[:, 0]


def test_haar_features_are_differences_of_means(window):
    kind, grey = haar.Haar(LAYOUT, colour=False), window.planes[0, MARGIN:-MARGIN]
    features, values = measured(kind, window)
    for place, found in zip(PLACES, values, strict=True):
        pixels = patch(grey, *place)
        for (left, top, right, bottom), value in zip(kind.outlines(features), found, strict=True):
            area, candidates = pixels[top:bottom, left:right], []
            for weights in map(np.array, haar._SHAPES[:-1]):
                if not (np.mod(area.shape, weights.shape)).any():
                    means = area.reshape(len(weights), len(area) // len(weights), weights.shape[1], -1).mean((1, 3))
                    candidates.append((means * weights).sum() / (pixels.std() + haar.CONTRAST_FLOOR))
            assert np.abs(np.array(candidates) - value).min() < 2e-3


def test_lbp_features_are_histograms_of_patterns(window):
    kind, grey = lbp.Lbp(LAYOUT), window.planes[0, MARGIN:-MARGIN]
    features, values = measured(kind, window)
    neighbours = [np.roll(grey, shift, (0, 1)) for shift in ((1, 0), (0, -1), (-1, 0), (0, 1))]
    codes = sum((grey + np.float32(lbp.TOLERANCE) < other) << bit for bit, other in enumerate(neighbours))
    for place, found in zip(PLACES, values, strict=True):
        areas = [patch(codes, *place)[top:bottom, left:right] for left, top, right, bottom in kind.outlines(features)]
        assert found == pytest.approx(np.array([np.bincount(area.ravel(), minlength=16) / area.size for area in areas]))


@pytest.mark.parametrize("kind", [haar.Haar(LAYOUT, colour=True), lbp.Lbp(LAYOUT)])
def test_dense_scores_are_the_vote_on_each_patch(window, kind):
    features, values = measured(kind, window)
    slopes, biases, says = (aligned(random.normal(size=size)) for size in ((32, kind.dimensions), 32, 32))
    scores = zeros(32, 32)
    kind.score(Committee(aligned(features.T[None]), slopes, biases, says), scores)
    assert scores[PLACES[:, 1], PLACES[:, 0]] == pytest.approx(
        ((values * slopes).sum(2) + biases).clip(-1, 1) @ says, abs=2e-3
    )


def test_patches_are_the_best_place_its_rivals_and_others_apart():
    scores, places = zeros(32, 32), np.zeros((12, 2), np.int64)
    scores[4:6, 26:28], scores[20:22, 2:4], scores[14:18, 14:18], places[0] = 2, 1, 9, (16, 16)
    boosted._pick_places(scores, 2, 6.0, 6.0, random.random((12, 2), np.float32), places)
    assert scores[places[:3, 1], places[:3, 0]].tolist() == [9, 2, 1]
    assert (np.abs(places[1:] - 16).max(1) >= 6).all()


def test_cells_are_normalised_histograms_of_gradients(window):
    planes = window.fine[:3, MARGIN:-MARGIN].astype(float)
    across, down = (np.roll(planes, -1, axis) - np.roll(planes, 1, axis) for axis in (2, 1))
    gradient = np.take_along_axis(across + 1j * down, np.hypot(across, down).argmax(0)[None], 0)[0]
    apart = np.abs((np.angle(gradient)[..., None] * 8 / np.pi - np.arange(16) + 8) % 16 - 8)
    pool = np.maximum(1 - np.abs((np.arange(128) + 0.5) / 4 - 0.5 - np.arange(32)[:, None]), 0)
    signed = np.einsum(
        "ry,cx,yxo->rco", pool, pool, np.maximum(1 - apart, 0) * np.abs(gradient)[..., None], optimize=True
    )
    unsigned = signed[..., :8] + signed[..., 8:]
    energy = (unsigned**2).sum(2)
    gains = (energy[1:, 1:] + energy[:-1, 1:] + energy[1:, :-1] + energy[:-1, :-1] + cells.ENERGY_FLOOR) ** -0.5
    histograms = np.dstack([unsigned, signed])[1:-1, 1:-1]
    wanted = sum(
        np.minimum(histograms * gains[y : y + 30, x : x + 30, None], cells.CLIP) for y in (0, 1) for x in (0, 1)
    )

    view = cells.Cells(window, 32)
    view.see(window)
    assert view.values.mean((0, 1)) == pytest.approx(0, abs=1e-4)
    for channel, plain in zip([*range(8), *range(16, 32)], wanted[1:-1, 1:-1].transpose(2, 0, 1), strict=True):
        assert np.corrcoef(view.values[2:-2, 2:-2, channel].ravel(), plain.ravel())[0, 1] > 0.98
    lightness = window.planes[0, MARGIN:-MARGIN].reshape(32, 2, 32, 2).mean((1, 3))
    assert np.corrcoef(view.values[..., 8].ravel(), lightness.ravel())[0, 1] > 0.97


def test_the_filter_steps_down_the_whitened_gradient():
    view, features = correlation.Correlation(start_on(), 16), aligned(random.normal(size=(32, 32, 16)))
    taper = np.cos(np.pi * (np.arange(32) - 15.5) / 32) ** (2 * correlation.TAPER)
    spectrum = np.fft.fft2(features * np.outer(taper, taper)[..., None], axes=(0, 1))
    spectrum[16] = spectrum[:, 16] = 0
    turns, width = 2 * np.pi * np.fft.fftfreq(32), correlation.PEAK_WIDTH * (20 * 14) ** 0.5 / 2
    wanted = (
        2
        * np.pi
        * width**2
        * np.outer(*(np.exp(-((width * turns) ** 2) / 2 - 1j * turns * shift) for shift in (-1, 2)))
    )
    energy = (np.abs(spectrum) ** 2).sum(2) + correlation.DAMPING * (taper**2).sum() ** 2
    step = np.fft.ifft2(spectrum * (wanted.conj() / energy)[..., None], axes=(0, 1)).real
    mask = np.pad(view._mask, [((32 - side) // 2,) * 2 for side in view._mask.shape[:2]] + [(0, 0)])
    response = np.fft.ifft2((spectrum * np.fft.fft2(correlation.STEP * mask * step, axes=(0, 1)).conj()).sum(2)).real

    view.response(features)
    start = start_on()
    view.learn(start.patch, Lesson(LAYOUT.pose_at(POSE, 20, 14), None, None, {"response": 1}, {}, 1.0, 1.0, 0.0, ()))
    assert view.response(features)[::2, ::2] == pytest.approx(np.fft.fftshift(response)[8:24, 8:24], abs=1e-5)
    assert best_place(view.response(features), zeros(32, 32), 1.0)[:2] == (20, 14)


def test_colour_odds_come_from_two_histograms(window):
    view = colour.Colour(start := start_on(), 1.0)
    likeness = described(view, start, 21, 16)["colours"]
    v, u = np.meshgrid((np.arange(64) - 31.5) / 7, (np.arange(64) - 31.5) / 10, indexing="ij")
    reach, around = int(colour.SURROUNDINGS * 280**0.5), np.zeros((64, 64))
    around[max(25 - reach, 0) : 40 + reach, max(22 - reach, 0) : 43 + reach] = 1
    around[(abs(u) <= 1) & (abs(v) <= 1)] = 0
    own, other = (
        np.bincount(window.bins.ravel(), w.ravel() / w.sum(), 4096) for w in (np.maximum(1 - u**2 - v**2, 0), around)
    )
    assert view.pixels[0] == pytest.approx((own / (own + colour.DOUBT * other + colour.UNSEEN))[window.bins], abs=1e-4)
    shifted = np.bincount(window.bins.ravel(), np.roll(np.maximum(1 - u**2 - v**2, 0), 5, 1).ravel(), 4096)
    assert likeness == pytest.approx(np.sqrt(own * shifted / shifted.sum()).sum(), abs=1e-4)


def test_edges_compare_the_mean_step_with_the_usual_one(window):
    grey = window.planes[0, MARGIN:-MARGIN]
    steps = sum(np.abs(np.roll(grey, -1, axis) - grey) for axis in (0, 1))
    weights = np.maximum(1 - np.linspace(-0.95, 0.95, 20) ** 2 - np.linspace(-13 / 14, 13 / 14, 14)[:, None] ** 2, 0)
    usual, beside = (np.average(patch(steps, *place), weights=weights) + edges.FLOOR for place in ((16, 16), (0, 3)))
    assert described(edges.Edges(start := start_on()), start, 0, 3)["edges"] == pytest.approx(
        min(usual / beside, beside / usual), rel=1e-4
    )


def test_likeness_is_a_weighted_cosine():
    first, second = (aligned(random.normal(size=(32, 32, 16))) for _ in range(2))
    second += first
    view = Templates(start_on(), 16)
    view.compare(first, 16, 17)
    view._looks[:2] = view._look
    weights = np.sqrt(np.outer(np.hanning(9)[1:-1], np.hanning(12)[1:-1]))[..., None]
    a, b = first[13:20, 11:21] * weights, (second[13:20, 11:21] + second[13:20, 12:22]) * weights
    assert view.compare(second, 17, 17) == pytest.approx(
        (a * b).sum() / np.linalg.norm(a) / np.linalg.norm(b), abs=1e-4
    )


def test_peaks():
    rows, columns = np.mgrid[:32, :32]
    scores = aligned(-((columns - 20.3) ** 2) - (rows - 7.6) ** 2)
    assert best_place(scores, zeros(32, 32), 4.5)[2:4] == pytest.approx((20.3, 7.6), abs=1e-4)
    assert best_place(scores, zeros(32, 32), 4.5)[4] == pytest.approx(
        scores[8, 20] - scores[(abs(columns - 20) > 4) | (abs(rows - 8) > 4)].max()
    )


def test_shape_samples_are_bilinear(window):
    axes, samples = aligned(random.uniform(-1.5, 1.5, (4, 16))), zeros(10, 10, 16)
    shape._sample(window.grey, 60.3, 70.1, axes, 1.0, zeros(10, 16, dtype=np.int32), zeros(20, 16), samples)
    v, u = np.mgrid[-4.5:5, -4.5:5].astype(np.float32)
    a, b, c, d = axes[:, 5]
    wanted = cv2.remap(window.grey, 60.3 + a * u + b * v, 70.1 + c * u + d * v, cv2.INTER_LINEAR)
    assert samples[..., 5] == pytest.approx(wanted, abs=5e-3)


def test_lagged_products_sum_the_diagonals():
    first, second, taper = (aligned(random.normal(size=size)) for size in ((9, 16), (9, 16), 16))
    lags = zeros(16)
    shape._lagged_products(first, second, taper, zeros(16, 16), lags)
    assert lags == pytest.approx(
        [(first * taper * np.roll(second * taper, -lag, 1)).sum() for lag in range(16)], abs=1e-3
    )


@pytest.mark.parametrize(
    "change", [shape.Change(0.05, 0.05, 0, 1), shape.Change(0.04, -0.04, 0, 1), shape.Change(0, 0, 0.06, 1)]
)
def test_a_shape_filter_finds_the_change(window, change):
    view = shape.ShapeFilter(LAYOUT, change)
    view.estimate(window, 16, 16)
    view.adapt(0.0, 1.0)
    askew = Pose(160, 120, 40 * np.exp(-1.5 * change.width), 28 * np.exp(-1.5 * change.height), -1.5 * change.turn)
    assert view.estimate(window, 16, 16) == pytest.approx(0, abs=0.01)
    assert 0.6 < view.estimate(window_on(pose=askew), 16, 16) < 1.8


def test_alignment_finds_a_small_change_exactly():
    moved = Pose(160.6, 119.7, 40.8, 27.6)
    found, belief = Alignment(start_on()).align(window_on(moved.box), POSE)
    assert belief == 1
    assert found == pytest.approx(moved, abs=0.15)
