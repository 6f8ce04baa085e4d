"""Derivations, verdicts, the prover and the evaluator. It knows no neural network."""
