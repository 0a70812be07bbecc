"""Fails if the imports of any crate's modules form a cycle.

A module and its own children may use each other. Beyond that, the children of each module must
have an order in which each one, with all the files below it, imports only from earlier ones.
A name counts as an import from the file that defines it, whichever module re-exports it.
"""

import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

Names = tuple[str, ...]

# Inline modules are not told apart, so a chain of imports can seem to have no end.
DEEPEST = 30
NOT_CODE = re.compile(r'//[^\n]*|r(#*)".*?"\1|\'(?:\\.|[^\\\'])\'|"(?:\\.|[^\\"])*"', re.DOTALL)
USE = re.compile(r"\b(pub(?:\(\w+\))? )?use ([^;]+);")
PATH = re.compile(r"(?<![\w:])\w+(?:::\w+)+")
ITEM = re.compile(r"\b(?:struct|enum|trait|type|fn|const|static|union|macro_rules!) (\w+)")


@dataclass
class Module:
    file: Path
    children: set[str] = field(default_factory=set)
    items: set[str] = field(default_factory=set)
    imports: dict[str, Names] = field(default_factory=dict)
    globs: list[Names] = field(default_factory=list)
    uses: set[Names] = field(default_factory=set)


def leaves(tree: str) -> Iterator[tuple[Names, str]]:
    """Each path of a `use` tree, and the name that it binds."""
    prefixes: list[Names] = [()]
    path: Names = ()
    for token in re.findall(r"\w+(?: as \w+)?|[{},*]", tree + ","):
        if token == "{":
            prefixes.append(prefixes[-1] + path)
            path = ()
        elif token in ",}":
            if path:
                *whole, last = prefixes[-1] + path
                name, _, alias = last.partition(" as ")
                names = (*whole, name) if name != "self" else tuple(whole)
                yield names, alias or names[-1]
            path = ()
            if token == "}":
                prefixes.pop()
        else:
            path += (token,)


def read(file: Path, name: Names, crate: dict[Names, Module]) -> None:
    code = NOT_CODE.sub("", file.read_text())
    # A unit test may use anything.
    code = re.sub(r"#\[cfg\(test\)\]\s*mod \w+(;| \{.*)", "", code, flags=re.DOTALL)
    module = crate[name] = Module(file, items=set(ITEM.findall(code)))
    for public, tree in USE.findall(code):
        for path, binding in leaves(tree):
            if binding == "*":
                module.globs.append(path[:-1])
            else:
                module.imports[binding] = path
            if not public or name:
                module.uses.add(path)
    module.uses.update(tuple(path.split("::")) for path in PATH.findall(USE.sub("", code)))
    folder = file.parent if file.name == "mod.rs" or not name else file.with_suffix("")
    for child in re.findall(r"\bmod (\w+);", code):
        for candidate in (folder / f"{child}.rs", folder / child / "mod.rs"):
            if candidate.exists():
                module.children.add(child)
                read(candidate, (*name, child), crate)


def resolve(crate: dict[Names, Module], at: Names, path: Names, depth: int = 0) -> Names | None:
    """The module that defines what `path` names, or nothing if another crate does."""
    if not path:
        return at
    first, rest = path[0], path[1:]
    module = crate[at]
    if first in ("crate", "super", "self"):
        return resolve(crate, {"crate": (), "super": at[:-1], "self": at}[first], rest, depth + 1)
    if first in module.children:
        return resolve(crate, (*at, first), rest, depth + 1)
    if first in module.items and (depth or first not in module.imports):
        return at
    if first in module.imports and module.imports[first][0] != first and depth < DEEPEST:
        return resolve(crate, at, module.imports[first] + rest, depth + 1)
    for child in (glob for glob in module.globs if glob[0] in module.children):
        source = at + child
        if source in crate and (first in crate[source].items or first in crate[source].imports):
            return resolve(crate, source, path, depth + 1)
    # A macro can define an item, so a name that is not found belongs to the last module reached.
    return at if depth and not first.islower() or depth and not rest else None


def cycles(root: Path) -> Iterator[str]:
    crate: dict[Names, Module] = {}
    read(root, (), crate)
    reasons: dict[Names, dict[Names, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, module in crate.items():
        for path in sorted(module.uses):
            target = resolve(crate, name, path)
            parted = (k for k, (a, b) in enumerate(zip(name, target or (), strict=False)) if a != b)
            if target and (level := next(parted, None)) is not None:
                reasons[name[: level + 1]][target[: level + 1]].append(f"{module.file}: {path[-1]}")
    while True:
        try:
            TopologicalSorter(reasons).prepare()
            return
        except CycleError as error:
            ring = error.args[1][::-1]
            edges = list(pairwise(ring))
            user, used = min(edges, key=lambda edge: len(reasons[edge[0]][edge[1]]))
            imports = "".join(f"\n    {reason}" for reason in reasons[user].pop(used))
            yield f"{' -> '.join('::'.join(name) for name in ring)}, through {used[-1]} in{imports}"


def main() -> int:
    patterns = ["*/lib.rs", "*/main.rs"]
    files = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard", *patterns], text=True)
    found = [cycle for root in files.split() if Path(root).exists() for cycle in cycles(Path(root))]
    for cycle in found:
        print(cycle)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
