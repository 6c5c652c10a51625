// Insertion sort in a private array, which is indexed at run time.

#include "device.h"

#define CAPACITY 72

kernel void private_sort(global short *rows, global const uchar *lengths) {
    global short *row = rows + CAPACITY * global_id(0);
    short sorted[CAPACITY];
    int length = lengths[global_id(0)];
    for (int i = 0; i < length; i++) {
        short key = row[i];
        int hole = i;
        for (; hole > 0 && sorted[hole - 1] > key; hole--)
            sorted[hole] = sorted[hole - 1];
        sorted[hole] = key;
    }
    for (int i = 0; i < length; i++)
        row[i] = sorted[i];
}
