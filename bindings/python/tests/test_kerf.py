"""Tests of the installed package."""

import runpy
from ctypes import CFUNCTYPE, c_int64, c_void_p, cast
from pathlib import Path

import pytest

import kerf

Function = CFUNCTYPE(c_int64, c_int64)


def scale(factor: int) -> str:
    return f"define i64 @scale(i64 %x) {{ %y = mul i64 %x, {factor}  ret i64 %y }}"


def test_the_example_runs(capsys: pytest.CaptureFixture[str]) -> None:
    runpy.run_path(str(Path(__file__).parent.parent / "examples" / "twice.py"))
    assert capsys.readouterr().out == "42\n"


def test_code_calls_python_and_is_redefined() -> None:
    jit, successor = kerf.Jit(), Function(lambda number: number + 1)
    jit.define("successor", cast(successor, c_void_p).value or 0)
    old = jit.add(scale(2), optimize=False, redefinable=True)
    user = jit.add(
        b"declare i64 @scale(i64)  declare i64 @successor(i64)"
        b"define i64 @f(i64 %x) { %y = call i64 @scale(i64 %x)  %z = call i64 @successor(i64 %y)  ret i64 %z }"
    )
    f = Function(jit.address("f"))
    assert f(10) == 21
    new = jit.add(scale(3), redefinable=True)
    jit.remove(old)
    assert f(10) == 31
    with pytest.raises(kerf.Error, match="`scale` is still needed"):
        jit.remove(new)
    jit.remove(new, user)
    with pytest.raises(kerf.Error, match="no symbol `f`"):
        jit.address("f")


def test_a_module_becomes_an_object() -> None:
    em_aarch64 = 183
    compiled = kerf.Compiler("aarch64-linux-gnu").compile(scale(2))
    assert (compiled[:4], compiled[18]) == (b"\x7fELF", em_aarch64)


def test_errors_say_where() -> None:
    with pytest.raises(kerf.Error, match="<module>:2:10: error: this value is never defined"):
        kerf.Jit().add("define i8 @f() {\n  ret i8 %x\n}")
    with pytest.raises(ValueError, match="zero byte"):
        kerf.Jit().address("f\0g")
