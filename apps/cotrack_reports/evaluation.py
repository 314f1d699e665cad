"""An evaluation's output directory: the scores as CSV, the plots, and the HTML report."""

import csv
import math
from collections.abc import Iterable, Mapping
from pathlib import Path

from matplotlib.figure import Figure

from cotrack.evaluation.mot import MotEvaluation
from cotrack.evaluation.official import Official, Scores
from cotrack.evaluation.plots import TrackerCurves, draw_curves
from cotrack.evaluation.results import Attempt, Evaluation, Standing
from cotrack.evaluation.sequences import Sequence
from cotrack.formats.text import escape_formula
from cotrack.parallel import spread
from cotrack.utils.generated_files import check_replaceable, write_generated
from cotrack_reports.charts import lines_of
from cotrack_reports.moments import worst_moments
from cotrack_reports.page import data_url, render_page
from cotrack_reports.tables import evaluation_tables, mot_tables, official_tables, problems, remarks

_COLOURS = ["#0072b2", "#d55e00", "#cc79a7", "#e69f00", "#56b4e9", "#7f3c8d", "#8c6d31", "#555555", "#009e73"]
_COLOURS += ["#c1121f", "#99a000", "#001f54"]
_CHART_POINTS = 60, 400  # of one line
_PAGE_POINTS = 300_000
_COMMON_FILE_NAMES = "scores.csv", "report.html"  # that every report has
_PLOT_FORMATS = "png", "pdf"


def write_report(evaluation: Evaluation, output_directory: Path, pictures: bool = True) -> Path:
    """Returns the page's path."""
    check_replaceable(output_directory, _list_report_files(evaluation, output_directory))
    trackers = evaluation.trackers
    colours = {name: _COLOURS[index % len(_COLOURS)] for index, name in enumerate(trackers)}
    _write_scores(
        output_directory / "scores.csv",
        ((name, one.sequences, one.mean, one.failures) for name, one in trackers.items()),
    )
    parts = []
    for benchmark in evaluation.benchmarks:
        scored = {name: one.official[benchmark] for name, one in trackers.items()}
        rows = ((name, one.sequences, one.mean, trackers[name].failures) for name, one in scored.items())
        _write_scores(output_directory / f"{_get_file_stem(benchmark, 'scores')}.csv", rows)
        parts.append(
            (official_tables(evaluation, benchmark), _write_plots(scored, output_directory, colours, benchmark))
        )
    parts.append((evaluation_tables(evaluation), _write_plots(trackers, output_directory, colours)))

    def worst_seeds(sequence: Sequence) -> dict[str, Attempt]:
        return {
            name: min(one.attempts[sequence.name], key=lambda own: own.scores["auc"]) for name, one in trackers.items()
        }

    pictured = [one for one in evaluation.sequences if pictures and one.frames]
    found = spread(lambda one: worst_moments(one, worst_seeds(one), colours), pictured)
    moments = {sequence.name: own for sequence, own in found}
    points = min(max(_PAGE_POINTS // (len(evaluation.sequences) * len(trackers)), _CHART_POINTS[0]), _CHART_POINTS[1])
    sections = [
        {
            "name": one.name,
            "frames": one.length,
            "lines": [
                line
                for name, own in trackers.items()
                for line in lines_of(name, own.attempts[one.name], one.length, points)
            ],
            "moments": moments.get(one.name, []),
        }
        for one in evaluation.sequences
    ]
    return _write_report_page(
        output_directory,
        parts=parts,
        problems=[*problems(evaluation), *remarks(evaluation)],
        tracebacks={name: one.traceback for name, one in trackers.items() if one.traceback},
        sections=sections,
        colours=colours,
    )


def write_mot_report(evaluation: MotEvaluation, output_directory: Path) -> Path:
    _write_scores(
        output_directory / "scores.csv",
        ((name, own["sequences"], own["mean"], own["failed"]) for name, own in evaluation.trackers.items()),
    )
    parts, notes = [(mot_tables(evaluation), dict[str, str]())], [*problems(evaluation), *remarks(evaluation)]
    return _write_report_page(output_directory, parts=parts, problems=notes, tracebacks={}, sections=[])


def check_report_replaceable(output_directory: Path) -> None:
    """Check the files that every report has, before any tracking. `write_report` checks the others."""
    check_replaceable(output_directory, [output_directory / name for name in _COMMON_FILE_NAMES])


def _list_report_files(evaluation: Evaluation, output_directory: Path) -> list[Path]:
    standing = next(iter(evaluation.trackers.values()))
    paths = [output_directory / name for name in _COMMON_FILE_NAMES]
    paths += [output_directory / f"{_get_file_stem(benchmark, 'scores')}.csv" for benchmark in standing.official]
    for benchmark, kinds in (
        ("", standing.curves()),
        *((name, one.curves()) for name, one in standing.official.items()),
    ):
        paths += [
            output_directory / f"{_get_file_stem(benchmark, kind)}.{suffix}"
            for kind in kinds
            for suffix in _PLOT_FORMATS
        ]
    return paths


def _get_file_stem(benchmark: str, content: str) -> str:
    return f"{benchmark} {content}".strip().replace(" ", "-")


def _write_report_page(output_directory: Path, **values: object) -> Path:
    with write_generated(output_directory, path := output_directory / "report.html") as temporary_path:
        temporary_path.write_bytes(render_page("evaluation.html", **values))
    return path


def _write_scores(path: Path, trackers: Iterable[tuple[str, dict[str, Scores], Scores, dict[str, str]]]) -> None:
    """Each tracker comes with its scores by sequence, their mean, and its failures."""
    with (
        write_generated(path.parent, path) as partial,
        partial.open("w", newline="", encoding="utf-8", errors="replace") as file,
    ):
        writer = csv.writer(file)
        for at, (tracker, sequences, mean, failures) in enumerate(trackers):
            writer.writerows([["tracker", "sequence", *mean, "failure"]] * (not at))
            for name, scores in [*sequences.items(), ("(mean)", mean)]:
                numbers = [round(scores[measure], 6) if math.isfinite(scores[measure]) else "" for measure in mean]
                writer.writerow(
                    [escape_formula(tracker), escape_formula(name), *numbers, escape_formula(failures.get(name, ""))]
                )


def _write_plots(
    trackers: Mapping[str, Standing | Official], output_directory: Path, colours: dict[str, str], benchmark: str = ""
) -> dict[str, str]:
    lines, urls = [TrackerCurves(name, colours[name], one.curves(), one.mean) for name, one in trackers.items()], {}
    for kind in lines[0].curves:
        figure = Figure(figsize=(5.5, 4.2), layout="constrained")
        draw_curves(figure.subplots(), lines, kind, benchmark)
        stem = _get_file_stem(benchmark, kind)
        for suffix in _PLOT_FORMATS:
            with write_generated(output_directory, output_directory / f"{stem}.{suffix}") as partial:
                figure.savefig(partial, dpi=140)
        urls[kind] = data_url((output_directory / f"{stem}.png").read_bytes(), "png")
    return urls
