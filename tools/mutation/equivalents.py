"""Mutants that no assertion could catch, each with the reason why it computes the same.

`make mutate` fails if one of them is caught after all, or no longer exists.
"""

EQUIVALENT = {}
