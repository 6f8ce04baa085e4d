"""Tools that measure how far the checker and the book can be trusted."""
