"""The failures that a user can act on. Each message says what is wrong, where, and what to do."""


class HolotypeError(Exception):
    """The job could not be done. The command exits with 1."""


class InputError(HolotypeError):
    """The call is wrong or an input is unusable. The command exits with 2."""


class PhotoError(HolotypeError):
    """One photo cannot be read. It costs one row, and the job goes on."""
