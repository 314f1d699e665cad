"""The benchmarks' own figures, beside their toolkits."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from got10k.experiments import ExperimentGOT10k, ExperimentOTB, ExperimentUAV123

import cotrack as library
from cotrack.evaluation.layouts import find_sequences
from scenes import errors

SIZE, LENGTHS = (160, 120), {"first": 90, "second": 140, "third": 40}


def write(path, rows, form="%.3f"):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, rows, form, ",")


def write_frames(folder, frames, digits=8, first=1):
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(frames, first):
        cv2.imwrite(str(folder / f"{number:0{digits}}.jpg"), frame)


def generated(count, seed, nothing=0.0):
    """Truth that leaves the frame a little, where it is absent, and a result that strays and gets lost."""
    random = np.random.default_rng(seed)
    truth, absent = (
        random.uniform((-9, -9, 20, 20), (135, 100, 50, 50), (count, 4)).round(1),
        np.arange(count) % 29 > 22,
    )
    result = truth + random.normal(0, random.uniform(1, 9, (count, 1)), (count, 4)).clip(-15, 15)
    result[1:][random.random(count - 1) < 0.1] = nothing
    return truth, absent, result.round(3)


def official(paths, results, benchmark):
    return library.evaluate(paths, results=results).to_dict()[Path(results).name]["official"][benchmark]


class Listed(list):
    """As much of a data set as a toolkit's report needs."""

    seq_names = tuple(LENGTHS)


@pytest.mark.parametrize("benchmark", ["OTB", "UAV123"])
def test_otb_and_uav123_agree_with_got10k(benchmark, tmp_path):
    kind, listed = ExperimentOTB if benchmark == "OTB" else ExperimentUAV123, Listed()
    for seed, (name, count) in enumerate(LENGTHS.items()):
        truth, absent, result = generated(count, seed, nothing=np.nan if seed else 0)
        truth[absent] = 0 if benchmark == "OTB" else np.nan
        write(
            tmp_path / "set" / (f"{name}/groundtruth_rect.txt" if benchmark == "OTB" else f"anno/UAV123/{name}.txt"),
            truth,
        )
        write(tmp_path / "results" / "theirs" / f"{name}.txt", result)
        listed.append(([], truth))
    experiment = object.__new__(kind)
    vars(experiment).update(dataset=listed, result_dir=tmp_path / "results", report_dir=tmp_path / "report")
    vars(experiment).update(nbins_iou=21, nbins_ce=51, plot_curves=lambda _: None)
    theirs = experiment.report(["theirs"])["theirs"]["overall"]
    wanted = {"auc": theirs["success_score"], "precision": theirs["precision_score"], "success": theirs["success_rate"]}
    assert official(tmp_path / "set", tmp_path / "results/theirs", benchmark)["mean"] == pytest.approx(wanted, abs=1e-6)


def got10k_set(root, sequences):
    for name, (truth, absent, frames) in sequences.items():
        write(root / name / "groundtruth.txt", truth)
        for file, flags in ("absence", absent), ("cover", 8 * ~absent), ("cut_by_image", 0 * absent):
            write(root / name / f"{file}.label", flags, "%d")
        (root / name / "meta_info.ini").write_text("[METAINFO]\nresolution: ({}, {})".format(*frames[0].shape[1::-1]))
        write_frames(root / name, frames)
    (root / "list.txt").write_text("\n".join(sequences))


def got10k_experiment(folder):
    experiment = ExperimentGOT10k(str(folder), "val", str(folder / "results"), str(folder / "report"))
    experiment.plot_curves = lambda *_: None
    return experiment


def test_got10k_agrees_with_its_toolkit(tmp_path):
    blank, sequences = np.zeros(SIZE[::-1], np.uint8), {}
    for seed, (name, count) in enumerate(LENGTHS.items()):
        truth, absent, result = generated(count, seed)
        sequences[name] = truth, absent, [blank] * count
        for repetition in (1, 2):
            write(tmp_path / f"results/GOT-10k/theirs/{name}/{name}_00{repetition}.txt", result * (1 + repetition / 50))
        write(tmp_path / f"results/GOT-10k/theirs/{name}/{name}_time.txt", np.full((count, 2), 0.02))
    got10k_set(tmp_path / "val", sequences)
    theirs = got10k_experiment(tmp_path).report(["theirs"])["theirs"]["overall"]
    report = library.evaluate(tmp_path / "val", results=tmp_path / "results/GOT-10k/theirs").to_dict()["theirs"]
    wanted = {"ao": theirs["ao"], "sr_50": theirs["sr"], "sr_75": theirs["succ_curve"][75]}
    assert report["official"]["GOT-10k"]["mean"] == pytest.approx(wanted, abs=1e-6)
    assert report["mean"]["fps"] == pytest.approx(50)


def test_the_documented_tracker_runs_in_a_got10k_experiment(frames, path, tmp_path):
    got10k_set(tmp_path / "val", {"walk": (np.array(path[:12]), np.zeros(12, bool), frames[:12])})
    names, page = {}, Path(__file__).parents[2] / "docs" / "evaluation.md"
    exec(page.read_text().split("```python\n")[-1].split("```")[0], names)
    (experiment := got10k_experiment(tmp_path)).run(names["Cotrack"]())
    theirs = experiment.report(["cotrack"])["cotrack"]["overall"]["ao"]
    assert theirs > 0.9
    assert official(tmp_path / "val", tmp_path / "results/GOT-10k/cotrack", "GOT-10k")["mean"]["ao"] == pytest.approx(
        theirs
    )


@pytest.mark.parametrize("layout", ["data set", "toolkit"])
def test_lasot_worked_out_on_paper(layout, tmp_path):
    """Of five frames, one is absent. The others overlap by 1, 7/13, 7/13 and 0, and are 0, 30, 30 and 200 px off."""
    truth, result = (
        [(10, 10, 100, 50)] * 5,
        [(9, 9, 9, 9), (40, 10, 100, 50), (0, 0, 0, 0), (10, 10, 100, 50), (210, 10, 100, 50)],
    )
    if layout == "toolkit":
        write(tmp_path / "set/annos/cat-1.txt", truth)
        write(tmp_path / "set/annos/absent/cat-1.txt", [0, 0, 0, 1, 0], "%d")
    else:
        write(tmp_path / "set/cat/cat-1/groundtruth.txt", truth)
        write(tmp_path / "set/cat/cat-1/full_occlusion.txt", [[0, 0, 0, 1, 0]], "%d")
        write(tmp_path / "set/cat/cat-1/out_of_view.txt", [[0] * 5], "%d")
    write(tmp_path / "set" / ("annos" if layout == "toolkit" else "") / "att/cat-1.txt", [np.arange(14) == 3], "%d")
    write(tmp_path / "theirs/lasot/cat-1.txt", result)
    scored = official(tmp_path / "set", tmp_path / "theirs", "LaSOT")
    wanted = {"auc": (20 + 11 + 11) / 21 / 5, "precision": 1 / 5, "normalised_precision": 1 / 5}
    assert scored["mean"] == pytest.approx(wanted | {"normalised_auc": (51 + 21 + 21) / 51 / 5})
    assert list(scored["attributes"]) == ["motion blur"]


def vot_workspace(root, sequences):
    for name, (truth, frames) in sequences.items():
        write(root / "sequences" / name / "groundtruth.txt", truth)
        write_frames(root / "sequences" / name / "color", frames)
        (root / "sequences" / name / "sequence").write_text(f"channels.color=color/%08d.jpg\nfps=30\nname={name}\n")
    (root / "sequences" / "list.txt").write_text("\n".join(sequences))
    (root / "stack.yaml").write_text("experiments:\n  longterm:\n    type: unsupervised\n    repetitions: 1\n")
    (root / "config.yaml").write_text("registry:\n- ./trackers.ini\nstack: stack.yaml\n")


def vot_toolkit(root, tracker, run=False):
    """Its F, precision and recall. The command would look for updates on the internet, so its library is called."""
    script = f"""
import json, vot.workspace, vot.experiment, vot.analysis.longterm as longterm
workspace = vot.workspace.Workspace.load('.')
tracker, experiment, sequences = workspace.registry[{tracker!r}], workspace.stack['longterm'], list(workspace.dataset)
if {run}:
    vot.experiment.run_experiment(experiment, tracker, sequences)
from concurrent.futures import ThreadPoolExecutor
from cachetools import Cache
with vot.analysis.AnalysisProcessor(ThreadPoolExecutor(1), Cache(1000)):
    print(json.dumps(longterm.PrecisionRecall().run(experiment, [tracker], sequences)[0, 0]))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return dict(
        zip(("long_term_precision", "long_term_recall", "f"), json.loads(done.stdout.splitlines()[-1]), strict=True)
    )


def test_long_term_agrees_with_the_vot_toolkit_and_cotrack_runs_inside_it(cotrack, frames, path, tmp_path):
    pytest.importorskip("vot"), pytest.importorskip("trax")
    blank, sequences, results = np.zeros(SIZE[::-1], np.uint8), {}, tmp_path / "made/results/theirs/longterm"
    for seed, (name, count) in enumerate(LENGTHS.items()):
        truth, absent, result = generated(count, seed)
        truth[absent & (seed < 2)] = np.nan
        sequences[name] = truth, [blank] * count
        lines = [",".join(map(str, row)) if row.any() else "0" for row in result[1:]]
        confidences = np.random.default_rng(seed).random(count) + ~absent * 0.5 * result.any(1)
        (results / name).mkdir(parents=True)
        (results / name / f"{name}_001.txt").write_text("\n".join(["1", *lines]))
        (results / name / f"{name}_001_confidence.value").write_text("\n".join(["", *map(str, confidences[1:])]))
    vot_workspace(tmp_path / "made", sequences)
    (tmp_path / "made/trackers.ini").write_text("[theirs]\nprotocol = trax\ncommand = none\n")
    scored = official(tmp_path / "made/sequences", results.parent, "VOT long-term")
    assert scored["mean"] == pytest.approx(vot_toolkit(tmp_path / "made", "theirs"), abs=1e-6)

    truth = np.vstack([path[:12], np.full((3, 4), np.nan)])
    vot_workspace(tmp_path / "run", {"walk": (truth, [*frames[:12], *[frames[0] * 0] * 3])})
    (tmp_path / "run/trackers.ini").write_text(cotrack("vot", "--register").stdout)
    theirs = vot_toolkit(tmp_path / "run", "cotrack", run=True)
    assert theirs["f"] > 0.85
    assert official(tmp_path / "run/sequences", tmp_path / "run/results/cotrack", "VOT long-term")[
        "mean"
    ] == pytest.approx(theirs)


def test_results_are_trackers_beside_those_that_run(cotrack, frames, path, tmp_path):
    for name in ("Jogging", "Other", "Unused"):
        write_frames(tmp_path / "set" / name / "img", frames[:8], 4)
        write(
            tmp_path / "set" / name / f"groundtruth_rect{'.2' * (name == 'Jogging')}.txt",
            np.add(path[:8], (1, 1, 0, 0)),
        )
    write(tmp_path / "<b>/Jogging-2.txt", np.add(path[:8], (1, 1, 0, 0)))
    write(tmp_path / "<b>/other.txt", path[:7])
    out = tmp_path / "out"
    result = cotrack("evaluate", tmp_path / "set", "--tracker", "fast", "--results", tmp_path / "<b>", "--out", out)
    assert result.exit_code == 1 and "other.txt has 7 rows" in result.stderr
    assert "failed on Unused, and scores zero" in result.stderr
    assert "OTB protocol, on 3 sequences" in result.stdout and "fast minus <b>" in result.stdout
    assert "<b>,Jogging.2,0.952381" in (out / "OTB-scores.csv").read_text()
    assert set(official(tmp_path / "set", tmp_path / "<b>", "OTB")["sequences"]["Other"].values()) == {0}
    assert "<b>" not in (out / "report.html").read_text() and (out / "OTB-success.pdf").exists()
    again = official(tmp_path / "set", out / "tracks/fast", "OTB")["mean"]["auc"]
    assert f"fast,(mean),{round(again, 6)}" in (out / "OTB-scores.csv").read_text()


def test_uav123_nfs_davis_and_several_objects(frames, path, tmp_path):
    write_frames(tmp_path / "uav/data_seq/UAV123/car16", frames[:12], 6, first=411)
    write(tmp_path / "uav/anno/UAV123/car16_2.txt", np.add(path[4:10], (1, 1, 0, 0)))
    write_frames(tmp_path / "nfs/cup/30/cup", frames[:6], 5)
    corners = np.c_[np.array(path)[:, :2], np.array(path)[:, :2] + np.array(path)[:, 2:]]
    (tmp_path / "nfs/cup/30/cup.txt").write_text(
        "".join(f'0 {" ".join(map(str, row))} 1 0 0 1 "a cup"\n' for row in corners[:6].repeat(8, 0))
    )
    write_frames(tmp_path / "vot/two/color", frames[:6])
    for name in ("left", "right", "_ignore"):
        write(tmp_path / f"vot/two/groundtruth_{name}.txt", path[:6])
    write_frames(tmp_path / "davis/JPEGImages/480p/dog", frames[:6], 5, 0)
    (masks := tmp_path / "davis/Annotations/480p/dog").mkdir(parents=True)
    for number, box in enumerate(path[:6]):
        mask = cv2.rectangle(np.zeros_like(frames[0]), np.round(box).astype(int), (0, 128, 128), cv2.FILLED)
        mask[:3] = 192, 224, 224
        cv2.imwrite(str(masks / f"{number:05}.png"), mask)
    scored = library.evaluate(tmp_path, "fast").to_dict()["fast"]
    assert list(scored["sequences"]) == ["dog", "cup", "car16_2", "two.left", "two.right"]
    assert min(own["auc"] for own in scored["sequences"].values()) > 0.85
    assert sorted(scored["official"]) == ["NfS", "UAV123"]
    assert errors(find_sequences([masks])[0][0].truth.boxes, path[:6]).max() < 1


def test_test_sets_are_packed_for_their_servers(frames, path, tmp_path):
    write_frames(tmp_path / "set/GOT-10k_Test_000001", frames[:5])
    write(tmp_path / "set/GOT-10k_Test_000001/groundtruth.txt", [np.add(path[0], (1, 1, 0, 0))])
    write_frames(tmp_path / "set/TEST/frames/a-b_0", frames[:11], 1, 0)
    write(tmp_path / "set/TEST/anno/a-b_0.txt", path[:1])
    got, net = map(zipfile.ZipFile, library.evaluate(tmp_path / "set", "fast", out=tmp_path / "out").submissions)
    assert got.namelist() == [f"GOT-10k_Test_000001/GOT-10k_Test_000001_{end}.txt" for end in ("001", "time")]
    assert errors(np.loadtxt(got.open(got.namelist()[0]), delimiter=",") - (1, 1, 0, 0), path[:5]).max() < 1
    assert errors(np.loadtxt(net.open("a-b_0.txt"), delimiter=","), path[:11]).max() < 1


def test_motchallenge_is_tracked_from_its_detections_and_scored(cotrack, frames, path, tmp_path):
    pytest.importorskip("trackeval")
    write_frames((root := tmp_path / "train/MOT17-99") / "img1", frames[:20], 6)
    rows = np.c_[1:21, np.ones(20), np.add(path[:20], (1, 1, 0, 0)), np.ones((20, 3))]
    write(root / "gt/gt.txt", rows, "%g")
    write(root / "det/det.txt", np.c_[rows[:, :1], -rows[:, 1:2], rows[:, 2:7]], "%g")
    rows[10:, 1] = 2
    write(tmp_path / "swapped/data/MOT17-99.txt", np.c_[rows[:, :7], -np.ones((20, 3))], "%g")
    options = "--tracker", "default", "--results", tmp_path / "swapped", "--out", tmp_path / "out", "--json"
    scored = json.loads(cotrack("evaluate", root.parent, *options).stdout)
    assert min(scored["default"]["mean"][measure] for measure in ("hota", "idf1", "mota")) > 0.85
    wanted = {"hota": 0.5**0.5, "deta": 1, "assa": 0.5, "idf1": 0.5, "mota": 0.95, "switches": 1}
    assert scored["swapped"]["mean"] == pytest.approx(wanted)


def test_a_users_tracker_takes_arguments_and_hears_what_it_did_wrong(cotrack, frames, path, tmp_path, monkeypatch):
    write_frames(tmp_path / "set/one/img", frames[:4], 4)
    write(tmp_path / "set/one/groundtruth_rect.txt", path[:4])
    (tmp_path / "fickle.py").write_text(
        "class It:\n def __init__(self, give): self.give = give\n def init(self, frame, box): pass\n"
        " def update(self, frame): return self.give or 1 / 0\n"
    )
    monkeypatch.chdir(tmp_path)
    names = "fickle:It(give=(1, 2, 3, 4))", "fickle:It(give=(1, 2, 3))", "fickle:It(give=None)"
    said = cotrack("evaluate", "set", *(f"--tracker={name}" for name in names)).stderr
    assert names[0] not in said
    assert "update returned (1, 2, 3), where one of these is expected: (x, y, w, h)" in said
    assert 'fickle.py", line 4, in update' in said
    assert (
        "unexpected keyword argument 'take'"
        in cotrack("evaluate", "set", "--tracker", "fickle:It(give=1, take=1)").stderr
    )
