"""Names, theories and binders."""

import pickle
from dataclasses import FrozenInstanceError, replace

import pytest

from everystep.checker.judge import Obligation
from everystep.checker.language import tree as t
from everystep.checker.language.names import Name, original, reserved, spelling
from everystep.checker.language.shapes import Shapes
from everystep.checker.language.theory import Array, Index, Random, Recurrence, Size, Theory
from everystep.checker.language.tree import ONE, ZERO, Ref
from everystep.checker.language.verdicts import Malformed

l, L, x = Ref("l"), Ref("L"), Ref("x")


def at(name, offset=0):
    return Ref(name, (t.Add((l, t.number(offset))) if offset else l,))


def layers():
    return Theory().declaring(
        *(Size("L"), Size("n", indexed=True), Index("l", L), Index("j", at("n"))),
        Array("x", (Ref("n", (ZERO,)),)),
        Array("W", (L, at("n"), at("n", -1)), index="l"),
        Recurrence("z", "l", ONE, L, (), t.Mul((at("W"), at("a", -1))), (at("n"),)),
        Recurrence("a", "l", ZERO, L, (x,), t.Apply("tanh", (at("z"),)), (at("n"),)),
    )


def test_namesakes_stay_two_and_print_alike():
    first, second = "x", Name("x", 1)
    assert first != second and second != first and len({first, second, Name("x", 0)}) == 2
    assert f"{second}" == spelling(second) == "x"
    assert sorted([Name("x", 2), second, "y", first]) == [first, second, Name("x", 2), "y"]
    assert reserved(first) != reserved(second) and original(reserved(second)) == second


def test_an_obligation_is_a_value():
    claim = t.Relation("=", Ref(Name("x", 1)), x)
    before = layers()
    obligation = Obligation(claim, before.declaring(Array(Name("x", 1))).assuming(claim))
    assert before == layers()
    assert {pickle.loads(pickle.dumps(obligation))} == {obligation}
    with pytest.raises(TypeError):
        before.names["y"] = Array("y")


def test_a_binder_binds_in_its_body_alone():
    integral = t.Integral("x", ZERO, x, t.Mul((x, l)))
    assert t.substitute(integral, {"x": L}) == t.Integral("x", ZERO, L, t.Mul((x, l)))
    with pytest.raises(t.Captured):
        t.substitute(integral, {"l": x})


def test_each_layer_has_its_own_size():
    shapes = Shapes(layers())
    assert shapes.of(t.Mul((at("W", 1), at("a")))) == shapes.of(at("z", 1)) != shapes.of(at("z"))
    assert [index.name for index in layers().free_indices(Ref("j"))] == ["l", "j"]
    for misfit in (t.Mul((at("W"), at("a"))), Ref("W"), t.Reduce("sum", "l", ONE, L, at("z"))):
        with pytest.raises(Malformed):
            shapes.of(misfit)


@pytest.mark.parametrize("step", [at("r"), at("r", 1), Ref("r", (L,)), at("s")])
def test_a_recurrence_must_look_back(step):
    theory = layers().declaring(Recurrence("s", "l", ONE, L, (), at("r")))
    with pytest.raises(Malformed, match="circular"):
        theory.declaring(Recurrence("r", "l", ZERO, L, (ONE,), step))


def test_a_constant_is_not_defined_as_a_random_variable():
    theory = Theory().declaring(Array("c"), Random("x"))
    assert theory.assuming(t.Relation("=", Ref("c"), x)).names == theory.names
    assert not theory.assuming(t.Relation("=", Ref("c"), t.Expectation(x))).assumptions


def test_a_node_takes_its_fields_as_a_frozen_dataclass_does():
    node = t.Limit("l", ZERO, x, whole=True)
    assert (
        node == t.Limit("l", ZERO, x, 0, True) == replace(t.Limit("l", ZERO, l), body=x, whole=True)
    )
    assert repr(x) == "Ref(name='x', indices=())"
    with pytest.raises(FrozenInstanceError):
        node.body = l
    for values, named in [
        ((), {}),
        (("x", (), ()), {}),
        (("x",), {"name": "y"}),
        (("x",), {"y": 1}),
    ]:
        with pytest.raises(TypeError, match="Ref takes the fields name, indices"):
            Ref(*values, **named)
