"""Column names, units and encodings of tables, and the layouts of detections."""

import pytest

from cotrack.errors import InputError
from cotrack.formats.detections import read_detections
from cotrack.formats.imports import read_keyframes, read_tracks


def write_table(directory, text):
    (path := directory / "table.csv").write_text(text, "utf-8")
    return path


@pytest.mark.parametrize(
    "text",
    [
        "frame,x (%),y [%],w (%),h (%)\n3,10,20,20,40",
        "frame,x (center),y (centre; px),w,h\n3,40,40,40,40",
        "frame (1-based),x_px,y_px,width (px),height (px)\n4,20,20,40,40",
        'frame,"cx (normalized)",cy (normalized),w (0-1),h (0-1)\n3,.2,.4,.2,.4',
        "Frame No,xmin,ymin,xmax,ymax\n3,20,20,60,60",
        "frame,left,top,right,bottom\n3,20,20,60,60",
        "frame,x,y,w,h,cx,cy,x2,y2\n3,20,20,40,40,40,40,60,60",
    ],
)
def test_units_and_aliases_are_applied(tmp_path, source, text):
    ((frame, _, box),) = read_keyframes(write_table(tmp_path, text), source).keyframes
    assert (frame, *box) == pytest.approx((3, 20, 20, 40, 40))


@pytest.mark.parametrize(
    ("column", "value"), [("time (ms)", 1500), ("time_ms", 1500), ("Time [µs]", 1.5e6), ("time / s", 1.5)]
)
def test_time_is_converted_to_seconds(tmp_path, column, value):
    assert read_tracks(write_table(tmp_path, f"frame,{column},x,y,w,h\n0,{value},1,1,9,9")).times[0] == pytest.approx(
        1.5
    )


@pytest.mark.parametrize(
    ("columns", "message"),
    [("time,x (mm)", "x has the unit 'mm'"), ("time (days),x", "'days'"), ("time,x (%)", "frame size is unknown")],
)
def test_units_that_cannot_be_applied_are_rejected(tmp_path, columns, message):
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        read_tracks(write_table(tmp_path, f"frame,{columns},y,w,h\n0,0,1,1,9,9"))


def test_invalid_utf8_is_rejected_with_its_line(tmp_path, source):
    (tmp_path / "a.csv").write_bytes("frame,id,label,x,y,w,h\r\n0,1,a,1,1,9,9\r\n0,2,Bör,1,1,9,9".encode("cp1252"))
    with pytest.raises(InputError, match="line 3: the text is not UTF-8"):
        read_keyframes(tmp_path / "a.csv", source)


@pytest.mark.parametrize(
    "text",
    [
        "x_min,y_min,x_max,y_max,class_id,confidence,tracker_id,class_name,frame_index\n20,20,60,60,2,0.5,,car,3",
        "frame,x1,y1,x2,y2,prob,cls\n3,20,20,60,60,0.5,car",
        "frame,xmin,ymin,xmax,ymax,confidence (%),class,name\n3,20,20,60,60,50,2,car",
    ],
)
def test_detection_tables(tmp_path, source, text):
    assert read_detections(write_table(tmp_path, text), source) == {3: [(20, 20, 40, 40, 0.5, "car")]}


@pytest.mark.parametrize("is_directory", [False, True])
def test_yolo_labels_directory(tmp_path, source, is_directory):
    source.file_names = [f"clip_{number}.jpg" for number in range(1, 101)] if is_directory else None
    (tmp_path / "clip_4.txt").write_text("2 0.2 0.4 0.2 0.4 0.5\n")
    (tmp_path / "other_5.txt").write_text("2 0.2 0.4 0.2 0.4 0.5\n")
    detections = read_detections(tmp_path, source)
    assert detections.pop(3) == [pytest.approx((20, 20, 40, 40, 0.5, 2))]
    assert list(detections.values()) == [[]] * 99
    (tmp_path / "clip_4.txt").write_text("2 20 40 20 40\n")
    with pytest.raises(InputError, match=r"clip_4\.txt, line 1"):
        read_detections(tmp_path, source)


def test_mot_rows_below_their_column_names(tmp_path):
    text = "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n1,1,11,21,30,40,1,-1,-1,-1"
    assert read_tracks(write_table(tmp_path, text)).box(0, 1) == (10, 20, 30, 40)
