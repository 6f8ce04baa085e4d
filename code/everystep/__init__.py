"""Every Step: derivations that are checked line by line."""
