"""Where this interpreter keeps a thread's frames, so that the watcher can read them from outside.

The offsets are found by looking for known values in live objects, and so hold for builds and
releases that were never tried. Those of releases that have stopped changing may be given outright.
"""

from __future__ import annotations

import ctypes
import sys

WORD = 8
HEADER = object.__basicsize__
CodeType = type((lambda: None).__code__)


def words(address: int, size: int, kind: type = ctypes.c_uint64) -> ctypes.Array[ctypes.c_uint64]:
    """A view, not a copy."""
    return (kind * (size // ctypes.sizeof(kind))).from_address(address)  # type: ignore


def offset(value: int, address: int, size: int) -> int:
    return WORD * list(words(address, size)).index(value)


def thread_state() -> int:
    get = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThreadState_Get", ctypes.pythonapi))
    return int(get())


def frames() -> dict[str, int]:
    """The caller's frame is the specimen, since it stands still meanwhile."""
    own, caller = sys._getframe(0), sys._getframe(1)
    found = {"code_type": id(CodeType), "none": id(None), "type": HEADER - WORD}
    if sys.version_info >= (3, 11):  # A frame's object points to the interpreter's own record.
        here, above = (words(id(each) + HEADER + WORD, WORD)[0] for each in (own, caller))
        found["bytecode"] = CodeType.__basicsize__
        instruction = id(caller.f_code) + found["bytecode"] + caller.f_lasti
        found["instruction"] = offset(instruction, above, 9 * WORD)
    else:
        here, above = id(own), id(caller)
        found["instruction"] = HEADER + (80 if sys.version_info >= (3, 10) else 88)
    untagged = [word & ~3 for word in words(above, 9 * WORD)]
    found["code"] = WORD * untagged.index(id(caller.f_code))
    found["previous"] = offset(above, here, 9 * WORD)

    holder, size = thread_state(), 16 * WORD
    if (3, 11) <= sys.version_info < (3, 13):  # By way of a record on the C stack.
        found["c_frame"] = 7 * WORD
        holder, size = words(holder + found["c_frame"], WORD)[0], 2 * WORD
    found["current"] = WORD * list(words(holder, size)).index(here)  # No call may be under way.
    del own  # It would refer to itself.
    return found


def codes() -> dict[str, int]:
    name = "co_qualname" if sys.version_info >= (3, 11) else "co_name"
    table = "co_linetable" if sys.version_info >= (3, 10) else "co_lnotab"
    marks = {name: "a name", "co_filename": "a file", "co_firstlineno": 987654321}
    code = codes.__code__.replace(**marks)  # type: ignore[arg-type]
    size = CodeType.__basicsize__
    fields = {"name": name, "file": "co_filename", "line_table": table}
    found = {key: offset(id(getattr(code, each)), id(code), size) for key, each in fields.items()}
    found["first_line"] = 4 * list(words(id(code), size, ctypes.c_int32)).index(987654321)
    return found


def strings() -> dict[str, int]:
    plain, latin, wide = (chr(point) * 9 for point in (0x61, 0xE9, 0x4E2D))
    state = HEADER + 2 * WORD
    differing = words(id(latin) + state, WORD)[0] ^ words(id(wide) + state, WORD)[0]
    return {
        "length": HEADER,
        "string_state": state,
        "kind_bit": (differing & -differing).bit_length() - 1,
        "ascii_data": sys.getsizeof(plain) - 10,
        "compact_data": sys.getsizeof(latin) - 10,
        "bytes_data": bytes.__basicsize__ - 1,
    }


def measure() -> dict[str, int]:
    """Empty for an interpreter that is not a 64-bit CPython, or is laid out in some new way."""
    if sys.implementation.name != "cpython" or ctypes.sizeof(ctypes.c_void_p) != WORD:
        return {}
    try:
        return {"minor_version": sys.version_info[1], **frames(), **codes(), **strings()}
    except ValueError:
        return {}
