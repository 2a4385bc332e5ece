"""An evaluation as one HTML page, which needs no other file and no network."""

import base64
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from voxtally.evaluation.curves import draw_calibration, draw_roc
from voxtally.evaluation.reports import TITLES, Evaluation, Scores, html_table
from voxtally.formats.html import as_text, page
from voxtally.plots.style import COLOURS, INK, new_figure, render, shortened, tidy

_MOST_DRAWN_GROUPS = 40
_STYLE = """
p, li { overflow-wrap: anywhere } p { color: #55606c; margin: .3rem 0 } img { max-width: 100%; margin-top: 1.5rem }
div { overflow-x: auto } th, td { text-align: left; white-space: nowrap }
"""


def html_report(evaluation: Evaluation) -> str:
    scores, *details = evaluation.tables()
    body = [f"<style>{_STYLE}</style>", *(f"<p>{as_text(line)}</p>" for line in evaluation.method.split("\n"))]
    if evaluation.problems:
        body.append(f'<p><a href="#problems">Rows that could not be scored: {len(evaluation.problems):,}</a></p>')
    body.append(html_table(scores))
    for one in (evaluation, *evaluation.others):
        body += [f"<h2>{as_text(one.model['name'])}</h2>" * bool(evaluation.others), _image(*_overall_figure(one))]
    for table in details:
        body += [html_table(table), _group_image(table.group, "clip_error" if evaluation.of_clips else "ier")]
    if evaluation.problems:
        items = "".join(f"<li>{as_text(problem)}</li>" for problem in evaluation.problems)
        body.append(f'<h2 id="problems">Not scored</h2><ul>{items}</ul>')
    return page(evaluation.heading, "\n".join(body))


def _image(figure: Figure, description: str) -> str:
    encoded = base64.b64encode(render(figure, "svg")).decode()
    return f'<img alt="{as_text(description)}" src="data:image/svg+xml;base64,{encoded}">'


def _overall_figure(evaluation: Evaluation) -> tuple[Figure, str]:
    if not evaluation.of_clips:
        figure = new_figure(9, 2.6)
        _draw_confusion(figure.add_subplot(), evaluation.scores.confusion)
        return figure, "What was found in each kind of reference time"
    female, probabilities = evaluation.is_female, evaluation.probabilities
    has_both = 0 < female.sum() < len(female)
    figure = new_figure(7.4 + 3.6 * has_both, 3.7)
    spread, calibration, *roc = figure.subplots(1, 2 + has_both)
    heard = ~np.isnan(probabilities)
    sides = [probabilities[heard & female], probabilities[heard & ~female]]
    spread.hist(sides, np.linspace(0, 1, 11), color=[COLOURS["female"], COLOURS["male"]], label=["female", "male"])
    spread.legend(title="Labelled", frameon=False, loc="upper center", fontsize=9, title_fontsize=9)
    tidy(spread, "Stated female probability", "Clips", "Probabilities").set_box_aspect(1)
    draw_calibration(calibration, female, probabilities)
    for axes in roc:
        draw_roc(axes, "female", female, {"Probability": np.nan_to_num(probabilities, nan=0.5)})
    return figure, "The probabilities of each class, their calibration, and the ROC curve"


def _draw_confusion(axes: Axes, confusion: Mapping[str, Mapping[str, float]]) -> None:
    rows = {name: row for name, row in confusion.items() if sum(row.values())}
    left = np.zeros(len(rows))
    for found in confusion["female"]:
        shares = np.array([row[found] / sum(row.values()) for row in rows.values()])
        axes.barh(list(rows), shares, 0.6, left, color=COLOURS.get(found, COLOURS["silence"]), label=found)
        left += shares
    axes.legend(title="Found", loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=9, title_fontsize=9)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    tidy(axes, "Share of the reference's time", "Reference").set_xlim(0, 1)
    axes.invert_yaxis()


def _group_image(group: Mapping[str, Scores], name: str) -> str:
    estimates = {key: getattr(scores, name) for key, scores in group.items() if getattr(scores, name)}
    if not 1 < len(estimates) <= _MOST_DRAWN_GROUPS:
        return ""
    figure = new_figure(8, 0.9 + 0.28 * len(estimates))
    axes = figure.add_subplot()
    for row, estimate in enumerate(estimates.values()):
        axes.plot([estimate.low, estimate.high], [row, row], color="#9aa3ab", linewidth=2.5)
        axes.plot(estimate.value, row, "o", color=INK, clip_on=False)
    axes.set_yticks(range(len(estimates)), [shortened(key or "(empty)", 30) for key in estimates], parse_math=False)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    tidy(axes, f"{TITLES[name]}, with its 95 % interval").set(xlim=(0, None), ylim=(len(estimates) - 0.4, -0.6))
    return _image(figure, f"{TITLES[name]} of each group")
