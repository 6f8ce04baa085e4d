"""Markdown and LaTeX in, judged statements out."""
