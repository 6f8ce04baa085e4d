"""From notebooks to a web site: running them, keeping the ledger, and building the pages."""
