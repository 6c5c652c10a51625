// HIP: virtual calls that differ from lane to lane, a structure as an argument, and constant and shared variables.

#define DEVICE __attribute__((device))

struct Square {
    DEVICE virtual int of(int x) const { return x * x; }
};
struct Double : Square {
    DEVICE int of(int x) const override { return 2 * x; }
};
struct Weights {
    int each[5];
};

__attribute__((constant)) int table[4] = {1, 20, 300, 4000};

extern "C" __attribute__((global)) void objects(int *numbers, Weights weights) {
    __attribute__((shared)) int exchanged[64];
    int id = __builtin_amdgcn_workitem_id_x();
    exchanged[id] = numbers[id];
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    int other = exchanged[63 - id];
    Square square;
    Double twice;
    const Square *chosen = other & 1 ? &twice : &square;
    numbers[id] = chosen->of(other) + weights.each[id % 5] + table[id % 4];
}
