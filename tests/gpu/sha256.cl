// SHA-256, of one message for each work-item. The messages differ in length.

#include "device.h"

constant uint ROUND_CONSTANTS[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

INLINE uint rotate_right(uint value, uint amount) { return value >> amount | value << (32 - amount); }

// Byte `at` of the message with its padding, but without the length that ends it.
INLINE uint padded(global const uchar *message, uint length, uint at) {
    return at < length ? message[at] : at == length ? 0x80 : 0;
}

kernel void sha256(global const uchar *messages, global const uint *lengths, global uint *digests, uint stride) {
    global const uchar *message = messages + global_id(0) * stride;
    uint length = lengths[global_id(0)], blocks = (length + 8) / 64 + 1;
    uint state[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
    for (uint block = 0; block < blocks; block++) {
        uint words[64];
        for (uint i = 0; i < 16; i++) {
            uint word = 0;
            for (uint byte = 0; byte < 4; byte++)
                word = word << 8 | padded(message, length, 64 * block + 4 * i + byte);
            words[i] = word;
        }
        if (block == blocks - 1)
            words[15] = 8 * length;
        for (uint i = 16; i < 64; i++) {
            uint far = words[i - 15], near = words[i - 2];
            words[i] = words[i - 16] + (rotate_right(far, 7) ^ rotate_right(far, 18) ^ far >> 3) + words[i - 7] +
                       (rotate_right(near, 17) ^ rotate_right(near, 19) ^ near >> 10);
        }
        uint a = state[0], b = state[1], c = state[2], d = state[3];
        uint e = state[4], f = state[5], g = state[6], h = state[7];
        for (uint i = 0; i < 64; i++) {
            uint first = h + (rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25)) + ((e & f) ^ (~e & g)) +
                         ROUND_CONSTANTS[i] + words[i];
            uint second = (rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22)) +
                          ((a & b) ^ (a & c) ^ (b & c));
            h = g, g = f, f = e, e = d + first;
            d = c, c = b, b = a, a = first + second;
        }
        state[0] += a, state[1] += b, state[2] += c, state[3] += d;
        state[4] += e, state[5] += f, state[6] += g, state[7] += h;
    }
    for (uint i = 0; i < 8; i++)
        digests[8 * global_id(0) + i] = state[i];
}
