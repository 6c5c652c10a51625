"""The gdb command `watch-values FUNCTION`, which looks for wrong values at every instruction of one call.

A variable named `vN` must hold N modulo 64, in every frame. And when the program calls `stop`, the
caller's variable `expected_name` must be `expected_value`. Either may be optimized out instead.
"""

import collections
import re

import gdb

counts = collections.Counter()


def judge(name, value, is_right, frame):
    if value.is_optimized_out:
        counts["unknown"] += 1
    elif is_right(int(value.format_string(format="d"))):
        counts["right"] += 1
    else:
        counts["wrong"] += 1
        print(f"{name} is {value} at {frame.pc():#x}, line {frame.find_sal().line}")


def check_frame(frame):
    # A stub of the linker's has no function.
    block = frame.function() and frame.block()
    while block:
        for symbol in block:
            if tag := re.fullmatch(r"v(\d+)", symbol.name):
                judge(symbol.name, symbol.value(frame), lambda number: number % 64 == int(tag[1]), frame)
        block = None if block.function else block.superblock


def check_expectation(frame):
    name, wanted = frame.read_var("expected_name").string(), int(frame.read_var("expected_value"))
    judge(name, frame.older().read_var(name), lambda number: number == wanted, frame.older())


class WatchValues(gdb.Command):
    def invoke(self, function, _from_tty):
        gdb.execute(f"tbreak {function}", to_string=True)
        gdb.execute("continue", to_string=True)
        is_optimized = gdb.parse_and_eval("is_optimized")
        gdb.execute("set suppress-cli-notifications on")
        was_expecting = False
        while (frame := gdb.newest_frame()).name() != "main":
            is_expecting = frame.name() == "stop"
            if is_expecting and not was_expecting:
                check_expectation(frame)
            was_expecting = is_expecting
            # Unoptimized variables have a place before they have a value.
            while is_optimized and frame.name() != "main":
                check_frame(frame)
                frame = frame.older()
            gdb.execute("stepi", to_string=True)
        print(f"wrong: {counts['wrong']},\nunknown: {counts['unknown']}, right: {counts['right']}")
        print("most are known" if counts["right"] > counts["unknown"] else "few are known")


WatchValues("watch-values", gdb.COMMAND_USER)
