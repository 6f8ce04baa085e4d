"""The live book: one Jupyter server for the pages and the kernels that run their cells."""
