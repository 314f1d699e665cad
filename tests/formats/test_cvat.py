import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest

from cotrack import Workbench
from cotrack.box import Box
from cotrack.errors import InputError
from cotrack.formats.imports import read_keyframes
from cotrack.outline import area, unpacked


def format_box(frame=0, x=10, extra="", children=""):
    return f'<box frame="{frame}" label="a" xtl="{x}" ytl="10" xbr="{x + 20}" ybr="30" {extra}>{children}</box>'


def format_track(*shapes, track_id=0, label="a", extra=""):
    return f'<track id="{track_id}" label="{label}" {extra}>{"".join(shapes)}</track>'


def format_task(task_id, name, extra=""):
    return f"<task><id>{task_id}</id><size>20</size><source>{name}</source>{extra}</task>"


def write_xml(directory, *elements):
    (path := directory / "annotations.xml").write_text(f"<annotations>{''.join(elements)}</annotations>", "utf-8")
    return path


def get_lefts(imported):
    return {
        target_id: dict(zip(track.frames[~track.lost].tolist(), track.boxes[~track.lost, 0].tolist(), strict=True))
        for target_id, (track, _) in imported.tracks.items()
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "windows-1252"])
def test_zip_is_read_in_its_declared_encoding(tmp_path, source, encoding):
    track = format_track(format_box(), label="Bär")
    text = f'<?xml version="1.0" encoding="{encoding}"?><annotations>{track}</annotations>'
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("task/annotations.xml", text.encode(encoding))
        archive.writestr("__MACOSX/task/._annotations.xml", "")
    assert read_keyframes(tmp_path / "export.zip", source).about[1].label == "Bär"


@pytest.mark.parametrize(
    ("first_extra", "second_extra", "frame"),
    [
        ("", "", 25),
        ("<start_frame>3</start_frame><frame_filter>step=2</frame_filter>", "", 48),
        ("<subset>Train</subset>", "<subset>Test</subset>", 5),
    ],
)
def test_project_gives_this_video_at_its_own_frames(tmp_path, source, first_extra, second_extra, frame):
    tasks = format_task(1, "other.mp4", first_extra) + format_task(2, "clip.mp4", second_extra)
    path = write_xml(
        tmp_path,
        f"<meta><project><tasks>{tasks}</tasks></project></meta>",
        format_track(format_box(0, 99), extra='task_id="1"'),
        format_track(format_box(frame), track_id=1, extra='task_id="2"'),
    )
    assert get_lefts(read_keyframes(path, source)) == {1: {5: 10}}
    source.name = "renamed.mp4"
    with pytest.raises(InputError, match=r"'other\.mp4', 'clip\.mp4'"):
        read_keyframes(path, source)


@pytest.mark.parametrize("is_directory", [True, False])
def test_images_are_matched_by_name(tmp_path, source, is_directory):
    source.file_names = [f"{number}.png" for number in range(1, 101)] if is_directory else None
    images = (
        f'<image id="{index}" name="set/{name}.jpg">{format_box(x=int(name))}</image>'
        for index, name in enumerate(sorted(map(str, range(1, 13))))
    )
    assert get_lefts(read_keyframes(write_xml(tmp_path, *images), source)) == {1: {n: n + 1 for n in range(12)}}


@pytest.mark.parametrize(
    ("attributes", "message"),
    [('name="0.png" width="400" height="200"', "400x200"), ('name="shot_40.png"', "not consecutive frame numbers")],
)
def test_images_of_another_source_are_rejected(tmp_path, source, attributes, message):
    with pytest.raises(InputError, match=message):
        read_keyframes(write_xml(tmp_path, f'<image id="0" {attributes}>{format_box()}</image>'), source)


def test_masks_are_read_and_other_shapes_are_named(tmp_path, source, caplog):
    mask = '<mask frame="0" rle="0, 2, 2, 2, 2, 8" left="10" top="20" width="4" height="4"/>'
    path = write_xml(tmp_path, format_track(mask), format_track('<skeleton frame="0"/>', track_id=1))
    ((track, _),) = read_keyframes(path, source).tracks.values()
    assert track.boxes.tolist() == [[10, 20, 4, 4]]
    assert area(unpacked(track.outlines[0], Box(10, 20, 4, 4))) == pytest.approx(11, abs=2)
    assert "1 skeleton" in caplog.text


@pytest.mark.parametrize("last_frame", [29, 59])
def test_interpolated_boxes_are_tracked(tmp_path, video, path, last_frame):
    shapes = (
        f'<box frame="{frame}" keyframe="{frame == 0:d}" xtl="60" ytl="80" xbr="100" ybr="120"/>'
        for frame in range(last_frame + 1)
    )
    (work := Workbench(video, preset="fast")).load(write_xml(tmp_path, format_track(*shapes)))
    track = work.track().of(1)
    assert track.boxes[~track.lost] == pytest.approx(np.array(path[: last_frame + 1]), abs=4)


def test_attributes_survive_saving_and_export(tmp_path, video):
    species = '<attribute name="kind &amp; age">&lt;old&gt;</attribute>'
    shapes = (format_box(frame, extra=f'occluded="{frame == 1:d}"', children=species) for frame in range(3))
    (work := Workbench(video)).load(write_xml(tmp_path, format_track(*shapes)))
    work.save(tmp_path / "work.cotrack")
    Workbench(tmp_path / "work.cotrack").export(tmp_path / "out.xml")
    boxes = ElementTree.parse(tmp_path / "out.xml").findall("track/box[@outside='0']")
    assert [box.get("occluded") for box in boxes] == ["0", "1", "0"]
    assert {(box[0].get("name"), box[0].text) for box in boxes} == {("kind & age", "<old>")}


def test_export_has_only_frames_of_the_task_and_imports_with_its_range(tmp_path, video):
    settings = {"preset": "fast", "start": 2, "end": 12, "every": 5}
    (work := Workbench(video, **settings)).add((65, 82, 40, 40), frame=2)
    work.place(1, 4, (70, 84, 40, 40))
    work.export(tmp_path / "out.xml")
    assert [box.get("frame") for box in ElementTree.parse(tmp_path / "out.xml").iter("box")] == ["2", "7", "12", "17"]
    (work := Workbench(video, **settings)).load(tmp_path / "out.xml")
    assert work.track().of(1).frames.tolist() == [2, 7, 12]
