"""Random claims, and the properties that the prover must have on each of them."""
