import numpy as np
import pytest

from cotrack.errors import InputError
from cotrack.formats.imports import read_keyframes
from cotrack.video.arrays import Arrays

WANTED = [(0, 1, (10.5, 20, 30, 40)), (12, 1, None), (1200, 2, (1234.5, 6, 7, 8))]


def create_source(width, height):
    return Arrays([np.zeros((height, width), np.uint8)] * 2000)


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "k.csv").write_bytes(text.encode(encoding))
    return read_keyframes(tmp_path / "k.csv", create_source(1920, 1080)).keyframes


@pytest.mark.parametrize(
    "text",
    [
        "frame,id,x,y,w,h\n0,1,10.5,20,30,40\n12,1,,,,\n1200,2,1234.5,6,7,8",
        "\ufeffsep=;\r\nFrame;ID;X;Y;W;H\r\n0;1;10,5;20;30;40\r\n;;;;;\r\n12;1\r\n1.200;2;1.234,5;6;7;8\r\n",
        "My boxes,,\n\nh, w, y, x, id, frame, note\n"
        '40, 30, 20, "10,5", 1, 0, "a, b"\n,,,,1,12\n8,7,6,"1234,5",2,1200.0',
        "frame\ttime\tid\tx (px)\ty\twidth\theight\r0\t0\t1\t10.5\t20\t30\t40\r"
        "12\t\t1\tNaN\tNaN\tNaN\tNaN\r1,200\t\t2\t1,234.5\t6\t7\t8",
    ],
)
def test_the_ways_a_spreadsheet_saves_it(tmp_path, text):
    assert read(tmp_path, text) == WANTED


def test_the_id_is_optional(tmp_path):
    assert read(tmp_path, "frame,x,y,w,h\n3,1,2,3,4\n") == [(3, 1, (1, 2, 3, 4))]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0,1,10,5,20,30,40", "line 2: it has more cells"),
        ("0,1,10,20,30,", "line 2: the box has no h"),
        ("\n0,1,ten,20,30,40", "line 3: x is 'ten'"),
        ("0.5,1,1,2,3,4", "line 2: frame is '0.5'"),
        ("1.000,1,1,2,3,4", "line 2: frame is '1.000'"),
        ("0,0,1,2,3,4", "line 2: id is '0'"),
        ('0,1,"1,234",2,3,4', "line 2: x is '1,234', which could be"),
        ("0,1,5000,2,3,4", "line 2: box .* outside the frame"),
        ("0,1,1,2,3,4\n0,1,9,2,3,4", "line 3: line 2 gives target 1 another box"),
        ("", "no boxes"),
    ],
)
def test_faults_name_the_line_and_the_cause(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, "frame,id,x,y,w,h\n" + rows)


def test_a_missing_column_and_another_encoding(tmp_path):
    with pytest.raises(InputError, match="lacks h"):
        read(tmp_path, "frame,x,y,w\n0,1,2,3")
    with pytest.raises(InputError, match="UTF-8"):
        read(tmp_path, "frame,x,y,w,h\n0,1,2,3,4", "utf-16")


def parsed(tmp_path, text):
    (tmp_path / "k.csv").write_text(text)
    return [keyframe[:2] for keyframe in read_keyframes(tmp_path / "k.csv", create_source(320, 240)).keyframes]


@pytest.mark.parametrize(
    "notes", [('"start', "moved", "gone"), ('"', '"', ""), ('"a', "b", '5" nail'), ('"a', "", '"')]
)
def test_a_stray_quote_swallows_nothing(tmp_path, notes):
    with pytest.raises(InputError, match="line 2: a quote"):
        parsed(tmp_path, "frame,x,y,w,h,note\n0,1,1,9,9,{}\n10,1,1,9,9,{}\n20,,,,,{}\n".format(*notes))


def test_a_note_may_take_two_lines_or_hold_an_inch_mark(tmp_path):
    assert parsed(tmp_path, 'frame,x,y,w,h,note\n0,1,1,9,9,"one,\ntwo"\n9,1,1,9,9,5" nail') == [(0, 1), (9, 1)]


@pytest.mark.parametrize("column", ["track_id", "Track ID", "objectId", "target", "tracker_id"])
def test_ids_under_another_name(tmp_path, column):
    assert parsed(tmp_path, f"frame,{column},x,y,w,h\n0,1,1,1,9,9\n5,2,1,1,9,9") == [(0, 1), (5, 2)]


@pytest.mark.parametrize(
    ("columns", "first", "second"), [("name", "a.png", "b.png"), ("fish_id", 1, 2), ("id,track_id", "1,1", "2,1")]
)
def test_a_column_that_may_tell_objects_apart_is_named(tmp_path, columns, first, second):
    with pytest.raises(InputError, match=columns.split(",")[-1]):
        parsed(tmp_path, f"frame,{columns},x,y,w,h\n0,{first},1,1,9,9\n5,{second},1,1,9,9")
    assert parsed(tmp_path, f"frame,{columns},x,y,w,h\n0,{first},1,1,9,9\n5,{first},1,1,9,9") == [(0, 1), (5, 1)]
