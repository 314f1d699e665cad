import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from cotrack.errors import InputError
from cotrack.motion import MotionLibrary
from cotrack.motion.acclaim import Skeletons, read_amc
from cotrack.motion.bvh import read_bvh
from cotrack.motion.features import described
from cotrack.motion.readers import read_motions
from cotrack.motion.rigs import JOINTS
from motions import RIG, bvh_text

ASF = """:units
  angle deg
:root
  order TX TY TZ RX RY RZ
  axis XYZ
  orientation 0 0 0
:bonedata
  begin
    name upper
    direction 1 0 0
    length 2
    axis 0 0 90 XYZ
    dof rx ry
    limits (-90 90)
           (-90 90)
  end
  begin
    name lower
    direction 0 1 0
    length 3
    axis 0 0 0 XYZ
  end
:hierarchy
  begin
    root upper
    upper lower
  end
"""
AMC = "# f\xfcr\n:DEGREES\n1\nroot 1 2 3 0 0 0\nupper 90 0\n2\nroot 0 0 0 90 0 90\nupper 0 0\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("motion")


def saved(folder, name, text):
    (folder / name).write_bytes(text.encode("latin-1"))
    return folder / name


@given(st.integers(0, 1000), st.sampled_from(["Hips", "LeftLeg", "Neck"]))
def test_bvh_positions_match_scipy_forward_kinematics(folder, seed, moving_joint):
    frame_count = 5
    text = bvh_text(moving_joint, seed, frames=frame_count)
    names = re.findall(r"^(?:ROOT|JOINT) (\w+)", text, re.MULTILINE)
    channels = np.loadtxt(text.splitlines()[-frame_count:]).reshape(frame_count, -1, 3)
    expected, rotations = {}, {}
    for index, name in enumerate(names, start=1):
        parent, offset = RIG[name]
        local_rotation = Rotation.from_euler("ZXY", channels[:, index], degrees=True)
        rotations[name] = rotations[parent] * local_rotation if parent else local_rotation
        expected[name] = expected[parent] + rotations[parent].apply(offset) if parent else channels[:, 0]

    capture = read_bvh(saved(folder, "a.bvh", text))

    for name in names:
        assert capture.positions[:, capture.names.index(name)] == pytest.approx(expected[name], abs=1e-6)


def test_amc_positions(folder):
    positions = read_amc(saved(folder, "a.amc", AMC), saved(folder, "a.asf", ASF)).positions
    # The bone's own x is the world's y; the root turns about x and then about z.
    assert positions == pytest.approx(
        np.array([[[1, 2, 3], [1, 2, 1], [1, 5, 1]], [[0, 0, 0], [0, 2, 0], [0, 2, 3]]]), abs=1e-9
    )


def test_an_amc_finds_its_skeleton_or_says_what_is_missing(tmp_path):
    for name in ("items/ab_01.amc", "items/xy_01.amc", "skeletons/a.asf", "skeletons/ab.asf"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert Skeletons().of(tmp_path / "items/ab_01.amc").name == "ab.asf"
    with pytest.raises(InputError, match=r"xy_01\.amc has no skeleton.*\.asf"):
        Skeletons().of(tmp_path / "items/xy_01.amc")


@pytest.mark.parametrize(
    "change",
    [{"scale": 0.01}, {"z_up": True}, {"rate": 120, "frames": 157}, {"rename": lambda name: f"rig:{name.upper()}"}],
)
def test_units_up_axis_rate_and_prefixes_make_no_difference(folder, change):
    plain, changed = (described(*read_motions(saved(folder, "a.bvh", bvh_text(**options)))) for options in ({}, change))
    assert np.abs(plain - changed).mean() < 0.01


def points(folder, joint_map=None, **options):
    return read_motions(saved(folder, "a.bvh", bvh_text(**options)), joint_map=joint_map)[0].points


XSENS = {"ForeArm": "Elbow", "Arm": "Shoulder", "Hand": "Wrist", "UpLeg": "Hip", "Leg": "Knee", "Foot": "Ankle"}
NAMINGS = {
    "xsens": lambda name: re.sub("|".join(XSENS), lambda found: XSENS[found[0]], name),
    "prefixed": lambda name: f"Bip01 {name}".replace("Left", "L ").replace("Right", "R "),
    "suffixed": lambda name: re.sub(r"(L|R)(?:eft|ight)(.*)", r"\2.\1", name),
}


@pytest.mark.parametrize("naming", NAMINGS)
def test_other_names_give_the_same_joints(folder, naming):
    assert points(folder, rename=NAMINGS[naming]) == pytest.approx(points(folder))


def test_a_nameless_rig_with_collars_twist_bones_fingers_and_toes(folder):
    rig = {name: place for name, place in RIG.items() if name != "Head"}
    for side, x in (("Right", -1), ("Left", 1)):
        rig |= {
            f"{side}Collar": ("Neck", (4 * x, 0, 0)),
            f"{side}Arm": (f"{side}Collar", (14 * x, 0, 0)),
            f"{side}Twist": (f"{side}ForeArm", (0, -12, 0)),
            f"{side}Hand": (f"{side}Twist", (0, -13, 0)),
            f"{side}Finger": (f"{side}Hand", (0, -12, 0)),
            f"{side}Thumb": (f"{side}Hand", (0, -6, 4)),
            f"{side}Toe": (f"{side}Foot", (0, -6, 14)),
        }
    rig = dict(reversed(rig.items()))
    nameless = points(folder, swinging="LeftForeArm", rig=rig, rename=lambda name: f"j{list(rig).index(name)}")
    assert nameless[:, 3:] == pytest.approx(points(folder, swinging="LeftForeArm", rig=rig)[:, 3:])
    assert np.linalg.norm(nameless[0, 4:6] - nameless[0, 3:5], axis=1) == pytest.approx((28 / 86, 25 / 86), abs=0.01)


def test_a_map_overrules_the_shape_and_a_wrong_map_is_refused(folder):
    limbs = "arm", "forearm", "hand", "upleg", "leg", "foot"
    names = ["hips", "neck", "head", *(side + limb for side in ("right", "left") for limb in limbs)]
    mirrored = dict(zip(JOINTS, names, strict=True))
    assert points(folder, mirrored)[:, 3:9] == pytest.approx(points(folder)[:, 9:])
    with pytest.raises(InputError, match="does not hang from"):
        points(folder, mirrored | {"left_knee": "leftleg", "right_knee": "rightleg"})
    with pytest.raises(InputError, match="named skull"):
        points(folder, mirrored | {"head": "skull"})
    with pytest.raises(InputError, match="two arms and two legs"):
        points(folder, rig={name: place for name, place in RIG.items() if "Right" not in name})


def test_a_row_more_than_declared_is_read_and_many_fewer_are_not(folder):
    assert len(read_bvh(saved(folder, "a.bvh", bvh_text().replace("Frames: 40", "Frames: 39"))).positions) == 40
    with pytest.raises(InputError, match="declares 45"):
        read_bvh(saved(folder, "a.bvh", bvh_text().replace("Frames: 40", "Frames: 45")))


def test_rates_that_files_and_users_state(folder):
    skeleton = saved(folder, "a.asf", ASF)
    assert read_amc(saved(folder, "a.amc", AMC), skeleton).rate is None
    assert read_amc(saved(folder, "a.amc", ":SAMPLES-PER-SECOND 60\n" + AMC), skeleton).rate == 60
    files = [saved(folder, name, bvh_text(rate=120)) for name in ("01_1.bvh", "79_1.bvh")]
    library = MotionLibrary.from_files(files, fps={"79_*": 60})
    assert [library.motion(index).seconds for index in (0, 1)] == pytest.approx([39 / 120, 39 / 60])
    with pytest.raises(InputError, match="no file's name fits"):
        MotionLibrary.from_files(files, fps={"80_*": 60})


def test_each_track_is_a_path_and_lost_stretches_are_bridged(folder):
    text = "frame,time,id,x,y,w,h,confidence\n0,0,1,0,0,2,2,1\n0,0,4,5,5,2,2,1\n1,0,1,,,,,0\n"
    text += "1,0,4,6,5,2,2,1\n2,0,1,4,0,2,2,1\n3,0,1,5,0,2,2,1\n4,0,1,,,,,0"
    first, second = read_motions(saved(folder, "t.csv", text))
    assert (first.id, second.id) == (1, 4)
    assert first.points[:, 0].tolist() == [[1, 1], [3, 1], [5, 1], [6, 1]]


def test_a_cut_file_is_named_with_its_line(folder):
    text = bvh_text()
    with pytest.raises(InputError, match=rf"a\.bvh, line {text.count(chr(10))}: it has"):
        read_bvh(saved(folder, "a.bvh", text[:-30]))
    with pytest.raises(InputError, match=r"a\.amc, line 7: the file ends in the middle"):
        read_amc(saved(folder, "a.amc", AMC[:-10]), saved(folder, "a.asf", ASF))


@pytest.mark.parametrize("damaged", ["a.bvh", "a.amc", "a.asf", "a.csv"])
@given(
    st.floats(0, 1), st.integers(0, 60), st.sampled_from(["", "}", "\n", "nan", " 1e999 ", "x", " end\n", " 7 ", '"'])
)
def test_damage_gives_finite_points_or_a_plain_error(folder, damaged, where, length, filler):
    texts = {"a.bvh": bvh_text(frames=3), "a.amc": AMC, "a.asf": ASF, "a.csv": "frame,x,y\n0,1,2\n1,2,3\n2,5,5\n"}
    at = int(where * len(texts[damaged]))
    texts[damaged] = texts[damaged][:at] + filler + texts[damaged][at + length :]
    files = {name: saved(folder, name, text) for name, text in texts.items()}
    try:
        acclaim = damaged in ("a.amc", "a.asf")
        points = (
            read_amc(files["a.amc"], files["a.asf"]).positions if acclaim else read_motions(files[damaged])[0].points
        )
    except InputError as error:
        assert str(folder) in str(error)
    else:
        assert np.isfinite(points).all()
