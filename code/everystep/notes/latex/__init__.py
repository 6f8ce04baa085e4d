"""How mathematics is typed: from a block of TeX to chains of syntax trees."""
