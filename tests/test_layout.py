import ast
import graphlib
import re
from collections import defaultdict

from support import ROOT

SOURCE = ROOT / "src" / "voxtally"
MODULES = {".".join(path.relative_to(SOURCE).with_suffix("").parts): path for path in SOURCE.rglob("*.py")}


def imports():
    """What each module imports from the package, inside functions too."""
    found = defaultdict(set)
    for module, path in MODULES.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "voxtally":
                package = node.module.partition(".")[2]
                named = (f"{package}.{alias.name}".lstrip(".") for alias in node.names)
                found[module] |= {name if name in MODULES else package for name in named} - {""}
    return {module: targets for module, targets in found.items() if not module.startswith("__")}


def rows_of_folders():
    section = (ROOT / "docs" / "architecture.md").read_text("utf-8").partition("## Folders")[2].partition("\n## ")[0]
    first_cells = re.findall(r"^\| (`.*?) \|", section, re.M)
    return {name: row for row, cell in enumerate(first_cells) for name in re.findall(r"`(\w+)/?`", cell)}


def test_the_table_names_every_folder():
    assert set(rows_of_folders()) == {module.partition(".")[0] for module in MODULES if not module.startswith("__")}


def test_a_folder_imports_only_from_rows_above_its_own():
    rows = rows_of_folders()
    pairs = {(module, target) for module, targets in imports().items() for target in targets}
    folders = {pair: [name.partition(".")[0] for name in pair] for pair in pairs}
    assert [pair for pair, (own, other) in folders.items() if own != other and rows[other] >= rows[own]] == []


def test_there_are_no_circles():
    assert len(list(graphlib.TopologicalSorter(imports()).static_order())) > 100


def test_only_training_imports_pytorch():
    users = [module for module, path in MODULES.items() if re.search(r"(import|from) torch\b", path.read_text("utf-8"))]
    assert {module.partition(".")[0] for module in users} == {"training"}
