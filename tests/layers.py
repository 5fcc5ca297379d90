"""Reads the project's source, and finds what breaks the rules of its layout.

Each rule takes the text of some files by their paths, and yields a line for each breach.
"""

import ast
import re
from collections import defaultdict
from importlib.util import resolve_name
from pathlib import Path, PurePosixPath

ROOT = Path(__file__).parents[1]
PRODUCT = ("meds_hw", "sim", "boards")
HOMES = ("meds_hw.schemes", "meds_hw.gateware", "meds_hw.model", "tests", "formal")
"""Each scheme has a folder of its name in each of these."""


def read(*folders, pattern="*"):
    files = [file for folder in folders for file in sorted((ROOT / folder).rglob(pattern))]
    return {
        file.relative_to(ROOT).as_posix(): file.read_text(encoding="utf-8")
        for file in files
        if file.is_file() and "__pycache__" not in file.parts and not file.name.startswith(".")
    }


def module_of(path):
    """As it is installed. That of a package ends in `__init__`."""
    parts = PurePosixPath(path).with_suffix("").parts
    return ".".join(("meds_hw", *parts) if parts[0] in ("sim", "boards") else parts)


def _is_in(module, package):
    return f"{module}.".startswith(f"{package}.")


def _trees(sources):
    return {path: ast.parse(text) for path, text in sources.items() if path.endswith(".py")}


def _nodes(tree, skip):
    """All of a tree, without the branches at which `skip` holds."""
    yield tree
    for child in ast.iter_child_nodes(tree):
        if not skip(child):
            yield from _nodes(child, skip)


def _is_docstring(node):
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _is_for_types_alone(node):
    return isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")


def _imported(node, path):
    """The dotted names that a statement imports, if it is an import."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        package = module_of(path).rpartition(".")[0]
        origin = resolve_name("." * node.level + (node.module or ""), package)
        return [f"{origin}.{alias.name}" for alias in node.names]
    return []


def _mentioned(node, path):
    """What a node imports or could look up: dotted names, attributes and strings."""
    if isinstance(node, ast.Attribute):
        return [ast.unparse(node)]
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return [node.value]
    if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
        return [f"{ast.unparse(node.func)}({node.args[0].value})"]
    return _imported(node, path)


def reaches_into_schemes(sources, schemes):
    """`schemes` has, for each name, the names that `meds_hw.params` offers for that scheme."""
    trees = _trees(sources)
    for name, offered in schemes.items():
        homes = [f"{home}.{name}" for home in HOMES]
        patterns = [rf"\b{home}\b" for home in homes]  # whose dots match a path's slashes too
        patterns += [rf"(^|\.)({'|'.join(offered)})$", r"meds_hw\.params\.\*"]
        patterns.append(rf"(scheme|set)_named\((?i:{name})")
        pattern = re.compile("|".join(patterns))
        for path, text in sources.items():
            if any(_is_in(module_of(path), home) for home in homes):
                continue
            if path in trees:
                nodes = _nodes(trees[path], skip=_is_docstring)
                mentions = [each for node in nodes for each in _mentioned(node, path)]
            else:
                mentions = text.splitlines()
            for mention in dict.fromkeys(filter(pattern.search, mentions)):
                yield f"{path} reaches into the scheme {name}: {mention}"


def layout(page, scheme_names):
    """The row of each package in the manual's table of the layout. The top row is 0."""
    table = page.partition("## Layout")[2].partition("\n## ")[0]
    rows = {}
    for row, cell in enumerate(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)):
        for start, choices, end in re.findall(r"`([^`{]*)(?:\{(.*?)\})?([^`]*)`", cell):
            for path in (start + choice + end for choice in choices.split(",")):
                rows |= {module_of(path.replace("NAME", name)): row for name in scheme_names}
    return rows


def imports_upward(sources, rows):
    def row_of(module):
        packages = [package for package in rows if _is_in(module, package)]
        return rows[max(packages, key=len)] if packages else None

    for path, tree in _trees(sources).items():
        if (own := row_of(module_of(path))) is None:
            yield f"{path} is in no row of the layout"
            continue
        for node in _nodes(tree, skip=_is_for_types_alone):
            for name in _imported(node, path):
                if (row := row_of(name)) is not None and row < own:
                    yield f"{path} imports {name}, which is above it"


def names_a_tiny_scheme(sources):
    for path, text in sources.items():
        if found := re.search(r"tiny[-_ ]?(kem|sig)|tests.tiny", text, re.IGNORECASE):
            yield f"{path} names {found[0]}"


def shared_class_names(sources):
    places = defaultdict(list)
    for path, tree in _trees(sources).items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                places[node.name].append(path)
    for name, paths in places.items():
        if len(paths) > 1:
            yield f"{name} is a class in {' and '.join(paths)}"
