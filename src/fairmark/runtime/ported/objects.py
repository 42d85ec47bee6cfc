"""Stand-ins for a notebook's globals and objects that behave as the real ones would, but judge nothing."""

import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from fairmark.runtime.failure import Failure
from fairmark.runtime.ported.classes import known_class
from fairmark.runtime.proxies import Handle
from fairmark.sandbox.inside import objects, ported

if TYPE_CHECKING:
    from fairmark.runtime.ported.session import Session

OWN_COMPARISON = "The test compares an object by its own methods, which could say anything."

# The special attributes that are read in the sandbox. Others, such as NumPy's `__array_interface__`, would
# have libraries here act on what a student says.
_SPECIAL = ("name", "qualname", "module", "doc", "dict", "defaults", "code", "init", "bases", "repr", "str")
_ARITHMETIC = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "matmul": "@",
    "truediv": "/",
    "floordiv": "//",
    "mod": "%",
}
_ARITHMETIC |= {"pow": "**", "and": "&", "or": "|", "xor": "^"}


class Globals:
    """Each attribute or item is a global name of the notebook."""

    __session: "Session"

    def __init__(self, session: "Session") -> None:
        vars(self)["_Globals__session"] = session

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self.__session.read(name)

    def __getitem__(self, name: str) -> Any:
        return self.__session.read(name)

    def __setattr__(self, name: str, value: object) -> None:
        self.__session.assign(name, value)

    def __delattr__(self, name: str) -> None:
        self.__session.assign(name)

    def __repr__(self) -> str:
        return "notebook"


class StandIn:
    """An object that stays in the sandbox. Its own attributes have a prefix that no student's has.

    It is *opaque* if the solution gives a plain value in its place. Then its items and its text can be
    read, but it is asked no questions: its `startswith` or its `in` could say anything.
    """

    _fm_session: "Session"
    _fm_handle: Handle
    _fm_label: Callable[[], str]  # How the test came by it.
    _fm_name: str  # What calls of it are known by.
    _fm_ancestry: list[str]
    _fm_opaque: bool

    def __init__(self, **fields: object) -> None:
        vars(self).update({f"_fm_{name}": value for name, value in fields.items()})

    def _fm_apply(self, function: Any, text: str, *args: object, **options: Any) -> Any:
        label, shown = self._fm_label, list(map(self._fm_session.show, args))
        return self._fm_session.ask(
            options.pop("name", None) or function.__name__,
            lambda: text.format(label(), *shown),
            function,
            (self, *args),
            opaque=self._fm_opaque,
            **options,
        )

    def _fm_refuse_if_opaque(self) -> None:
        if self._fm_opaque:
            plain = "a plain value, such as a number, a string, a list or an array"
            self._fm_session.fail(Failure(f"{self._fm_label()} should be {plain}."))

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """What `isinstance` goes by: the nearest of its classes that the grader has too."""
        poses = self._fm_session.is_open and not self._fm_opaque
        known = (known_class(place) for place in self._fm_ancestry if poses)
        return next((cls for cls in known if cls and cls is not type), object)

    def __getattr__(self, name: str) -> Any:
        is_special = name.startswith("__") and name.endswith("__")
        if name == "_kinds":  # For `kind_of`.
            return self._fm_handle._kinds
        if name.startswith("_fm_") or (is_special and name[2:-2] not in _SPECIAL):
            raise AttributeError(name)
        self._fm_refuse_if_opaque()
        label = self._fm_label
        return self._fm_session.ask(
            f".{name}", lambda: f"{label()}.{name}", getattr, (self, name), reads=True
        )

    def __setattr__(self, name: str, value: object) -> None:
        self._fm_apply(setattr, "setattr({}, {}, {})", name, value)

    def __delattr__(self, name: str) -> None:
        self._fm_apply(delattr, "delattr({}, {})", name)

    def __getitem__(self, key: object) -> Any:
        return self._fm_apply(operator.getitem, "{}[{}]", key, reads=True)

    def __setitem__(self, key: object, value: object) -> None:
        self._fm_apply(operator.setitem, "{}[{}] = {}", key, value)

    def __delitem__(self, key: object) -> None:
        self._fm_apply(operator.delitem, "del {}[{}]", key)

    def __len__(self) -> Any:
        return self._fm_apply(len, "len({})")

    def __iter__(self) -> Iterator[Any]:
        iterator = self._fm_apply(iter, "iter({})", quiet=True)
        while True:
            try:
                yield next(iterator)
            except StopIteration:
                return

    def __next__(self) -> Any:
        return self._fm_apply(next, "next({})")

    def __contains__(self, item: object) -> Any:
        if self._fm_opaque:
            return any(member == item for member in self)
        return self._fm_apply(operator.contains, "{1} in {0}", item)

    def __bool__(self) -> Any:
        self._fm_refuse_if_opaque()
        return self._fm_apply(bool, "bool({})")

    def __int__(self) -> Any:
        return self._fm_apply(int, "int({})")

    def __float__(self) -> Any:
        return self._fm_apply(float, "float({})")

    def __round__(self, *digits: int) -> Any:
        return self._fm_apply(round, "round({}, {})" if digits else "round({})", *digits)

    def __abs__(self) -> Any:
        return self._fm_apply(abs, "abs({})")

    def __neg__(self) -> Any:
        return self._fm_apply(operator.neg, "-{}")

    def __str__(self) -> Any:
        return self._fm_apply(str, "str({})", quiet=True)

    def __repr__(self) -> Any:
        return self._fm_apply(repr, "repr({})", quiet=True) if self._fm_session.is_open else self._fm_label()

    def __format__(self, style: str) -> Any:
        return self._fm_apply(format, "format({}, {})", style, quiet=True)

    def __enter__(self) -> Any:
        return self._fm_apply(operator.methodcaller("__enter__"), "{}", name="with", quiet=True)

    def __exit__(self, *_: object) -> None:
        self._fm_apply(operator.methodcaller("__exit__", None, None, None), "{}", name="with", quiet=True)

    def __eq__(self, other: object) -> bool:
        """It equals only itself. If it has an `__eq__` of its own, even `!=` is no evidence."""
        if other is self or other is None or other is ...:
            return other is self
        same = self._fm_apply(ported.same, "{} == {}", other if isinstance(other, type) else None, quiet=True)
        if same is None:
            self.__lt__(other)
        return same is True and isinstance(other, type) and not self._fm_opaque

    def __lt__(self, other: object) -> bool:
        self._fm_refuse_if_opaque()
        self._fm_session.fail(Failure(OWN_COMPARISON))

    __le__ = __gt__ = __ge__ = __lt__

    def __hash__(self) -> int:
        return id(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return objects.kept, (self._fm_handle._number,)


class CallableStandIn(StandIn):
    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        self._fm_refuse_if_opaque()
        return self._fm_session.call(self._fm_name, self._fm_label, self, args, kwargs)

    def __instancecheck__(self, value: object) -> bool:
        return type(value) in (StandIn, CallableStandIn) and self._fm_asked(isinstance, value)

    def __subclasscheck__(self, value: object) -> bool:
        return type(value) is CallableStandIn and self._fm_asked(issubclass, value)

    def _fm_asked(self, question: Any, value: object) -> bool:
        return (
            self._fm_session.ask(question.__name__, self._fm_label, question, (value, self), quiet=True)
            is True
        )


def _add_arithmetic(name: str, sign: str) -> None:
    function = getattr(operator, f"__{name}__")

    def forward(self: StandIn, other: object) -> Any:
        self._fm_refuse_if_opaque()
        return self._fm_apply(function, f"({{}} {sign} {{}})", other)

    def backward(self: StandIn, other: object) -> Any:
        self._fm_refuse_if_opaque()
        session, label, shown = self._fm_session, self._fm_label, self._fm_session.show(other)
        return session.ask(name, lambda: f"({shown} {sign} {label()})", function, (other, self))

    setattr(StandIn, f"__{name}__", forward)
    setattr(StandIn, f"__r{name}__", backward)


for _name, _sign in _ARITHMETIC.items():
    _add_arithmetic(_name, _sign)
