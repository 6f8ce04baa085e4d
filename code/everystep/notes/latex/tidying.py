"""Signs that are typed in pieces, or in place of others."""

from dataclasses import replace
from itertools import pairwise

from everystep.notes.latex import spellings as s
from everystep.notes.latex.atoms import Atom, Atoms, Sort

_JOINED = {":=": ":=", "=:": "=:", "<=": r"\le", ">=": r"\ge", r"\not=": r"\ne", "==": "="}


def tidied(atoms: list[Atom]) -> Atoms:
    """Join what is typed in pieces: `:` and `=`, three dots, Δ and its letter, arg and min."""
    joined: list[Atom] = []
    for atom in _with_angles(atoms):
        last = joined[-1] if joined else atom
        both = last.text + atom.text if joined else ""
        if atom.sort is last.sort is Sort.SIGN and both in _JOINED:
            joined[-1] = replace(last, text=_JOINED[both])
        elif atom.is_sign(".") and both in ("..", r"\dots."):
            joined[-1] = replace(last, text=r"\dots")
        elif atom.sort is last.sort is Sort.WORD and both in ("argmin", "argmax"):
            joined[-1] = replace(last, text=both)
        elif joined and last.text == r"\Delta" and atom.sort is last.sort is Sort.LETTER:
            joined[-1] = replace(atom, text=rf"\Delta {atom.text}", place=last.place)
        elif joined and atom.sort is last.sort is Sort.PROSE:
            joined[-1] = replace(last, text=f"{last.text} {atom.text}")
        elif atom.sort is Sort.DIGIT and _is_bare_point(joined):
            joined[-1:] = [replace(atom, text="0", place=last.place), last, atom]
        else:
            joined.append(atom)
    return tuple(joined)


def _is_bare_point(atoms: list[Atom]) -> bool:
    """Whether they end as .5 begins."""
    opens = all(atom.sort in (Sort.SIGN, Sort.OPEN) or atom.is_script for atom in atoms[-2:])
    return opens and any(atom.is_sign(".") for atom in atoms[-1:])


def _with_angles(atoms: list[Atom]) -> Atoms:
    """<x, y> is an inner product, where one of the two signs has nothing to compare."""
    signs = [k for k, atom in enumerate(atoms) if atom.is_sign(*s.RELATIONS, "\\\\", "&")]
    for start, end in pairwise(signs):
        is_pair = (atoms[start].text, atoms[end].text) == ("<", ">")
        has_comma = any(atom.is_sign(",") for atom in atoms[start:end])
        before, after = atoms[max(start - 1, 0) : start], atoms[end + 1 : end + 2]
        opens = all(atom.sort is Sort.SIGN and atom.text not in ("&", "\\\\") for atom in before)
        closes = all(atom.sort is Sort.CLOSE or atom.is_sign("+") for atom in after)
        if is_pair and has_comma and (opens or closes):
            atoms[start] = Atom(Sort.OPEN, r"\langle", atoms[start].place)
            atoms[end] = Atom(Sort.CLOSE, r"\rangle", atoms[end].place)
    return tuple(atoms)
