"""Whether the notebooks' assertions notice a mutant of a paired function. No output is compared.

A notebook is run up to a cell and forked, and the copy goes on with the mutant in place. Most
mutants die in the cell that pairs their function. The rest face every chapter that calls it, from
the first call to the last cell.
"""

from collections import defaultdict
from enum import StrEnum
from functools import partial

from everystep.checker.symbolic.results import CheckError
from tools.chapters import Kernel
from tools.mutation import sources
from tools.processes import Died, each, forked

PATIENCE, LEAST_SECONDS = 5, 10  # a mutant that takes so many times as long is taken to hang


class Fate(StrEnum):
    CAUGHT = "caught"  # by an `assert`, or by a pairing that compared its result
    CRASHED = "crashed"  # it raised, failed a function's own check of its arguments, or hung
    SURVIVED = "survived"


def paired_functions(chapters):
    """The full names of the book's own functions that a pairing record names."""
    names = {name for chapter in chapters for cell in chapter.paired.values() for name in cell}
    return sorted(filter(sources.own_function, names))


def fates(chapters, mutants, equivalent, jobs):
    """For each mutant, the best that any chapter did. The equivalent face only their pairings."""
    found = defaultdict(set)
    first = each(partial(_where_paired, mutants), chapters, jobs, "pairings")
    for seen, _ in first:
        for mutant, fate in seen:
            found[mutant].add(fate)
    survivors = [m for m in mutants if found[m] == {Fate.SURVIVED} and str(m) not in equivalent]
    callers = [(chapter, calls) for chapter, (_, calls) in zip(chapters, first, strict=True)]
    for seen in each(lambda one: _to_the_end(survivors, *one), callers, jobs, "whole chapters"):
        for mutant, fate in seen:
            found[mutant].add(fate)
    return {mutant: next(fate for fate in Fate if fate in found[mutant]) for mutant in mutants}


def _where_paired(mutants, chapter):
    """The fates in the cells that pair each function, and the first cell to call each."""
    kernel, called, first_calls, seen = Kernel(chapter), set(), {}, set()
    for name in {mutant.function for mutant in mutants}:
        sources.watch(name, called)
    for number in chapter.cells:
        for mutant in mutants:
            if mutant.function in chapter.paired[number] and (mutant, Fate.CAUGHT) not in seen:
                seen.add((mutant, _fate(kernel, mutant, [number])))
        kernel.run_or_stop(number)
        first_calls = dict.fromkeys(called, number) | first_calls
    return seen, first_calls


def _to_the_end(mutants, chapter, first_calls):
    kernel, seen = Kernel(chapter), set()
    waiting = {m: first_calls[m.function] for m in mutants if m.function in first_calls}
    for number in chapter.cells:
        rest = [later for later in chapter.cells if later >= number]
        for mutant in [mutant for mutant, first in waiting.items() if first == number]:
            seen.add((mutant, _fate(kernel, mutant, rest)))
            del waiting[mutant]
        if waiting:
            kernel.run_or_stop(number)
    return seen


def _fate(kernel, mutant, cells):
    def attempt():
        sources.install(mutant.function, mutant.source)
        try:
            for number in cells:
                kernel.run(number)
        except CheckError as error:
            raised = any("\nNumPy raised " in row.note for row in error.result.rows)
            return Fate.CRASHED if raised else Fate.CAUGHT
        except AssertionError:
            return Fate.CAUGHT
        except Exception:
            return Fate.CRASHED
        return Fate.SURVIVED

    usual = sum(kernel.chapter.seconds[number] for number in cells)
    try:
        return forked(attempt, LEAST_SECONDS + PATIENCE * usual)
    except Died:
        return Fate.CRASHED
