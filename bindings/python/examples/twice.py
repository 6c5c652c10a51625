"""Compiles a function and calls it through ctypes."""

from ctypes import CFUNCTYPE, c_int64

import kerf

jit = kerf.Jit()
jit.add("define i64 @twice(i64 %x) { %y = add i64 %x, %x  ret i64 %y }")
twice = CFUNCTYPE(c_int64, c_int64)(jit.address("twice"))
print(twice(21))
