"""One module a paper: its tables and claims, as data."""
