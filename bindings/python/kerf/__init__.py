"""Kerf compiles LLVM IR, in text or bitcode, to ELF objects or into this process.

Other threads run while it compiles, and threads may share a compiler or a session.
"""

from typing import Any, NewType

from ._native import ffi, lib

__all__ = ["Compiler", "Error", "Jit", "ModuleId"]

ModuleId = NewType("ModuleId", int)


class Error(Exception):
    """A module is refused, or a session cannot do what it is asked."""


def _check(message: Any) -> None:
    if message != ffi.NULL:
        raise Error(ffi.string(ffi.gc(message, lib.kerf_message_free)).decode())


def _source(module: str | bytes) -> tuple[Any, int]:
    buffer = ffi.from_buffer(module.encode() if isinstance(module, str) else module)
    return buffer, len(buffer)


def _text(text: str | None) -> Any:
    if text is None:
        return ffi.NULL
    if "\0" in text:
        raise ValueError(f"{text!r} has a zero byte")
    return text.encode()


class Compiler:
    """Compiles modules to ELF objects. `triple`, `processor` and `features` are as for llc."""

    def __init__(
        self,
        triple: str | None = None,
        *,
        processor: str | None = None,
        features: str | None = None,
        optimize: bool = True,
        position_independent: bool = True,
    ) -> None:
        flags = (0 if optimize else lib.KERF_QUICK) | (0 if position_independent else lib.KERF_STATIC)
        made = ffi.new("KerfCompiler **")
        _check(lib.kerf_compiler_new(_text(triple), _text(processor), _text(features), flags, made))
        self._compiler = ffi.gc(made[0], lib.kerf_compiler_free)

    def compile(self, module: str | bytes) -> bytes:
        """The object for a module."""
        made = ffi.new("KerfObject *")
        _check(lib.kerf_compile(self._compiler, *_source(module), made))
        try:
            return bytes(ffi.buffer(made.bytes, made.size))
        finally:
            lib.kerf_object_free(made[0])


class Jit:
    """A session: modules in this process that can use the symbols of earlier ones.

    Its code is freed with it, so keep it for as long as any of its addresses is used.
    `debugger` tells GDB of each module, which is done anyway if one is attached from the start.
    `perf_map` names each function in /tmp/perf-PID.map.
    """

    def __init__(self, *, debugger: bool = False, perf_map: bool = False) -> None:
        flags = (lib.KERF_DEBUGGER if debugger else 0) | (lib.KERF_PERF_MAP if perf_map else 0)
        made = ffi.new("KerfJit **")
        _check(lib.kerf_jit_new(flags, made))
        self._jit = ffi.gc(made[0], lib.kerf_jit_free)

    def define(self, name: str, address: int) -> None:
        """Gives later modules a function or variable of the host."""
        _check(lib.kerf_jit_define(self._jit, _text(name), ffi.cast("void *", address)))

    def add(self, module: str | bytes, *, optimize: bool = True, redefinable: bool = False) -> ModuleId:
        """Compiles a module, links it and runs its constructors.

        The external functions of a `redefinable` module replace those of earlier such modules, under their callers.
        """
        flags = (0 if optimize else lib.KERF_QUICK) | (lib.KERF_REDEFINABLE if redefinable else 0)
        made = ffi.new("uint64_t *")
        _check(lib.kerf_jit_add(self._jit, *_source(module), flags, made))
        return ModuleId(made[0])

    def address(self, name: str) -> int:
        """The address of a function or variable, for ctypes or cffi."""
        address = int(ffi.cast("uintptr_t", lib.kerf_jit_address(self._jit, _text(name))))
        if not address:
            raise Error(f"this session has no symbol `{name}`")
        return address

    def remove(self, *modules: ModuleId) -> None:
        """Frees modules that no other needs. No thread may be in their code, or use an address in them again."""
        _check(lib.kerf_jit_remove(self._jit, modules, len(modules)))
