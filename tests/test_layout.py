"""The shape of the package: what may import what, what is shipped, and what is typed."""

import ast
import graphlib
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

import pytest

import superseg_nb as ss

PACKAGE = Path(ss.__file__).parent
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): ast.parse(path.read_bytes())
    for path in PACKAGE.rglob("[a-z]*.py")
}
# A module may import its own part, and any part in an earlier row.
LAYERS = [
    ["core"],
    ["bayes", "superpixels"],
    ["io"],
    ["features"],
    ["graph"],
    ["results", "pipeline.scene", "evaluation.metrics", "evaluation.datasets"],
    ["evaluation.generators"],
    ["methods.paper", "methods.consensus", "methods.classes"],
    ["pipeline"],
    ["evaluation"],
    ["cli"],
]
ROWS = {part: row for row, parts in enumerate(LAYERS) for part in parts}


def part_of(module):
    return max((part for part in ROWS if f"{module}.".startswith(f"{part}.")), key=len)


def imports(module, tree):
    """Our modules that `tree` imports anywhere, in functions and for type checking too."""
    package = f"superseg_nb.{module}".rpartition(".")[0]
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names = [base, *(f"{base}.{alias.name}" for alias in node.names)]
            yield from {name.removeprefix("superseg_nb.") for name in names} & MODULES.keys()


def wrong_way(module, tree):
    own = part_of(module)
    parts = {part_of(name) for name in imports(module, tree)} - {own}
    return sorted(part for part in parts if ROWS[part] >= ROWS[own])


def test_imports_go_one_way():
    found = {name: wrong_way(name, tree) for name, tree in MODULES.items()}
    assert {name: parts for name, parts in found.items() if parts} == {}
    lazy = ast.parse("def f():\n    from ..classes import model")
    assert wrong_way("methods.paper.method", lazy) == ["methods.classes"]


def test_no_modules_import_each_other():
    graph = {name: set(imports(name, tree)) for name, tree in MODULES.items()}
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order.index("results.outputs") < order.index("results.result")


def test_the_package_needs_none_of_the_experiments():
    nodes = [node for tree in MODULES.values() for node in ast.walk(tree)]
    sources = {node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)}
    assert not any(source.startswith("experiments") for source in sources)


def test_few_annotations_are_any():
    annotations = [
        annotation
        for tree in MODULES.values()
        for node in ast.walk(tree)
        for annotation in (getattr(node, "annotation", None), getattr(node, "returns", None))
        if annotation
    ]
    untyped = [text for text in map(ast.unparse, annotations) if "Any" in text]
    assert len(annotations) > 1000 and len(untyped) <= 15, untyped


def test_every_kernel_says_what_it_computes():
    kernels = {
        f"{name}.{node.name}": ast.get_docstring(node)
        for name, tree in MODULES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef)
        and any(ast.unparse(each).startswith("kernel") for each in node.decorator_list)
    }
    assert len(kernels) > 50 and [name for name, text in kernels.items() if not text] == []


@pytest.mark.parametrize(
    ("module", "names"),
    {
        "bayes.convergence": "arviz",
        "bayes.density": "mst_sample",
        "bayes.diagnostics": "plot_diagnostics summary_table",
        "bayes.inference": "fit_mixture",
        "bayes.model": "predict",
        "core.image": "as_image",
        "evaluation.accuracy": "DROPPED RULES voi_when_dropping",
        "evaluation.benchmark": "evaluate",
        "evaluation.datasets": "load_dataset",
        "evaluation.metrics": "Sweep interval",
        "evaluation.scenes": "make_scene write_scenes",
        "pipeline.batch": "Recipe segment_files",
        "pipeline.scene": "paper_table prepare",
    }.items(),
)
def test_what_the_released_manual_imports_is_still_defined_there(module, names):
    assert set(names.split()) <= set(import_module(f"superseg_nb.{module}").__all__)
