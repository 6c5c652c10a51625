// Unwinding through cleanups, choosing among handlers, and exceptions that the library throws.
#include <cassert>
#include <stdexcept>
#include <string>
#include <vector>

static std::string trail;

struct Guard {
    char mark;
    ~Guard() { trail += mark; }
};

struct Left { virtual ~Left() = default; };
struct Right { virtual int side() const { return 0; } };
struct Both : Left, Right { int side() const override { return 2; } };

template <typename T> [[gnu::noinline]] void raise(T value) {
    Guard guard{'a'};
    throw value;
}

[[gnu::noinline]] long handle(int kind, long kept) {
    long tripled = 3 * kept;
    try {
        Guard guard{'b'};
        if (kind == 0) raise(4);
        if (kind == 1) raise(Both());
        if (kind == 2) return std::vector<int>().at(kept);
        raise(1.5);
    } catch (int number) {
        return tripled + number;
    } catch (const Right &right) {
        return tripled + right.side();
    } catch (const std::out_of_range &) {
        return tripled;
    }
    return -1;
}

int main() {
    assert(handle(0, 10) == 34 && handle(1, 20) == 62 && handle(2, 30) == 90);
    try {
        handle(3, 0);
    } catch (...) {
        trail += '!';
    }
    assert(trail == "ababbab!");
}
