import cv2
import numpy as np
import pytest
import tifffile

from cotrack.errors import BrokenSource, InputError
from cotrack.video.images import images_in
from cotrack.video.sources import open_source

DEEP = np.random.default_rng(0).integers(0, 4096, (7, 20, 30, 3), np.uint16)
GREY = np.ascontiguousarray(DEEP[..., 0])


def read(name, numbers=range(99)):
    return np.array([picture.image for picture in open_source(name).read(numbers)])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compression": "zlib", "predictor": True},
        {"bigtiff": True, "byteorder": ">"},
        {"ome": True},
        {"imagej": True},
        {"imagej": True, "truncate": True, "byteorder": ">"},
    ],
    ids=str,
)
def test_a_stack_gives_every_page_with_all_its_bits(tmp_path, options):
    tifffile.imwrite(tmp_path / "é.TIF", GREY, **options)
    assert np.array_equal(read(tmp_path / "é.TIF"), GREY)
    assert np.array_equal(read(tmp_path / "é.TIF", range(20, -1, -2)), GREY[::-2])


def test_a_long_stack_in_lzw(tmp_path):
    cv2.imwritemulti(str(tmp_path / "é.tif"), list(pages := np.tile(GREY, (5, 1, 1))))
    assert np.array_equal(read(tmp_path / "é.tif", range(30, -1, -3)), pages[30::-3])


def test_a_folder_of_stacks_in_colour(tmp_path):
    cv2.imwritemulti(str(tmp_path / "2.tif"), list(DEEP[:3]))
    cv2.imwrite(str(tmp_path / "9.tif"), DEEP[3])
    tifffile.imwrite(tmp_path / "10.tiff", DEEP[4:, ..., ::-1].transpose(0, 3, 1, 2), photometric="rgb", planarconfig=2)
    assert np.array_equal(read(tmp_path), DEEP)


def test_thumbnails_are_not_frames_and_imagej_states_a_rate(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        for page in GREY:
            tiff.write(page, metadata=None)
            tiff.write(page[::2, ::2], subfiletype=1, metadata=None)
    assert np.array_equal(read(tmp_path / "a.tif"), GREY)
    tifffile.imwrite(tmp_path / "b.tif", GREY, imagej=True, metadata={"axes": "TYX", "finterval": 0.02})
    assert (open_source(tmp_path / "b.tif").rate, open_source(tmp_path / "b.tif").rate_assumed) == (50, False)


def test_channels_are_not_taken_for_frames(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", GREY[:6].reshape(3, 2, 20, 30), imagej=True, metadata={"axes": "TCYX"})
    with pytest.raises(InputError, match=r"3 \(time\) x 2 \(channel\)"):
        open_source(tmp_path / "a.tif")


def test_a_stack_cut_short_says_so_after_its_whole_pages(tmp_path):
    file, pictures = tmp_path / "a.tif", []
    cv2.imwritemulti(str(file), list(GREY))
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    with pytest.raises(BrokenSource, match="cut short"):
        pictures.extend(open_source(file).read())
    assert len(pictures) == 4


@pytest.mark.parametrize(
    "stems",
    [
        "0.0 0.04 0.08 0.12 0.2 0.4 1.0 1.04 10.0",
        "0 0.25 0.5 0.75 1 1.25",
        "cam2_t0,05s cam2_t0,1s cam2_t0,15s",
        "0.0 5e-05 0.0001 0.00015",
        "1700000000.95 1700000001.0 1700000001.05 1700000001.1",
        "t_-0.2 t_-0.1 t_0.0 t_0.1",
        "-2 -1 0 1",
        "v1.8 v1.9 v1.10 v1.11 v2.0",
        "v1.9 v1.10",
        "a.1.2 a.1.10 a.2.1",
        "shot_-1 shot_-2 shot_-10",
        "2020-01-09 2020-01-10 2020-02-01",
    ],
)
def test_images_are_in_the_order_that_their_names_mean(tmp_path, stems):
    for stem in stems.split():
        (tmp_path / f"{stem}.png").touch()
    assert images_in(tmp_path) == [f"{stem}.png" for stem in stems.split()]


def test_an_order_that_cannot_be_told_is_named(tmp_path):
    for stem in ("1.3", "1.25", "1.7"):
        (tmp_path / f"{stem}.png").touch()
    with pytest.raises(InputError, match=r"1\.3\.png comes before 1\.25\.png if"):
        images_in(tmp_path)
