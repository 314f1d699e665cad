"""Names, classes, imports and data sets."""

import cv2
import numpy as np
import pytest
import yaml
from pycocotools.coco import COCO

from cotrack import Workbench
from scenes import Scene, write_video

ODD = '=Zoë, "the <first>"'


@pytest.fixture(scope="module")
def clip(tmp_path_factory, frames):
    return write_video(
        tmp_path_factory.mktemp("hiding") / "a b.mp4", [*frames[:20], *[Scene().frame()] * 6, *frames[26:]]
    )


@pytest.fixture(scope="module")
def work(clip, path):
    work = Workbench(clip)
    work.add(path[0], name=ODD, label="tile & co")
    work.add((300, 200, 40, 60), label="corner")
    work.track()
    work.place(2, 50, None)
    return work


def seen(work):
    rows = work.track().to_numpy()
    return rows[np.isfinite(rows[:, 3]), :7]


@pytest.mark.parametrize("name", ["t.csv", "t.mot", "t.xml"])
def test_importing_an_export_changes_no_box(work, clip, tmp_path, name):
    work.export(tmp_path / name)
    again = Workbench(clip)
    again.load(tmp_path / name)
    assert seen(again) == pytest.approx(seen(work), abs=0.00051)
    assert [again.project.about(id_).label for id_ in (1, 2)] == ["tile & co", "corner"]
    assert again.project.about(1).name == ("" if name == "t.mot" else ODD)
    again.export(tmp_path / f"again{name}")
    assert (tmp_path / f"again{name}").read_text() == (tmp_path / name).read_text()


def test_the_csv_gains_columns_only_when_it_has_something_for_them(cotrack, video, work, tmp_path):
    plain, classed = (
        cotrack("track", video, "--box=60,80,40,40", "--end=0", *more).stdout for more in ([], ["--label=a"])
    )
    assert plain == "frame,time,id,x,y,w,h,confidence\n0,0,1,60,80,40,40,1\n"
    assert classed == "frame,time,id,x,y,w,h,confidence,label\n0,0,1,60,80,40,40,1,a\n"
    work.export(tmp_path / "t.csv")
    assert ",\"'=Zoë," in (tmp_path / "t.csv").read_text("utf-8")
    assert work.track().to_pandas()["name"][0] == ODD


def test_names_tell_targets_apart_and_find_them_again(video, tmp_path):
    work, file = Workbench(video, end=9), tmp_path / "k.csv"
    file.write_text(
        "Frame;Name;Class;x;y;w;h\n0;Zoë;tile;60;80;40;40\n0;Bo;Tile;200;20;40;40\n5;zoe\u0308;;72;85;40;40\n", "utf-8"
    )
    work.load(file)
    file.write_text("frame,name,x,y,w,h\n0,Cy,10,10,30,30\n7,BO,200,20,40,40\n")
    work.load(file)
    assert sorted(work.project.keyframes) == [(1, 0), (1, 5), (2, 0), (2, 7), (3, 0)]
    assert [work.project.about(id_).label for id_ in (1, 2, 3)] == ["tile", "tile", ""]
    file.write_text("frame,id,label,x,y,w,h\n0,1,cat,10,10,30,30\n7,1,dog,200,20,40,40\n")
    with pytest.raises(ValueError, match="line 3: target 1 has the class 'dog', but also 'cat'"):
        work.load(file)


def test_cvat_keyframes_are_tracked_between(video, path, tmp_path):
    boxes = "".join(
        f'<box frame="{frame}" outside="{int(frame == 41)}" xtl="{x}" ytl="{y}" xbr="{x + w}" ybr="{y + h}"/>'
        for frame, (x, y, w, h) in ((frame, path[frame]) for frame in (10, 40, 41))
    )
    (tmp_path / "a.xml").write_text(f'<annotations><track id="0" label="tile">{boxes}</track></annotations>')
    (work := Workbench(video)).load(tmp_path / "a.xml")
    assert seen(work)[:, [0, 2]].tolist() == [[frame, 1] for frame in range(10, 41)]
    assert seen(work)[:, 3:] == pytest.approx(np.array(path[10:41]), abs=1.5)


def test_boxes_without_ids_are_linked_from_image_to_image(video, tmp_path):
    def image(frame, *lefts):
        boxes = (f'<box label="a" xtl="{left}" ytl="10" xbr="{left + 20}" ybr="30"/>' for left in lefts)
        return f'<image id="{frame}" name="frame_{frame:06d}.png">{"".join(boxes)}</image>'

    (tmp_path / "a.xml").write_text(
        f"<annotations>{image(0, 10, 25)}{image(1, 27, 12)}{image(2, 29, 90)}</annotations>"
    )
    (work := Workbench(video)).load(tmp_path / "a.xml")
    assert seen(work)[:, [0, 2, 3]].tolist() == [[0, 1, 10], [0, 2, 25], [1, 1, 12], [1, 2, 27], [2, 2, 29], [2, 3, 90]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<annotations><track", "not whole XML"),
        ("<annotations><image id='0'/></annotations>", "no tracks"),
        ('<annotations><track id="0"><ellipse/></track></annotations>', "ellipse"),
        ('<annotations><track id="0"><box frame="0"/></track></annotations>', "xtl"),
        ("<annotations><original_size><width>9</width><height>9</height></original_size></annotations>", "9x9"),
        ("1,-1,5,5,9,9,1,-1,-1,-1", "--detections"),
        ("1,1,5,5,9,9,1,-1,-1,-1\n1,1,6,5,9,9,1,-1,-1,-1", "two rows"),
        ("1,1,900,5,9,9,1,-1,-1,-1", "320x240"),
    ],
)
def test_what_cannot_be_imported_is_named(video, tmp_path, text, cause):
    (tmp_path / "a").write_text(text)
    with pytest.raises(ValueError, match=cause):
        Workbench(video).load(tmp_path / "a")


def clipped(work, frame):
    return [(work.project.about(row.id).label, *row.box.clipped(320, 240)) for row in work.track().at(frame) if row.box]


def test_yolo(work, frames, tmp_path):
    work.export(tmp_path / "set", "yolo", keep_every=2)
    names = yaml.safe_load((tmp_path / "set" / "data.yaml").read_text())["names"]
    exported = [frame for frame in range(0, 60, 2) if work.track().box(frame, 1)]
    assert 22 not in exported  # the target is lost there
    for split, numbers in (("train", exported[:-5]), ("val", exported[-5:])):
        images = sorted((tmp_path / "set" / "images" / split).iterdir())
        assert [image.name for image in images] == [f"a_b_{number:06d}.jpg" for number in numbers]
        assert cv2.absdiff(cv2.imread(str(images[1])), frames[numbers[1]]).mean() < 4
        for number in numbers:
            rows = np.loadtxt(tmp_path / "set" / "labels" / split / f"a_b_{number:06d}.txt", ndmin=2)
            boxes = np.c_[rows[:, 1:3] - rows[:, 3:] / 2, rows[:, 3:]] * (320, 240, 320, 240)
            for kind, box, wanted in zip(rows[:, 0], boxes, clipped(work, number), strict=True):
                assert (names[kind], *box) == pytest.approx(wanted, abs=0.001)
    with pytest.raises(ValueError, match="new or an empty folder"):
        work.export(tmp_path / "set", "yolo")


def test_coco_without_doubtful_frames(cotrack, work, tmp_path):
    work.check(2, 0, 49)
    work.save(tmp_path / "w.cotrack")
    result = cotrack(
        "track", "--resume", tmp_path / "w.cotrack", "--format=COCO", "--out", tmp_path / "set", "--skip-doubtful"
    )
    assert "were left out" in result.stderr
    kept = []
    for split in ("train", "val"):
        coco = COCO(tmp_path / "set" / "annotations" / f"instances_{split}.json")
        for id_, image in coco.imgs.items():
            assert (tmp_path / "set" / "images" / split / image["file_name"]).exists()
            for found, wanted in zip(coco.imgToAnns[id_], clipped(work, id_ - 1), strict=True):
                assert (coco.cats[found["category_id"]]["name"], *found["bbox"]) == pytest.approx(wanted, abs=0.001)
            kept.append(id_ - 1)
    assert {0, 15, 55} <= set(kept) <= set(range(60)) - set(range(20, 26))
    assert kept == sorted(kept)
