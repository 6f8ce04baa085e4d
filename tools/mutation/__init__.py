"""Mutants of the paired NumPy functions and of the book's steps, and what becomes of them."""
