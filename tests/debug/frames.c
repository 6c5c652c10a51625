// Lines, frames, and C's kinds of type and variable.

struct point { int x, y; };
enum color { RED, GREEN = -3, BLUE = 1000 };
struct shape {
    struct point corners[2];
    enum color color;
    unsigned low : 3, high : 9;
    union { float ratio; char bytes[4]; };
    int (*measure)(const struct point *, ...);
};

const char *greeting = "hello";
volatile int sink;

__attribute__((noinline)) void leaf(const struct shape *shape, int count) {
    static int calls = 40;
    calls += count;
    sink = shape->color + calls;
}

static inline __attribute__((always_inline)) void middle(const struct shape *shape, long scale) {
    int doubled = 2 * scale + sink;
    leaf(shape, doubled);
    sink = doubled + scale;
}

__attribute__((noinline)) int outer(long size, double ratio) {
    struct shape shape = {{{1, 2}, {3, size}}, GREEN, 5, 300, {ratio}, 0};
    int lengths[size], unused;
    for (int index = 0; index < size; index++) lengths[index] = sink + index;
    middle(&shape, size);
    return lengths[sink & 1] + ratio;
}

int main(void) {
    sink = outer(sink + 3, sink + 0.5);
    return 0;
}

// gdb: break frames.c:19
// gdb: continue
// shows: leaf (shape=0x*, count=*) at *frames.c:19
// gdb: print calls
// shows: = 46
// gdb: backtrace
// shows: #1 * middle (shape=0x*, scale=3) at *frames.c:24
// shows: #2 * outer (size=3, ratio=0.5) at *frames.c:32
// shows: #3 * main () at *frames.c:37
// gdb: up
// gdb: print doubled
// shows: = 6
// gdb: up
// gdb: print shape
// shows: {corners = {{x = 1, y = 2}, {x = 3, y = 3}}, color = GREEN, low = 5, high = 300, {ratio = 0.5, *}, measure = 0x0}
// gdb: info locals
// unoptimized: lengths = {0, 1, 2}
// gdb: info scope outer
// unoptimized: Symbol unused is a variable
// gdb: whatis shape.measure
// shows: int (*)(const struct point *, ...)
// gdb: print greeting
// shows: "hello"

// Under QEMU, gdb cannot read the register windows of callers.
// except: sparc
