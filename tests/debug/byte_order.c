// A value that is split, or narrower than its spill slot, reads the same in either byte order.
//
// gdb: break 32
// gdb: continue
// gdb: print/x wide
// gdb: print narrow
// gdb: print/d last
// shows: $1 = 0x11112222333344445555666677778888
// shows: $2 = -2
// shows: $3 = 7

#ifndef __SIZEOF_INT128__
#define __int128 _BitInt(128)
#endif

#ifdef __sparc__
#define CLOBBER() __asm__("" ::: "g2", "g3", "g4", "o0", "o1", "o2", "o3", "o4", "o5", "i0", "i1", "i2", "i3", "i4", "i5", \
                                 "l0", "l1", "l2", "l3", "l4", "l5", "l6", "l7")
#else
#define CLOBBER()
#endif

volatile unsigned __int128 source = (unsigned __int128)0x1111222233334444 << 64 | 0x5555666677778888;
volatile short half = -2;
volatile char byte = 7;

int main(void) {
    unsigned __int128 wide = source;
    short narrow = half;
    char last = byte;
    CLOBBER();
    source = 0;
    source = wide, half = narrow, byte = last;
    return 0;
}
