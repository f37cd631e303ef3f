"""The review page: a person confirms and corrects a table, and each correction teaches."""
