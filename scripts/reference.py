"""The site's reference pages, written from the code so that they cannot fall behind it."""

import argparse
import ast
import functools
import importlib
import inspect
import os
import pkgutil
import re
import textwrap
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import superseg_nb
from superseg_nb.cli.options import build_parser


class Verbatim(str):
    """Text that a signature shows as it stands."""

    def __repr__(self) -> str:
        return re.sub(r"^'(.*)'$", r"\1", self)


def types_as_written(thing: Any) -> dict[str, Verbatim]:
    """The annotations of a function, or of a class's fields and `__init__`, from their source."""
    found = {}
    for part in reversed(thing.__mro__) if inspect.isclass(thing) else [thing]:
        if part.__module__.startswith("superseg_nb"):
            (top,) = ast.parse(textwrap.dedent(inspect.getsource(part))).body
            for node in top.body if isinstance(top, ast.ClassDef) else [top]:
                if isinstance(node, ast.AnnAssign):
                    found[node.target.id] = node.annotation
                elif isinstance(node, ast.FunctionDef) and (node is top or node.name == "__init__"):
                    arguments = (each for each in ast.walk(node.args) if isinstance(each, ast.arg))
                    found |= {each.arg: each.annotation for each in arguments}
                    found["return"] = node.returns if node is top else None
    return {name: Verbatim(ast.unparse(node)) for name, node in found.items() if node}


def signature(name: str, thing: Any) -> str:
    """`name(...)` with types and defaults, one parameter to a line when it is long."""
    types, found = types_as_written(thing), inspect.signature(thing).parameters.values()
    parameters = [each for each in found if each.name not in ("self", "cls")]
    parts = [str(each.replace(annotation=types.get(each.name, each.empty))) for each in parameters]
    kinds = [each.kind for each in parameters]
    if inspect.Parameter.KEYWORD_ONLY in kinds and inspect.Parameter.VAR_POSITIONAL not in kinds:
        parts.insert(kinds.index(inspect.Parameter.KEYWORD_ONLY), "*")
    inside = ", ".join(parts)
    if len(name + inside) > 70:
        inside = "".join(f"\n    {part}," for part in parts) + "\n"
    return f"{name}({inside})" + (f" -> {types['return']!r}" if "return" in types else "")


def members(owner: type) -> Iterator[tuple[str, Any]]:
    """The public methods and properties that this package gives to `owner`."""
    ours = [base for base in owner.__mro__ if base.__module__.startswith("superseg_nb")]
    names = dict.fromkeys(name for base in reversed(ours) for name in vars(base))
    for name in names:
        member = getattr(owner, name, None)
        is_property = isinstance(member, property | functools.cached_property)
        if name[0] != "_" and (is_property or inspect.isroutine(member)) and member.__doc__:
            yield name, member


def as_markdown(docstring: str) -> str:
    """Turn NumPy-style sections into a bold title and a list."""
    docstring = re.sub(r"(?m)^(\w.*)\n-{3,}$", r"**\1**\n", docstring)
    return re.sub(r"(?m)^(\w.*?) :(?= |$)", r"- `\1`:", docstring)


def entry(name: str, thing: Any, level: int) -> str:
    """A heading, signature and docstring; for a class, its members' too."""
    thing = getattr(thing, "py_func", thing)
    text = f"{'#' * level} `{name}`\n\n"
    if callable(thing) and not (inspect.isclass(thing) and issubclass(thing, Exception | dict)):
        text += f"```python\n{signature(name, thing)}\n```\n\n"
    text += f"{as_markdown(inspect.getdoc(thing) or '')}\n\n"
    for member_name, member in members(thing) if inspect.isclass(thing) else ():
        text += entry(f"{name}.{member_name}", member, level + 1)
    return text


def source_link(module: ModuleType) -> str:
    """A link to the notebook that `module` was exported from."""
    notebook = re.findall(r"File to edit: \S*?(nbs/\S+\.ipynb)", inspect.getsource(module))[0]
    return f"Explained in [its notebook](../{notebook}).\n\n"


def interface_page() -> str:
    text = "# Python interface\n\nThese are the names under `import superseg_nb as ss`.\n\n"
    first = ["segment", "Result", "load_result", "read_image", "Image", "ClassModel"]
    for name in dict.fromkeys(first + superseg_nb.__all__):
        thing = getattr(superseg_nb, name)
        head, *rest = entry(name, thing, 2).split("\n### ")
        text += "\n### ".join(
            [head + source_link(importlib.import_module(thing.__module__)), *rest]
        )
    return text


def modules_page() -> str:
    text = "# Every module\n\nThe parts that the interface is built from. They may change.\n\n"
    for found in pkgutil.walk_packages(superseg_nb.__path__, "superseg_nb."):
        if found.ispkg or "._" in found.name:
            continue
        module = importlib.import_module(found.name)
        text += f"## {found.name.partition('.')[2]}\n\n{module.__doc__} {source_link(module)}"
        for name in module.__all__:
            thing = getattr(module, name)
            is_defined = inspect.isclass(thing) or inspect.isfunction(inspect.unwrap(thing))
            if is_defined and getattr(thing, "__module__", None) == module.__name__:
                text += entry(name, thing, 4)
    return text


def commands_page() -> str:
    os.environ["COLUMNS"] = "88"
    actions = build_parser()._actions
    commands = next(each for each in actions if isinstance(each, argparse._SubParsersAction))
    return "# Every command's options\n\n" + "".join(
        f"## superseg {name}\n\n```text\n{parser.format_help()}```\n\n"
        for name, parser in commands.choices.items()
    )


def reference_pages() -> dict[str, str]:
    """Each page's Markdown, by file name."""
    return {
        "interface.md": interface_page(),
        "commands.md": commands_page(),
        "modules.md": modules_page(),
    }
