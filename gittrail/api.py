"""The Python API."""


class Trail:
    pass
