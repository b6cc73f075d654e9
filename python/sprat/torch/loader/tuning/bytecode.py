"""What a function's compiled code may do. Source files can be stale or absent; code cannot."""

from __future__ import annotations

import dis
from functools import lru_cache
from types import CodeType

# Instructions that act only on the function's own frame, or on its operands through their special
# methods. Any other, such as one that a later Python adds, makes a function untraceable.
_CONTAINED = frozenset(
    """
    BINARY_ADD BINARY_MODULO BINARY_POWER BINARY_SUBTRACT
    BINARY_OP BINARY_SLICE BINARY_SUBSCR BUILD_CONST_KEY_MAP BUILD_LIST BUILD_MAP BUILD_SLICE
    BUILD_TUPLE CALL CALL_FUNCTION CALL_FUNCTION_KW CALL_KW CALL_METHOD COMPARE_OP COPY
    COPY_FREE_VARS DUP_TOP END_FOR EXTENDED_ARG FOR_ITER GEN_START GET_ITER JUMP_ABSOLUTE
    JUMP_BACKWARD JUMP_FORWARD JUMP_IF_FALSE_OR_POP JUMP_IF_TRUE_OR_POP KW_NAMES LIST_APPEND
    LOAD_ATTR LOAD_CLOSURE LOAD_CONST LOAD_DEREF LOAD_FAST LOAD_FAST_AND_CLEAR LOAD_FAST_BORROW
    LOAD_FAST_BORROW_LOAD_FAST_BORROW LOAD_FAST_CHECK LOAD_FAST_LOAD_FAST LOAD_GLOBAL LOAD_METHOD
    LOAD_SMALL_INT MAKE_CELL MAKE_FUNCTION MAP_ADD NOP NOT_TAKEN POP_ITER POP_JUMP_FORWARD_IF_FALSE
    POP_JUMP_FORWARD_IF_NONE POP_JUMP_FORWARD_IF_NOT_NONE POP_JUMP_FORWARD_IF_TRUE POP_JUMP_IF_FALSE
    POP_JUMP_IF_NONE POP_JUMP_IF_NOT_NONE POP_JUMP_IF_TRUE POP_TOP PRECALL PUSH_NULL RERAISE RESUME
    RETURN_CONST RETURN_GENERATOR RETURN_VALUE ROT_THREE ROT_TWO SET_FUNCTION_ATTRIBUTE STORE_FAST
    STORE_FAST_LOAD_FAST STORE_FAST_STORE_FAST STORE_SUBSCR SWAP TO_BOOL UNARY_NEGATIVE UNARY_NOT
    UNPACK_SEQUENCE YIELD_VALUE
    """.split()  # noqa: SIM905
)


def _nested(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def _is_contained(step: dis.Instruction, before: dis.Instruction | None, code: CodeType) -> bool:
    if step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval.startswith("__"):
        return False
    if step.opname == "IS_OP":  # Proxies differ in identity from what they stand for.
        if before is None or step.is_jump_target:
            return False
        if before.opname == "LOAD_COMMON_CONSTANT":  # A shortcut for tuple(x for ...), from 3.14.
            return True
        return before.opname == "LOAD_CONST" and before.argval is None
    if step.opname == "LOAD_COMMON_CONSTANT":
        return step.argrepr in ("tuple", "list", "None")
    if step.opname == "STORE_DEREF":
        return step.argval in code.co_cellvars
    if step.opname == "CALL_INTRINSIC_1":
        return step.argrepr in ("INTRINSIC_STOPITERATION_ERROR", "INTRINSIC_LIST_TO_TUPLE")
    return step.opname in _CONTAINED


@lru_cache(maxsize=256)
def is_contained(code: CodeType) -> bool:
    """Whether the code reaches nothing but its arguments, globals and closure, and can catch no
    exception. Given proxies for all three, it then does nothing that they do not see."""
    steps = list(dis.get_instructions(code))
    return all(
        _is_contained(step, before, code) for step, before in zip(steps, [None, *steps])
    ) and all(map(is_contained, _nested(code)))


@lru_cache(maxsize=1024)
def names_in(code: CodeType, *opnames: str) -> tuple[str, ...]:
    """The operands of these instructions, in nested functions too."""
    own = {str(step.argval) for step in dis.get_instructions(code) if step.opname in opnames}
    return tuple(sorted(own.union(*(names_in(inner, *opnames) for inner in _nested(code)))))
