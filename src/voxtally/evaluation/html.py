"""An evaluation as one HTML page, which needs no other file and no network."""

import base64
from collections.abc import Mapping
from html import escape

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from voxtally import __version__
from voxtally.evaluation.curves import draw_calibration, draw_roc
from voxtally.evaluation.reports import TITLES, Evaluation, Scores, TextTable
from voxtally.formats.rows import printable
from voxtally.plots.style import COLOURS, INK, new_figure, render, shortened, tidy

_MOST_DRAWN_GROUPS = 40
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #22272e; max-width: 66rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem; margin-bottom: 0 } h2 { font-size: 1.1rem; margin: 2rem 0 .4rem }
h1, p, li { overflow-wrap: anywhere } p { color: #59636e; margin: .3rem 0 } img { max-width: 100%; margin-top: 1.5rem }
div { overflow-x: auto } table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 14px }
th, td { padding: .3rem 1.2rem .3rem 0; text-align: left; border-bottom: 1px solid #e6e9ec; white-space: nowrap }
thead th { border-color: #667079 } tbody th { font-weight: 400 } small { color: #59636e }
"""


def html_report(evaluation: Evaluation) -> str:
    scores, confusion, *by_group = map(_table, evaluation.tables())
    body = [
        f"<h1>{_text(evaluation.heading)}</h1>",
        *(f"<p>{_text(line)}</p>" for line in evaluation.method.split("\n")),
    ]
    if evaluation.problems:
        body.append(f'<p><a href="#problems">Rows that could not be scored: {len(evaluation.problems):,}</a></p>')
    body += [scores, _image(*_overall_figure(evaluation)), confusion]
    for table, group in zip(by_group, [*evaluation.groups.values(), {}], strict=False):
        body += [table, _group_image(group, "clip_error" if evaluation.of_clips else "ier")]
    if evaluation.problems:
        items = "".join(f"<li>{_text(problem)}</li>" for problem in evaluation.problems)
        body.append(f'<h2 id="problems">Not scored</h2><ul>{items}</ul>')
    body.append(
        f"<h2>About</h2><p>Made by voxtally {__version__}. Its labels say how a voice sounds, not who someone is.</p>"
    )
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f"<title>{_text(evaluation.heading)}</title><style>{_STYLE}</style></head><body>\n"
        + "\n".join(body)
        + "\n</body></html>\n"
    )


def _text(text: str) -> str:
    return escape(printable(text))


def _table(table: TextTable) -> str:
    def cell(text: str) -> str:
        value, bracket, interval = _text(text).partition(" (")
        return f"<td>{value} <small>({interval}</small></td>" if bracket else f"<td>{value}</td>"

    head = "".join(f'<th scope="col">{_text(column)}</th>' for column in table.columns)
    rows = "".join(f'<tr><th scope="row">{_text(row[0])}</th>{"".join(map(cell, row[1:]))}</tr>' for row in table.rows)
    return f"<h2>{_text(table.title)}</h2><div><table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table></div>"


def _image(figure: Figure, description: str) -> str:
    encoded = base64.b64encode(render(figure, "svg")).decode()
    return f'<img alt="{_text(description)}" src="data:image/svg+xml;base64,{encoded}">'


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
