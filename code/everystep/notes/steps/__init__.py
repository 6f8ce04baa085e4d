"""Judging the steps of a chain, with every excuse tried before a fault is reported."""
