"""Work in forked copies of this process, so that nothing it changes outlives it."""

import multiprocessing
import os
import pickle
import signal
import traceback

from tqdm import tqdm


class Died(Exception):
    """The copy ran out of time, or was killed."""


def forked(work, seconds=0):
    """What `work()` returns in a copy, which may use so many seconds of CPU time (0: any)."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.close(reading)
            signal.setitimer(signal.ITIMER_PROF, seconds)
            with open(writing, "wb") as pipe:
                pipe.write(_answer(work))
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writing)
    try:
        with open(reading, "rb") as pipe:
            answer = pipe.read()
    except BaseException:
        os.kill(child, signal.SIGKILL)
        raise
    finally:
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status:
        late = status == -signal.SIGPROF
        raise Died(f"no answer in {seconds:.0f} s" if late else f"ended with status {status}")
    result, error = pickle.loads(answer)
    if error:
        raise error
    return result


def _answer(work):
    try:
        return pickle.dumps((work(), None))
    except Exception as error:
        error.add_note(traceback.format_exc())
        return pickle.dumps((None, error))


def each(work, items, jobs, title):
    """`work(item)` for each item, each in a new copy, `jobs` at a time. `work` may be a closure."""
    items = list(items)
    bar = {"total": len(items), "desc": title, "disable": None, "leave": False}
    if jobs == 1:
        return [forked(lambda item=item: work(item)) for item in tqdm(items, **bar)]
    with multiprocessing.get_context("fork").Pool(jobs, _inherit, (work, items)) as pool:
        return list(tqdm(pool.imap(_inherited_work, range(len(items))), **bar))


_inherited = {}


def _inherit(work, items):
    _inherited.update(work=work, items=items)


def _inherited_work(position):
    return forked(lambda: _inherited["work"](_inherited["items"][position]))
