"""After an edit to a step, a build shows what a whole run would, and spares the experiments."""

import pytest
from books import code, replace_once, write_notebook

from everystep.book.site import running
from everystep.book.site.dependence import reached
from everystep.book.site.files import BookError

STEP, EDITED = "chain = net.derive(x).eq(x + 0)", "chain = net.derive(x).eq(0 + x).eq(x, 'why')"
SET_UP = "import numpy as np\nfrom everystep import Context\nnet = Context()\nx = net.scalar('x')"


@pytest.mark.parametrize(
    ("cells", "must_run"),
    [
        (["np.ones(3)"], []),
        (["w = np.ones(3)", "w += 1"], []),
        (["x = 3", "print(x)"], []),
        (["for x in range(3):\n    print(x)"], []),
        (["[x for x in range(3)]", "def f(net):\n    return net"], []),
        (["print(chain.result)"], [0]),
        (["w = [1]", "w.append(2)", "u = 3", "print(w, chain)", "w.clear()"], [0, 1, 3, 4]),
        (["if np.e > 3:\n    x = 1", "print(x)"], [0, 1]),
        (["def f():\n    return chain", "f()"], [0, 1]),
        (["f = lambda: later + x", "later = 1", "other = 2"], [0, 1]),
        (["[[lambda: chain] for _ in 'ab']"], [0]),
        (["class A:\n    known = chain"], [0]),
        (["import math\nw = 1", "w + 1", "math.floor(x)"], [0, 1, 2]),
        (["np.pi = 3", "np.ones(3)"], [0]),
        (["del x"], [0]),
    ],
)
def test_the_cells_that_share_a_name_with_a_step_run_with_it(cells, must_run):
    found = reached([SET_UP, STEP, *cells], [SET_UP, EDITED, *cells], set())
    assert found == {0, 1, *(2 + k for k in must_run)}


@pytest.mark.parametrize(
    "cell",
    [
        "print(_)",
        "Out[2]",
        "eval('chain')",
        "globals()['chain']",
        "from math import *",
        "%time 1",
        "def f():\n    global x\n    x = 1",
        "f = lambda: get_ipython()",
    ],
)
def test_all_run_if_a_cell_hides_which_names_it_uses(cell):
    assert reached([SET_UP, STEP, cell], [SET_UP, EDITED, cell], set()) is None


@pytest.mark.parametrize(
    "after", [[f"np.random.seed(1)\n{STEP}"], [STEP.replace("(x)", "(2 * x)")], [STEP, "1"]]
)
def test_all_run_if_more_than_a_step_was_edited(after):
    assert reached([SET_UP, STEP], [SET_UP, *after], set()) is None


def run(path, cache):
    """The outputs of each cell, and what the build says."""
    said = []
    ran, failures = running.run_notebooks([path], cache, said.append)
    if failures:
        raise failures[path]
    return [cell.outputs for cell in ran[path].cells], said[0]


def test_an_experiment_is_kept_and_every_verdict_is_made_again(tmp_path):
    apart = "other = Context()\nz = other.scalar('z')\nother.derive(z + z).eq(2 * z)"
    cells = SET_UP, "np.arange(3).sum()", f"{STEP}\nchain", "print(len(chain.verdicts))", apart
    path = write_notebook(tmp_path / "a.ipynb", *map(code, cells))
    run(path, tmp_path / ".runs")
    replace_once(path, "x + 0", "1 * x")
    outputs, said = run(path, tmp_path / ".runs")
    assert "ran 4 cells" in said and outputs == run(path, None)[0]

    replace_once(path, "1 * x)", "1 * x).eq(x)")  # a cell that was not edited now shows more
    outputs, said = run(path, tmp_path / ".runs")
    assert "ran 5 cells" in said and outputs[3][0].text == "2\n"

    replace_once(path, "1 * x", "2 * x")
    with pytest.raises(BookError, match=r"(?s)code cell 3 failed.*refuted"):
        run(path, tmp_path / ".runs")


def test_a_cell_that_was_left_out_is_run_after_all_if_it_is_missed(tmp_path):
    cells = SET_UP, "np.random.seed(1)", f"{STEP}\nchain", "print(np.random.rand(), x)"
    path = write_notebook(tmp_path / "a.ipynb", *map(code, cells))
    before, _ = run(path, tmp_path / ".runs")
    replace_once(path, "x + 0", "1 * x")
    after, said = run(path, tmp_path / ".runs")
    assert "ran 4 cells" in said and after[3] == before[3]
