"""The manual matches the code: its layers, its public names and its links."""

import ast
import re
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("conformance/*.md")])
UPWARDS = {("rubber_sheet", "segmentation")}


def rows():
    table = (ROOT / "docs/architecture.md").read_text().split("\n\n")[2]
    cells = [line.split("|")[1] for line in table.splitlines()[2:]]
    return {name: row for row, cell in enumerate(cells) for name in re.findall(r"`(\w+)`", cell)}


def imports():
    for path in ROOT.glob("isoquality/**/*.py"):
        module = path.relative_to(ROOT).parts[1].removesuffix(".py")
        if module.startswith("__"):
            continue
        yield module, module
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "isoquality":
                for name in node.module.split(".")[1:2] or [alias.name for alias in node.names]:
                    yield module, name


def test_every_module_has_a_row_and_imports_only_from_below():
    row, pairs = rows(), set(imports())
    assert {module for module, _ in pairs} == set(row)
    assert {(a, b) for a, b in pairs if a != b and row[b] <= row[a]} == UPWARDS


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, _, anchor in re.findall(r"\]\((?!http)([^)#]*)(#([^)]*))?\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_api_page_names_what_exists():
    listed = defaultdict(set)
    for line in re.findall(r"^\| `.*", (ROOT / "docs/api.md").read_text(), re.MULTILINE):
        first, second = (re.findall(r"`([\w.]+)`", cell) for cell in line.split("|")[1:3])
        module, names = (first[0], second) if "." in first[0] else ("isoquality", first)
        listed[module] |= set(names)
    assert listed["isoquality"] == set(import_module("isoquality").__all__) - {"__version__"}
    for module, names in listed.items():
        assert all(hasattr(import_module(module), name) for name in names), module
