"""The checker beside its peers: python benchmarks/checker.py [ROW ...] [--cpu]

sympy    the prover against `simplify((lhs - rhs).doit())`, on a fixed sample of the book's steps
step     each of the book's steps, with its numeric re-test
errata   `everystep check` on the 64 files of errata, as a whole process
help     `everystep --help`
length   a note of 1,000 distinct steps against one of 100
release  the errata, against the first release
judges   the same, in the evaluator and the prover alone
again    the errata with the cache that a first run has left, against that run
edit     one edited step of 200 in the language server, against opening the note
cores    a note of 1,000 steps on two cores, against one

Only `again` has the cache, in a folder of its own.
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import cache, partial
from itertools import count
from pathlib import Path

import psutil
import released
import sympy
from timing import (
    Timing,
    duration,
    hardware,
    print_header,
    print_row,
    print_speedup,
    require_same_work,
    side_by_side,
)

from everystep.cache import FOLDER, OFF
from everystep.system import cores

sys.path.insert(0, str(Path(__file__).parents[1]))

from tools import peer
from tools.chapters import chapter_paths, distinct_steps, run_chapters
from tools.editor import EVERYSTEP, Editor
from tools.processes import Died, forked

from everystep.checker.judge import Obligation, judge
from everystep.checker.language.text import text
from everystep.checker.prover import prove

ERRATA = Path(__file__).parents[1] / "tests" / "notes" / "errata"
IMPORT_SYMPY = [sys.executable, "-c", "import sympy"]
SAMPLE, SYMPY_SECONDS = 40, 20

# A process inherits its parent's peak memory, so a small one starts the one that is measured.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024), file=sys.stderr)"""

# One file at a time, so that either version judges in this process. Prints the time that it took.
JUDGING = """import sys, time
from everystep.checker import judge
from everystep.cli import main
spent = 0
def timed(work):
    def run(*arguments):
        global spent
        start = time.process_time()
        try:
            return work(*arguments)
        finally:
            spent += time.process_time() - start
    return run
judge.examine, judge.prove = timed(judge.examine), timed(judge.prove)
statuses = [main(["check", name]) for name in sys.argv[1:]]
assert statuses == [int(".wrong." in name) for name in sys.argv[1:]], "a file was misjudged"
print(spent, file=sys.stderr)"""

# Each is true for every a and b, which make the steps of a long note distinct.
IDENTITIES = [
    r"(<a> x + <b> y)^2 = <aa> x^2 + 2 \cdot <ab> x y + <bb> y^2",
    r"\sum_{i=1}^n (<a> u_i + <b>) = <a> \sum_{i=1}^n u_i + <b> n",
    r"\frac{\partial}{\partial x} \ln(<a> + e^{<b> x}) = \frac{<b> e^{<b> x}}{<a> + e^{<b> x}}",
    r"\prod_{i=1}^n e^{<a> u_i - <b>} = \exp\left(<a> \sum_{i=1}^n u_i - <b> n\right)",
]
# How a step is edited, and how many steps are then wrong.
EDITS = {
    "a step is rewritten": (lambda step: step.replace(" = ", " = 0 + "), 0),
    "a step gains a line, and all below it move": (
        lambda step: step.replace(" = ", "\n= 1 \\cdot "),
        0,
    ),
    "a step is made wrong": (lambda step: step.replace(" = ", " = - "), 1),
}


@cache
def book_steps():
    return distinct_steps(run_chapters(chapter_paths(), cores()))


def against_sympy(options):
    stated = [(step, peer.difference(step.claim, step.theory)) for step in book_steps()]
    stated = [(step, difference) for step, difference in stated if difference is not None]
    stated.sort(key=lambda one: random.Random(repr(one[0].claim)).random())
    sample = stated[:SAMPLE]
    peer.warm_up()
    runs = timed_afresh(prove, [step for step, _ in sample], options)
    ours = Timing(sum(run.seconds for run in runs), sum(run.result is not None for run in runs))
    attempts = [sympy_attempt(step, difference, options.clock) for step, difference in sample]
    outcomes = Counter(attempt.result for attempt in attempts)
    theirs = Timing(sum(attempt.seconds for attempt in attempts), outcomes["settled"])
    work = f"Proving {len(sample)} of the {len(stated)} steps that SymPy can state"
    print_speedup(work, ours, "SymPy", theirs, 200)
    others = ", ".join(f"{n} {what}" for what, n in sorted(outcomes.items()) if what != "settled")
    settled = f"SymPy: {theirs.result}" + (others and f" ({others})")
    print_row("Settled, of those", ours.result, settled, "", "", ours.result >= theirs.result)
    by_step = sorted(zip(attempts, runs, sample, strict=True), key=lambda one: -one[0].seconds)
    return ["SymPy's slowest, and the prover on the same:"] + [
        f"- {duration(a.seconds)} ({a.result}), {duration(run.seconds)}: {described(step)}"
        for a, run, (step, _) in by_step[:5]
    ]


def sympy_attempt(step, difference, clock):
    """One try, stopped at the limit. Reading the answer is not timed."""

    def attempt():
        start = clock()
        try:
            answer = sympy.simplify(difference.doit())
        except Exception:
            return Timing(clock() - start, "raised")
        seconds = clock() - start
        return Timing(seconds, "settled" if peer.is_zero(answer, step.theory) else "left open")

    try:
        return forked(attempt, SYMPY_SECONDS)
    except Died:
        return Timing(SYMPY_SECONDS, "out of time")


def timed_afresh(work, steps, options):
    """Each step's median time. Each pass has a new process, so no cache holds its answers."""

    def one_pass():
        works = [partial(work, step.claim, step.theory) for step in steps]
        return side_by_side(*works, repeats=1, clock=options.clock)

    passes = [forked(one_pass) for _ in range(options.repeats)]
    return [
        Timing(statistics.median(run.seconds for run in runs), runs[0].result)
        for runs in zip(*passes, strict=True)
    ]


def one_step(options):
    steps = book_steps()
    runs = timed_afresh(lambda *step: judge(Obligation(*step)), steps, options)
    require_same_work(all(run.result.verdict.accepted for run in runs), "a step now fails")
    seconds = [run.seconds for run in runs]
    for name, pick, target in [("median", statistics.median, 0.1), ("slowest", max, 2)]:
        work, found = f"One step with its re-test, {name} of {len(steps)}", pick(seconds)
        print_row(work, duration(found), "", "", duration(target), found <= target)
    slowest = sorted(zip(seconds, steps, strict=True), key=lambda one: -one[0])[:5]
    return ["The slowest steps:"] + [f"- {duration(s)}: {described(step)}" for s, step in slowest]


def described(step):
    return f"{step.place}, `{text(step.claim)[:100]}`"


def errata(options):
    check = [EVERYSTEP, "check", "--json", *errata_files()]
    ours, theirs = processes([check, IMPORT_SYMPY], options)
    print_at_most(f"`everystep check`, 64 files, {errata_steps(ours)} steps", ours, theirs, 20)


def errata_files():
    files = sorted(ERRATA.glob("*.*.md"))
    require_same_work(len(files) == 64, f"{ERRATA} holds {len(files)} files of errata")
    return files


def errata_steps(run):
    """How many were judged, in a run that faulted the wrong files and no others."""
    steps = json.loads(run.result.stdout)["steps"]
    faulty = {step["file"] for step in steps if step["verdict"] in ("refuted", "malformed")}
    wrong = {str(path) for path in errata_files() if ".wrong." in path.name}
    require_same_work(faulty == wrong, f"misjudged: {sorted(faulty ^ wrong)}")
    return len(steps)


def against_release(options):
    programs = (EVERYSTEP, options.released or released.command())
    runs = processes([[one, "check", "--json", *errata_files()] for one in programs], options)
    work = "The errata, cold: {} steps, and {} for the release".format(*map(errata_steps, runs))
    print_speedup(work, runs[0], released.COMMIT, runs[1], 1.5)


def judges_against_release(options):
    """Only the judgements in full. The glances at other readings and at repairs are left out."""
    theirs = Path(options.released or released.command()).with_name("python")
    commands = [[python, "-c", JUDGING, *errata_files()] for python in (sys.executable, theirs)]

    def seconds(command):
        run = process(command)
        require_same_work(not run.returncode, run.stderr)
        return float(run.stderr)

    passes = [list(map(seconds, commands)) for _ in range(options.repeats)]
    ours, theirs = (Timing(statistics.median(each), None) for each in zip(*passes, strict=True))
    row = f"{released.COMMIT}: {duration(theirs.seconds)}", f"{theirs.seconds / ours.seconds:.2f}×"
    print(f"| The errata, in the judges alone | {duration(ours.seconds)} | {' | '.join(row)} | | |")


def again(options):
    check, folders = [EVERYSTEP, "check", "--json", *errata_files()], []

    def run(is_first):
        if is_first:
            folders.append(tempfile.mkdtemp(dir=scratch))
        return process(check, env=os.environ | {OFF: "", FOLDER: folders[-1]})

    with tempfile.TemporaryDirectory() as scratch:
        first, second = timed([partial(run, True), partial(run, False)], options)
    require_same_work(first.result.stdout == second.result.stdout, "the reports differ")
    work = f"A second run over the errata, {errata_steps(second)} steps"
    print_speedup(work, second, "the first", first, 10)


def edit(options):
    passes = [editing(note(200), options) for _ in range(options.repeats)]
    cold, *edits = (
        Timing(statistics.median(one[kind] for one in passes), None) for kind in passes[0]
    )
    for kind, warm in zip(EDITS, edits, strict=True):
        share, beside = warm.seconds / cold.seconds, f"all 200: {duration(cold.seconds)}"
        row = (duration(warm.seconds), beside, f"{share:.1%}", "at most 3%", share <= 0.03)
        print_row(f"In the language server, {kind}", *row)


def editing(text, options):
    """The time to the last verdict, for a server that has started. An edit's is a mean of 8."""
    with Editor() as editor:
        server, versions = psutil.Process(editor.process.pid), count(1)
        clock = (lambda: sum(server.cpu_times()[:2])) if options.cpu else time.perf_counter

        def seconds(text, faults):
            start = clock()
            editor.change("untitled:1", text, next(versions))
            marks = [code for _, code, _ in editor.marks("untitled:1")]
            require_same_work(marks == ["refuted"] * faults, f"the marks are {marks}")
            return clock() - start

        editor.open("untitled:1", "")
        editor.marks("untitled:1")
        times = {"cold": seconds(text, 0)}
        for kind, (change, faults) in EDITS.items():
            each = []
            for step in text.split("\n")[1::4][::25][:8]:
                each.append(seconds(text.replace(step, change(step)), faults))
                seconds(text, 0)
            times[kind] = statistics.mean(each)
    return times


def two_cores(options):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "long.md")).write_text(note(1000))
        checks = [[EVERYSTEP, "check", "--json", "--cores", n, path] for n in "21"]
        two, one = processes(checks, options)
    require_same_work(two.result.stdout == one.result.stdout, "the reports differ")
    require_same_work(json.loads(two.result.stdout)["summary"]["proved"] == 1000, "not proved")
    if options.cpu:  # No more than this may be done twice, if the target is to be in reach.
        print_at_most("1,000 steps on two cores, processor time", two, one, 1.18, "one core")
    else:
        print_speedup("A note of 1,000 steps on two cores", two, "one core", one, 1.7)


def help_text(options):
    ours, theirs = processes([[EVERYSTEP, "--help"], IMPORT_SYMPY], options)
    require_same_work("usage: everystep" in ours.result.stdout, "no help was printed")
    print_at_most("`everystep --help`", ours, theirs, 1)


def print_at_most(work, ours, theirs, target, peer_name="`import sympy`", unit=duration):
    ratio, beside = ours.seconds / theirs.seconds, f"{peer_name}: {unit(theirs.seconds)}"
    row = (unit(ours.seconds), beside, f"{ratio:.2f}×", f"at most {target}×")
    print_row(work, *row, ratio <= target)


def length(options):
    with tempfile.TemporaryDirectory() as folder:
        paths = {steps: Path(folder, f"{steps}.md") for steps in (1000, 100)}
        for steps, path in paths.items():
            path.write_text(note(steps))
        check = [sys.executable, "-c", PEAK, EVERYSTEP, "check", "--json"]
        runs = processes([[*check, path] for path in paths.values()], options)
    for steps, run in zip(paths, runs, strict=True):
        proved = json.loads(run.result.stdout)["summary"]["proved"]
        require_same_work(proved == steps, f"{proved} of {steps} steps were proved")
    print_at_most("A note of 1,000 steps, time", *runs, 11, "100 steps")
    peaks = [Timing(float(run.result.stderr), None) for run in runs]
    print_at_most("The same, peak memory", *peaks, 2, "100 steps", "{:.0f} MB".format)


def note(steps):
    """The identities in turn, never twice with the same numbers."""
    pairs = [(a, b) for a in range(2, 22) for b in range(2, 22)]
    random.Random(0).shuffle(pairs)
    blocks = []
    for k in range(steps):
        (a, b), tex = pairs[k // len(IDENTITIES)], IDENTITIES[k % len(IDENTITIES)]
        for name, value in {"a": a, "b": b, "aa": a * a, "ab": a * b, "bb": b * b}.items():
            tex = tex.replace(f"<{name}>", str(value))
        blocks.append(f"$$\n{tex}\n$$\n")
    return "\n".join(blocks)


def processes(commands, options):
    """Whole processes, side by side."""
    return timed([partial(process, one) for one in commands], options)


def process(command, env=None):
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=env)


def timed(works, options):
    clock = children_time if options.cpu else time.perf_counter
    return side_by_side(*works, repeats=options.repeats, clock=clock)


def children_time():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


ROWS = {
    "sympy": against_sympy,
    "step": one_step,
    "errata": errata,
    "help": help_text,
    "length": length,
    "release": against_release,
    "judges": judges_against_release,
    "again": again,
    "edit": edit,
    "cores": two_cores,
}


def main():
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=layout)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    parser.add_argument("--repeats", type=int, default=3, help="runs of all but SymPy's proofs")
    parser.add_argument("--released", metavar="PROGRAM", help="its `everystep`, if installed")
    options = parser.parse_args()
    os.environ[OFF] = "1"
    for unknown in set(options.rows) - set(ROWS):
        parser.error(f"there is no row {unknown!r}; choose from {', '.join(ROWS)}")
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    options.clock = time.process_time if options.cpu else time.perf_counter
    print(f"{hardware()}, SymPy {sympy.__version__}\n")
    print_header()
    remarks = [ROWS[name](options) for name in options.rows or ROWS]
    for lines in filter(None, remarks):
        print("", *lines, sep="\n")


if __name__ == "__main__":
    main()
