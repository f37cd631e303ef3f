"""Results go out: the table, and the project file beside it that keeps what a person decided."""
