// C++'s kinds of type and variable.

volatile int sink;

namespace shapes {
enum class Side : unsigned char { Left = 1, Right = 200 };

struct Base {
    int id = 7;
    virtual int area() const { return 0; }
};

template <typename T, int Count> class Grid : public virtual Base {
    T cells[Count] = {4, 5};

public:
    static constexpr int limit = -9;
    static int made;
    Side side = Side::Right;
    __attribute__((noinline)) int area() const override {
        sink = cells[1];
        return cells[0] * sink + made;
    }
};

template <typename T, int Count> int Grid<T, Count>::made = 12;
}

struct Counted {
    long value;
    Counted(long value) : value(value) {}
    Counted(const Counted &other) : value(other.value + sink) {}
};

__attribute__((noinline)) int measure(const shapes::Base &base, Counted copy) {
    try {
        return base.area() + copy.value;
    } catch (int error) {
        return error;
    }
}

int main() {
    shapes::Grid<short, 2> grid;
    grid.made += sink;
    sink = measure(grid, Counted(33)) + grid.limit;
}

// gdb: break classes.cpp:21
// gdb: continue
// gdb: print *this
// shows: {<shapes::Base> = {*, id = 7}, *static made = 12, *cells = {4, 5}, static limit = -9, side = shapes::Side::Right}
// gdb: frame function measure
// gdb: print copy
// unoptimized: = {value = 33}
// gdb: ptype shapes::Base
// shows: virtual int area(void) const;

// Under QEMU, gdb cannot read the register windows of callers.
// except: sparc
