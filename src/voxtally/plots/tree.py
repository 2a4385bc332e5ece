"""A decision tree as a diagram, from its root at the left to leaves marked F and M."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from voxtally.analysis.explanations import Question
from voxtally.features import acoustic
from voxtally.models.tree import LEAF, Tree
from voxtally.plots.style import COLOURS, FAINT, INK, new_figure

_MOST_ENDS = 32


def draw_tree(tree: Tree, title: str, path: Sequence[Question] = ()) -> Figure:
    """A large tree is drawn as far as the branches that most training rows take, and along all of `path`."""
    opened = _choose_opened(tree, [question.node for question in path])
    places: dict[int, tuple[int, float]] = {}
    ends: list[int] = []

    def place(node: int, depth: int) -> float:
        if node in opened:
            height = sum(place(child, depth + 1) for child in tree.children[node].tolist()) / 2
        else:
            height = len(ends)
            ends.append(node)
        places[node] = depth, height
        return height

    place(0, 0)
    levels = 1 + max(depth for depth, _ in places.values())
    figure = new_figure(max(1.35 * levels + 0.5, 8), 0.32 * len(ends) + 1.3, title)
    figure.supxlabel("The upper branch is yes, the lower no. Shares are of training rows.", size=9, color=FAINT)
    axes = figure.add_subplot()
    axes.set(xlim=(-0.5, levels - 0.3), ylim=(len(ends), -1))
    axes.set_axis_off()
    taken = {question.next_node for question in path}
    values = {question.node: acoustic.in_words(question.feature, question.value) for question in path}
    for node, (depth, height) in places.items():
        for child in tree.children[node].tolist() if node in opened else ():
            colour, width = (INK, 2.2) if child in taken else ("#b4bbc2", 1)
            axes.plot([depth, depth, depth + 1], [height, *[places[child][1]] * 2], color=colour, linewidth=width)
        _draw_node(axes, tree, node, places[node], node in opened, values.get(node), node in taken)
    return figure


def _choose_opened(tree: Tree, required: list[int]) -> set[int]:
    """The inner nodes whose children are drawn."""
    opened = set(required)
    while len(opened) + 1 < _MOST_ENDS:
        reachable = {0, *tree.children[list(opened)].ravel().tolist()} - opened
        if not (inner := [node for node in sorted(reachable) if tree.feature[node] != LEAF]):
            break
        opened.add(max(inner, key=lambda node: tree.counts[node].sum()))
    return opened


def _draw_node(
    axes: Axes, tree: Tree, node: int, place: tuple[int, float], is_open: bool, value: str | None, is_taken: bool
) -> None:
    share, rows = tree.female_share(node), tree.counts[node].sum()
    label, part = ("female", share) if share >= 0.5 else ("male", 1 - share)
    box = {"boxstyle": "round,pad=0.3", "facecolor": "white", "edgecolor": FAINT, "linewidth": 0.8}
    colour = INK
    if is_open:
        name = acoustic.NAMES[tree.feature[node]]
        text = f"{name} \N{LESS-THAN OR EQUAL TO} {acoustic.in_words(name, tree.threshold[node])}"
        text += f"\nit is {value}" if value else ""
    elif tree.feature[node] == LEAF:
        text, colour = f"{label[0].upper()}   {part:.0%} of {rows:,}", "white" if label == "male" else INK
        box |= {"facecolor": COLOURS[label], "edgecolor": COLOURS[label]}
    else:
        text = f"\N{HORIZONTAL ELLIPSIS} {part:.0%} {label[0].upper()} of {rows:,}"
        box |= {"edgecolor": COLOURS[label], "linestyle": "--"}
    if value or is_taken:
        box |= {"edgecolor": INK, "linewidth": 1.8}
    axes.text(*place, text, ha="center", va="center", size=8.5, color=colour, bbox=box)
