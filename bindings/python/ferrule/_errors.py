"""The exception for each kind of native error."""

from __future__ import annotations

from . import _builtins


class Error(RuntimeError):
    """A native failure that no built-in exception describes."""

    #: The error's kind in the C interface, which modules may choose freely.
    kind: str = "runtime"


class UnknownNameError(Error, KeyError):
    """No function, type, input or output has the name that was asked for."""

    kind = "lookup"

    def __str__(self) -> str:
        # KeyError would quote the whole message.
        return Exception.__str__(self)


_EXCEPTIONS: dict[str, type[Exception]] = {
    "type": TypeError,
    "value": ValueError,
    "closed": ValueError,
    "overflow": OverflowError,
    "index": IndexError,
    "lookup": UnknownNameError,
    "not_found": FileNotFoundError,
    "memory": MemoryError,
}


def standard_exception(kind: str) -> type[Exception]:
    """The class for a kind of error."""
    return _EXCEPTIONS.get(kind, Error)


def make_exception(kind: str, message: str, cause: type | None) -> Exception:
    """The exception for a native error, whose cause may be of a class that a module declares."""
    cls = cause if cause and issubclass(cause, Exception) else standard_exception(kind)
    exception = cls(message)
    if isinstance(exception, Error):
        exception.kind = kind
    return exception


def blame_argument(exception: BaseException, signature: str, argument: int | str) -> None:
    """Starts the message of a failure to marshal as the runtime starts that of a failed check."""
    overloads = _builtins.call("parse_json", signature)
    names = {argument}
    if isinstance(argument, int):
        lists = (overload["params"] for overload in overloads)
        names = {params[argument]["name"] for params in lists if argument < len(params)}
    # Overloads may disagree on a name, and an untyped function has none.
    where = f"argument {names.pop() if len(names) == 1 else int(argument) + 1!r}"
    if overloads and overloads[0]["name"]:
        where = f"{overloads[0]['name']}: {where}"

    if isinstance(exception, UnicodeEncodeError):
        exception.reason += f" ({where})"
    elif type(exception) in (TypeError, ValueError, OverflowError, BufferError):
        exception.args = (f"{where}: {exception}",)
