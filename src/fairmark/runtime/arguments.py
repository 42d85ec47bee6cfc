"""Pickles what a check passes in. A generator is sent by number, so that each program's copy moves on."""

import io
import pickle
from typing import Any

from fairmark.runtime.case import current
from fairmark.sandbox.inside import objects
from fairmark.sandbox.wire.kind import is_generator


class _Pickler(pickle.Pickler):
    reseed = False

    def reducer_override(self, value: Any) -> Any:
        if callable(value) or not is_generator(value):
            return NotImplemented
        known = current().log.generators
        if value not in known:
            known.append(value)
        return objects.generator, (known.index(value), pickle.dumps(value, 4), self.reseed)


def pickled(value: object, for_draws: bool = False) -> bytes:
    """For draws a generator gets a new seed: two programs' samples must be independent of each other."""
    data = io.BytesIO()
    pickler = _Pickler(data, 4)
    if for_draws:
        pickler.reseed = True
    else:
        pickler.fast = True  # No memo, so that equal requests give equal bytes.
    pickler.dump(value)
    return data.getvalue()
