"""The deadline, and what it costs to miss it."""

import msgspec


class LatePolicy(msgspec.Struct, frozen=True, kw_only=True):
    deadline: str
