"""Mutants that no assertion could catch, each with the reason why it computes the same.

`make mutate` fails if a pairing's cell catches one of them after all, or if it no longer exists.
"""

EQUIVALENT = {
    "backprop.output_input_gradient: b[:, None] * np.ones_like(w) "
    "-> b[:, None] / np.ones_like(w)": "dividing by 1 is multiplying by 1",
    "boltzmann.energy_gap: w[:, i] -> w[i, :]": "w is refused unless it is symmetric",
    "training.train_step: lam == 1 -> lam == 2": (
        "the branch is a short cut: at λ = 1 the general rule takes the same step, and 2 is refused"
    ),
    "training.train_step: strict=True -> strict=False": "both are a Network, with four parts",
}
