"""The Python interface: SymPy expressions in, checked and displayed results out."""
