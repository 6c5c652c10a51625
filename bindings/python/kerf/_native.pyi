"""The C library, which maturin wraps for cffi."""

from typing import Any

ffi: Any
lib: Any
