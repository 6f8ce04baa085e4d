"""Imports point one way, as docs/architecture.md draws them; and every code has its words."""

import ast
import string
from pathlib import Path

import pytest

from everystep.reports.english import WORDS

ROOT = Path(__file__).parent.parent / "code" / "everystep"
LANGUAGE = {"checker.language", "checker.limits", "checker.keeping"}
JUDGES = LANGUAGE | {"checker.evaluator", "checker.prover", "checker.ties", "checker.judge"}
PRINTING = LANGUAGE | {"checker.latex", "checker.notation", "checker.idioms"}
DOCUMENTS = LANGUAGE | {"notes.reasons", "notes.documents"}
MEANING = DOCUMENTS | {"notes.latex", "notes.diagnostics", "notes.meaning"}
POLICY = MEANING | JUDGES | {"notes.policy"}
CHECKER = JUDGES | PRINTING | {"checker.explanation"}
REPORTS = CHECKER | {"notes.reasons", "notes.documents", "notes.diagnostics", "reports.display"}
REPORTS |= {"languages"}
# What each part may import besides itself. A module belongs to its longest prefix here.
MAY_IMPORT = {
    "models": set(),
    "system": set(),
    "languages": set(),
    "cache": LANGUAGE,
    "opened": {"cache"},
    "checker.limits": set(),
    "checker.keeping": LANGUAGE,
    "checker.language": LANGUAGE,
    "checker.prover": LANGUAGE,
    "checker.evaluator": LANGUAGE,
    "checker.ties": JUDGES - {"checker.judge"},
    "checker.judge": JUDGES,
    "checker.notation": LANGUAGE,
    "checker.idioms": LANGUAGE,
    "checker.latex": PRINTING,
    "checker.explanation": CHECKER,
    "reports.display": CHECKER | {"languages"},
    "checker.symbolic": CHECKER | {"cache", "reports.display", "languages"},
    "notes.reasons": set(),
    "notes.documents": DOCUMENTS,
    "notes.diagnostics": DOCUMENTS,
    "notes.latex": DOCUMENTS,
    "notes.meaning": MEANING,
    "notes.policy": POLICY,
    "notes.placing": MEANING,
    "notes.recall": POLICY | {"notes.placing"},
    "notes.session": POLICY | {"notes.placing", "notes.recall"},
    "notes.numbering": MEANING,
    "notes.trail": POLICY | {"notes.numbering", "notes.placing", "notes.recall", "notes.session"},
    "reports": REPORTS,
    "reports.notebook": REPORTS | {"reports", "notes.session"},
    "book": CHECKER
    | {"languages", "checker.symbolic", "reports.display", "models", "system", "cache", "opened"},
    "book.browser": REPORTS
    | POLICY
    | {"book", "checker.symbolic", "reports", "notes.session", "notes.recall"}
    | {"models", "system", "cache"},
    "commands": REPORTS
    | POLICY
    | {"reports", "notes.session", "notes.recall", "notes.trail", "book", "system", "cache"}
    | {"book.browser"},
    "sphinx": REPORTS | {"reports", "commands", "system", "cache"},
    "cli": {"commands"},
}
OUTSIDE_WORLD = {"os", "sys", "subprocess", "multiprocessing", "concurrent", "socket", "shutil"}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        text
    )
    for path in sorted(ROOT.rglob("*.py"))
    if "import " in (text := path.read_text("utf-8")) and path != ROOT / "__init__.py"
}


def part_of(module):
    return max((p for p in MAY_IMPORT if f"{module}.".startswith(f"{p}.")), key=len, default=None)


def imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("part", MAY_IMPORT)
def test_imports_point_one_way(part):
    wrong = [
        (module, name)
        for module, tree in MODULES.items()
        if part_of(module) == part
        for name in imports(tree)
        if name.startswith("everystep.")
        if part_of(name.removeprefix("everystep.")) not in {part, *MAY_IMPORT[part]}
    ]
    assert not wrong


def test_every_module_has_its_place():
    assert [module for module in MODULES if part_of(module) is None] == []


@pytest.mark.parametrize(
    ("start", "forbidden"),
    [
        ("notes.", OUTSIDE_WORLD | {"sympy"}),
        ("models", {"sympy", "flint"}),
        ("checker.explanation", {"sympy"}),
    ],
)
def test_what_a_part_does_without(start, forbidden):
    modules = {module: tree for module, tree in MODULES.items() if module.startswith(start)}
    assert modules
    assert not [
        (m, n) for m, tree in modules.items() for n in imports(tree) if n.split(".")[0] in forbidden
    ]


def reasons_given():
    makers = {"reason", "Unread", "Unreadable", "Meaningless", "Refusal"}
    for module, tree in MODULES.items():
        for node in ast.walk(tree) if module.startswith(("notes", "commands")) else ():
            is_made = isinstance(node, ast.Call) and getattr(node.func, "id", "") in makers
            if is_made and node.args and isinstance(node.args[0], ast.Constant):
                yield node.args[0].value, {keyword.arg for keyword in node.keywords}


def test_every_code_has_words_that_its_arguments_fill():
    for code, given in reasons_given():
        wanted = {name for _, name, _, _ in string.Formatter().parse(WORDS[code]) if name}
        assert wanted <= given or None in given, code


def test_no_words_are_left_over():
    trees = (tree for module, tree in MODULES.items() if module != "reports.english")
    written = {
        node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)
    }
    assert [code for code in WORDS if code not in written and not code.startswith("domain-")] == []
