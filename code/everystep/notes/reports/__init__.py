"""What was found, for a terminal, a program, a browser and a pull request."""
