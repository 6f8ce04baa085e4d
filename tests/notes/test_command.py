"""`everystep check`, from its arguments to its exit status."""

import json
import os
import subprocess
import sys

import pytest

from everystep.checker import limits
from everystep.cli import main
from everystep.notes import checking

NOTES = {
    "right.md": "Square it.\n\n$$(a+b)^2 = a^2 + 2ab + b^2$$\n",
    "wrong.md": "So\n$$\n\\begin{aligned}\n(a+b)^2\n&= a^2 + b^2\n\\end{aligned}\n$$\n",
    "unknown.md": "$$a + a = 2a\n",
    "empty.md": "Only words.\n",
}
COMMAND = [
    sys.executable,
    "-c",
    "from everystep.cli import main; raise SystemExit(main())",
    "check",
]


@pytest.fixture(autouse=True)
def notes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in NOTES.items():
        (tmp_path / name).write_text(text)


def check(arguments):
    return main(["check", *arguments.split()])


def verdicts(printed):
    return [(step["file"], step["line"], step["verdict"]) for step in json.loads(printed)["steps"]]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("right.md unknown.md empty.md", 0),
        ("--strict right.md", 0),
        ("right.md wrong.md", 1),
        ("--strict right.md unknown.md", 1),
        ("--strict right.md empty.md", 1),
        ("wrong.md missing.md", 2),
    ],
)
def test_exit_status(arguments, status):
    assert check(arguments) == status


def test_the_report_names_the_line_and_counts_every_verdict(capsys):
    check(".")
    printed = capsys.readouterr().out
    assert "wrong.md:5: refuted: " in printed and "    5 | &= a^2 + b^2\n" in printed
    assert "empty.md: warning: no steps" in printed and "\x1b" not in printed
    assert "in 4 files: " in printed and "1 refuted, 0 malformed, 1 unknown" in printed


def test_an_unreadable_file_gets_one_line_and_the_others_are_checked(capsys):
    check("--json missing.md wrong.md")
    printed = capsys.readouterr()
    assert printed.err == "missing.md: error: no such file or directory\n"
    assert verdicts(printed.out) == [("wrong.md", 5, "refuted")]


def test_a_failure_of_the_checker_is_never_a_pass(capsys, monkeypatch):
    monkeypatch.setattr(checking, "findings_of", lambda document: 1 / 0)
    assert check("right.md") == 2
    assert "the checker failed" in capsys.readouterr().err


def test_files_know_nothing_of_each_other(tmp_path, capsys):
    (tmp_path / "first.md").write_text("$$a := 0$$\n$$b := 0$$\n$$a + b = 2a$$")
    check("--json first.md wrong.md")
    forward = verdicts(capsys.readouterr().out)
    check("--json wrong.md first.md ./first.md")
    assert sorted(verdicts(capsys.readouterr().out)) == forward
    assert forward[-1] == ("wrong.md", 5, "refuted")


def test_the_same_verdicts_in_latex_and_in_a_notebook(tmp_path, capsys):
    tex = "\\def\\sq#1{#1^2}\n\\begin{align}\n\\sq{(a+b)}\n&= a^2 + b^2\n\\end{align}"
    (tmp_path / "a.TEX").write_text(tex, "utf-16")
    cell = {"cell_type": "markdown", "source": NOTES["wrong.md"].splitlines(keepends=True)}
    (tmp_path / "a.ipynb").write_text(json.dumps({"cells": [cell]}, indent=1))
    check("--json a.TEX a.ipynb")
    printed = capsys.readouterr().out
    assert verdicts(printed) == [("a.TEX", 4, "refuted"), ("a.ipynb", 10, "refuted")]
    assert json.loads(printed)["steps"][1]["cell_line"] == 5


def test_the_limit_on_steps_counts_all_cells_together(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(limits, "STEPS_PER_FILE", 2)
    cells = [{"cell_type": "code", "source": "%%check\na + a = 3a"}] * 5
    (tmp_path / "a.ipynb").write_text(json.dumps({"cells": cells}))
    check("--json a.ipynb")
    found = [verdict for *_, verdict in verdicts(capsys.readouterr().out)]
    assert found == ["refuted", "refuted", "unknown"]


def test_annotations_keep_out_of_the_json(capsys):
    check("--github --json wrong.md")
    printed = capsys.readouterr()
    assert verdicts(printed.out) and "wrong.md,line=5,title=refuted::" in printed.err


def test_the_page_is_written(tmp_path):
    assert check("--html report.html wrong.md") == 1
    assert "1 refuted" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("target", ["wrong.md", "right.md", "link.html", ".", "none/a.html"])
def test_the_page_never_replaces_a_note(tmp_path, capsys, target):
    os.link(tmp_path / "wrong.md", tmp_path / "link.html")
    assert check(f"--html {target} wrong.md") == 2
    assert capsys.readouterr().err.count("\n") == 1
    assert {name: (tmp_path / name).read_text() for name in NOTES} == NOTES


def test_standard_input_and_an_ascii_terminal():
    text = "所以 $$(α+b)^2 = α^2 + b^2$$".encode("gb18030")
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = subprocess.run(COMMAND, input=text, capture_output=True, env=environment)
    assert (done.returncode, done.stderr) == (1, b"")
    assert done.stdout.startswith(b"<stdin>:1: refuted")


def test_no_file_and_no_input_is_not_a_pass():
    assert subprocess.run(COMMAND, input=b"", capture_output=True).returncode == 2


def test_a_closed_pipe_changes_nothing_else():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, "wrong.md"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_a_progress_bar_and_colour_unless_refused(capsys, monkeypatch, no_color):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", no_color)
    monkeypatch.setattr(checking.streams, "is_terminal", lambda stream: True)
    check("wrong.md")
    printed = capsys.readouterr()
    assert "0%|" in printed.err
    assert ("\x1b[1;31mrefuted" in printed.out) == (not no_color)


def test_many_files_side_by_side_give_what_each_gives_alone(tmp_path, capsys):
    files = []
    for number in range(3):
        for name, text in NOTES.items():
            files.append(f"{number}-{name}")
            (tmp_path / files[-1]).write_text(text)
    alone = []
    for file in files:
        check(f"--json {file}")
        alone += json.loads(capsys.readouterr().out)["steps"]
    run = subprocess.run([*COMMAND, "--json", *files, "gone.md"], capture_output=True, text=True)
    assert json.loads(run.stdout)["steps"] == alone
    assert run.returncode == 2 and "gone.md" in run.stderr


def test_a_step_saved_by_a_second_reading_is_shown(tmp_path, capsys):
    (tmp_path / "reach.md").write_text(r"$p \in (0,1)$ $$\ln p(1-p) = (1-p) \ln p$$")
    assert check("reach.md") == 0
    assert "as usually read it fails" in capsys.readouterr().out
