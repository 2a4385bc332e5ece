"""The decision-tree paper's three figures: the tree, its ROC curve, and the sweeps."""

from matplotlib.figure import Figure

from voxtally.evaluation.curves import draw_roc
from voxtally.plots.style import INK, new_figure, tidy
from voxtally.plots.tree import draw_tree
from voxtally.training.tree.tune import Tuning


def draw_tuning(tuning: Tuning) -> dict[str, Figure]:
    """By name: `tree`, `roc` and `sweeps`."""
    tree, (rows, is_female) = tuning.best.tree, tuning.scored
    roc = new_figure(4.8, 4.8)
    logits = tree.female_logits(rows)
    draw_roc(roc.add_subplot(), "male", ~is_female, {"Hard labels": logits < 0, "Leaf shares": -logits})
    title = f"{tuning.best.settings}: {len(tree)} nodes"
    return {"tree": draw_tree(tree, title), "roc": roc, "sweeps": _draw_sweeps(tuning)}


def _draw_sweeps(tuning: Tuning) -> Figure:
    figure = new_figure(11, 4.8)
    widths = [len(points) + 1.5 for points in tuning.sweeps.values()]
    columns = figure.subplots(2, len(widths), sharex="col", sharey="row", width_ratios=widths, height_ratios=(3, 2)).T
    for (name, points), (above, below) in zip(tuning.sweeps.items(), columns, strict=True):
        values, is_first = [str(getattr(point.settings, name)) for point in points], above is columns[0][0]
        above.plot(
            values,
            [point.validation_auc for point in points],
            "o" if name == "impurity" else "o-",
            color="#c3c9cf",
            markerfacecolor=INK,
            markeredgecolor=INK,
        )
        for value, point in zip(values, points, strict=True):
            where = {"xytext": (0, 7), "textcoords": "offset points", "ha": "center"}
            above.annotate(f"{point.validation_auc:.3f}", (value, point.validation_auc), size=8, color=INK, **where)
        above.margins(y=0.25)
        below.bar(values, [1000 * (point.seconds or 0) for point in points], 0.55, color="#9aa3ab")
        fixed = [
            part
            for part, other in zip(str(points[0].settings).split(", "), tuning.sweeps, strict=True)
            if other != name
        ]
        tidy(above, ylabel="Validation AUC" * is_first, title=", ".join(fixed))
        tidy(below, name, "Fitting time (CPU ms)" * is_first).set_xlim(-0.6, len(points) - 0.4)
    return figure
