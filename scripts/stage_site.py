"""Gather the site's sources in _proc, for Quarto to render.

The folder mirrors the repository, so a relative link that works there works on the site too.
"""

import ast
import json
import re
import shutil
from pathlib import Path
from typing import Any

import yaml
from fastcore.nbio import mk_cell, read_nb, write_nb
from nbdev import processors
from nbdev.process import NBProcessor
from reference import reference_pages

ROOT = Path(__file__).resolve().parents[1]
STAGE = ROOT / "_proc"
MANUAL = ["command-line", "inputs-and-outputs", "classes", "superpixels", "posterior"]
MANUAL += ["accuracy", "performance"]
METHOD = {
    "superpixels": "Superpixels",
    "features": "Features",
    "bayes": "The Bayesian mixture",
    "graph": "The region adjacency graph",
    "methods/paper": "The paper's method",
    "methods/consensus": "The default method",
    "methods/classes": "The classes method",
    "results": "Results",
    "pipeline": "The pipeline",
    "evaluation": "Evaluation",
    "io": "Files",
    "cli": "The command line",
    "core": "Foundations",
}


def with_front_matter(text: str) -> tuple[str, str]:
    """Front matter from the first heading and any quotation right below it, and the rest."""
    top = re.search(r"^# (.+)\n*((?:>.*\n?)*)", text, re.MULTILINE)
    if not top:
        return "", text
    fields = {"title": top[1], "description": " ".join(re.sub("(?m)^>", "", top[2]).split())}
    front = yaml.dump({key: value for key, value in fields.items() if value})
    return f"---\n{front}---\n", text.replace(top[0], "", 1)


def show_library_code(cell: Any) -> None:
    """nbdev hides exported cells, but here they are the text. Only imports and long ones fold."""
    if cell.cell_type != "code" or not cell.source:
        return
    if "default_exp" in cell.directives_ or "hide" in cell.directives_:
        del cell["source"]
        return
    options: dict[str, Any] = {"classes": "exported"} if "export" in cell.directives_ else {}
    statements, length = cell.parsed_() or [], cell.source.count("\n") + 1
    if length > 2 and all(isinstance(each, ast.Import | ast.ImportFrom) for each in statements):
        options = {"code-fold": True, "code-summary": f"{'Package i' if options else 'I'}mports"}
    elif options and length > 32:
        names = ", ".join(f"`{each.name}`" for each in statements if hasattr(each, "name"))
        options |= {"code-fold": True, "code-summary": f"{names or 'Code'} ({length} lines)"}
    lines = [f"#| {key}: {json.dumps(value)}" for key, value in options.items()]
    cell.source = "\n".join([*lines, cell.source])


def keep_outputs_offline(cell: Any) -> None:
    """Quarto loads jQuery from the network for any HTML or widget output, but not for Markdown."""
    for data in (output["data"] for output in cell.get("outputs", []) if "data" in output):
        data.pop("application/vnd.jupyter.widget-view+json", None)
        if "text/html" in data:
            html = re.sub(r"(?s)<style scoped>.*?</style>", "", "".join(data.pop("text/html")))
            data["text/markdown"] = f"```{{=html}}\n{html}\n```"


def stage_notebook(path: Path) -> None:
    """Prepare a notebook for Quarto. Its stored outputs are shown, never recomputed."""
    notebook = read_nb(path)
    steps = [processors.strip_ansi, show_library_code, keep_outputs_offline]
    NBProcessor(nb=notebook, procs=steps, rm_directives="quarto").process()
    front, notebook.cells[0].source = with_front_matter(notebook.cells[0].source)
    notebook.cells.insert(0, mk_cell(front, "raw"))
    write_nb(notebook, path)


def stage_page(path: Path) -> None:
    """Prepare a Markdown page for Quarto, which knows the README as the index."""
    text = re.sub(r"\]\(((?:\.\./)*)README\.md", r"](\1index.md", path.read_text(encoding="utf-8"))
    path.write_text("\n".join(with_front_matter(text)), encoding="utf-8")


def pages(*patterns: str) -> list[str]:
    """The staged files that match `patterns`, in the patterns' order and then by name."""
    found = (path for pattern in patterns for path in sorted(STAGE.glob(pattern)))
    return list(dict.fromkeys(path.relative_to(STAGE).as_posix() for path in found))


def sidebar() -> list[dict[str, Any]]:
    """The reading order. Every notebook and manual page has a place without being listed."""

    def section(title: str, contents: list[Any]) -> list[dict[str, Any]]:
        return [{"section": title, "contents": contents}] if contents else []

    start, paper = pages(*(f"docs/{name}.md" for name in MANUAL)), pages("docs/fidelity.md")
    rest = pages("reference/interface.md", "reference/*.md", "docs/*.md", "C*.md")
    method = [
        part for name, title in METHOD.items() for part in section(title, pages(f"nbs/{name}/*nb"))
    ]
    return [
        *section("Start here", [{"text": "Overview", "href": "index.md"}, *start]),
        *section("Tutorials", pages("nbs/tutorials/*.ipynb")),
        *section("The method", method),
        *section("Reproducing the paper", paper + pages("nbs/reproduction/*.ipynb")),
        *section("Reference", [page for page in rest if page not in start + paper]),
    ]


def main() -> None:
    shutil.rmtree(STAGE, ignore_errors=True)
    for folder in ("nbs", "docs", "benchmarks", "experiments"):
        unwanted = shutil.ignore_patterns(".*", "__pycache__", "index.ipynb")
        shutil.copytree(ROOT / folder, STAGE / folder, ignore=unwanted)
    for path in [*ROOT.glob("*.md"), *ROOT.glob("*.cff"), ROOT / "LICENSE", *ROOT.glob("*.ini")]:
        shutil.copy(path, STAGE / path.name.replace("README", "index"))
    for name in ("_quarto.yml", "site.scss"):
        shutil.move(STAGE / "nbs" / name, STAGE / name)
    (STAGE / "reference").mkdir()
    for name, text in reference_pages().items():
        (STAGE / "reference" / name).write_text(text, encoding="utf-8")
    for path in STAGE.rglob("*.ipynb"):
        stage_notebook(path)
    for path in STAGE.rglob("*.md"):
        stage_page(path)
    order = {"website": {"sidebar": {"contents": sidebar()}}}
    (STAGE / "sidebar.yml").write_text(yaml.dump(order, sort_keys=False), encoding="utf-8")


if __name__ == "__main__":
    main()
