"""The cache on disk. Each test has a folder of its own: none touches the user's."""

import os
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

import everystep
from everystep import Context, Sum, cache, check_latex
from everystep.checker import judge
from everystep.checker.evaluator import loops
from everystep.checker.evaluator.runtime import Code
from everystep.checker.explanation import explaining
from everystep.checker.keeping import NOWHERE, digest
from everystep.checker.language import tree as t
from everystep.checker.language.names import Name
from everystep.checker.language.theory import Array, Domain, Theory
from everystep.cli import main
from everystep.notes import session

NOTE = "Let $a > 0$.\n$$|a| = a$$\nThen\n$$(a + b)^2 = a^2 + 2ab - b^2$$\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv(cache.OFF)
    monkeypatch.setenv(cache.FOLDER, str(tmp_path / "cache"))
    Path("note.md").write_text(NOTE)
    return tmp_path / "cache"


@pytest.fixture
def report(capsys):
    return lambda *flags: (main(["check", "--json", *flags, "note.md"]), capsys.readouterr())


def entries(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def test_tests_have_no_cache():
    assert cache.shared() is NOWHERE


def test_a_second_run_reads_nothing_and_reports_the_same(folder, report, monkeypatch):
    cold, first = report("--no-cache"), report()
    monkeypatch.setattr(session, "tasks", None)
    assert report() == first == cold and cold[0] == 1


def test_a_second_run_does_not_even_import_the_judges(folder, report):
    report()
    program = "import sys; from everystep.cli import main; main(['check', 'note.md'])\n"
    program += "print({'flint', 'numpy', 'everystep.checker.judge'} & set(sys.modules))"
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "1 refuted" in run.stdout and run.stdout.endswith("set()\n")


def test_no_cache_neither_writes_nor_reads(folder, report, monkeypatch):
    report("--no-cache")
    assert not folder.exists()
    report()
    monkeypatch.setattr(session, "tasks", None)
    with pytest.raises(TypeError):
        report("--no-cache")


def test_a_change_to_a_macro_elsewhere_is_seen(folder, report):
    Path("note.md").write_text(r"$$a + a = \two a$$ % claim")
    for number, status in (("2", 0), ("3", 1), ("2", 0)):
        Path("everystep.toml").write_text(f"macros = {{ two = '{number}' }}")
        assert report()[0] == status


DAMAGE = {
    "emptied": lambda own, _: b"",
    "cut short": lambda own, _: own[:-9],
    "another verdict": lambda own, _: own.replace(b"refuted", b"unknown"),
    "another's answer": lambda _, other: other,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_changes_nothing_and_heals(folder, report, monkeypatch, damage):
    whole = report()
    contents = [path.read_bytes() for path in entries(folder)]
    for path, own, other in zip(entries(folder), contents, contents[1:] + contents, strict=False):
        path.write_bytes(DAMAGE[damage](own, other))
    assert [path.read_bytes() for path in entries(folder)] != contents
    assert report() == whole
    monkeypatch.setattr(session, "tasks", None)
    assert report() == whole


def test_a_cache_that_cannot_be_made_changes_nothing(folder, report):
    folder.write_text("a file is in the way")
    assert report() == report("--no-cache")


def test_a_read_only_cache_is_still_read(folder, report, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")  # which chmod would not do for root

    whole = report()
    monkeypatch.setattr(os, "utime", refuse)
    monkeypatch.setattr(Path, "write_bytes", refuse)
    with monkeypatch.context() as patch:
        patch.setattr(session, "tasks", None)
        assert report() == whole
    Path("note.md").write_text(NOTE.replace("- b^2", "+ b^2"))
    assert report() == report("--no-cache") != whole


def test_processes_that_write_and_tidy_at_once_read_only_whole_answers(tmp_path):
    program = """if True:
        import sys, pathlib
        from everystep.cache import Folder
        store, found = Folder(pathlib.Path(sys.argv[1]), b"", 2**21), 0
        for n in range(1500):
            key = str(n * n % 401)
            store.put(key, key * 3000)
            assert (answer := store.get(key)) in (None, key * 3000)
            found += answer is not None
        assert found > 100"""
    runs = [subprocess.Popen([sys.executable, "-c", program, tmp_path]) for _ in range(3)]
    assert [run.wait(300) for run in runs] == [0, 0, 0]


def test_it_stays_within_its_size_and_keeps_what_is_used(tmp_path):
    store = cache.Folder(tmp_path, b"", most_bytes=2**22)
    store.put("used", "kept")
    (tmp_path / "00").mkdir(exist_ok=True)
    (tmp_path / "00" / "letter.txt").write_text("not ours")
    for number in range(2500):
        store.put(str(number), bytes(2000))
        assert store.get("used") == "kept"
    assert 2**20 < sum(path.stat().st_size + 4096 for path in entries(tmp_path)) <= 2**22
    assert store.get("0") is None and (tmp_path / "00" / "letter.txt").exists()


@pytest.mark.parametrize("module", ["checker/prover/rules/sums.py", "notes/policy/steps.py"])
def test_another_checker_gets_none_of_these_answers(tmp_path, module):
    copy = shutil.copytree(Path(everystep.__file__).parent, tmp_path / "copy")
    cache.Folder(tmp_path / "cache", cache.checker_digest(copy)).put("key", "answer")
    assert cache.Folder(tmp_path / "cache", cache.checker_digest(copy)).get("key") == "answer"
    with (copy / module).open("a") as file:
        file.write("\n")
    assert cache.Folder(tmp_path / "cache", cache.checker_digest(copy)).get("key") is None


def test_questions_that_differ_have_different_digests():
    x = t.Ref("x")
    questions = [
        *(x, t.Ref(Name("x", 1)), t.Ref("x", (t.ONE,)), t.Num(Fraction(1, 2)), t.ONE),
        *(t.Add((x, x)), t.Mul((x, x)), t.Relation("<", x, x), t.Relation("<=", x, x)),
        *(Theory().declaring(Array("x", domain=domain)) for domain in Domain),
        Theory().assuming(t.Relation("<", x, t.ONE)),
    ]
    assert len(set(map(digest, questions))) == len(questions)


def derivation():
    context = Context()
    a = context.scalar("a")
    return (
        context.derive((a + 1) ** 2).eq(a**2 + 2 * a + 1, "expand")._repr_mimebundle_()["text/html"]
    )


def test_a_program_that_imports_us_has_no_cache(folder):
    assert "proved" in derivation() and check_latex("a + a = 2a")
    assert not folder.exists()


def test_a_build_keeps_verdicts_and_explanations(folder, monkeypatch):
    fresh = derivation()
    monkeypatch.setenv(cache.BUILDING, "1")
    assert derivation() == fresh and "es-how" in fresh
    monkeypatch.setattr(judge, "examine", None)
    monkeypatch.setattr(explaining, "Place", None)
    assert derivation() == fresh


def test_a_build_keeps_the_values_of_a_formula_but_calls_its_function(folder, monkeypatch):
    def paired(function, power=2):
        net = Context()
        i = net.index("i", net.size("n"))
        x = net.array("x", net.size("n"))
        return net.pair(Sum(x[i] ** power, i), function, x, strict=False)

    def squares(x):
        return x @ x

    fresh = repr(paired(squares))
    monkeypatch.setenv(cache.BUILDING, "1")
    assert repr(paired(squares)) == fresh and "agrees" in fresh
    assert paired(squares, power=4).verdict == "disagrees"
    monkeypatch.setattr(loops, "reduction", lambda *_: Code(None))  # so no sum can be worked out
    assert repr(paired(squares)) == fresh
    assert paired(lambda x: -x @ x).verdict == "disagrees"
