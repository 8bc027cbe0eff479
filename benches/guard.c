/* Writes to guard.txt the nanoseconds that an allocation and free take,
 * and those of another driver call. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int cuMemAlloc_v2(uint64_t *, size_t);
int cuMemFree_v2(uint64_t);
int cuCtxSetCurrent(void *);

enum { ROUNDS = 9, CALLS = 300000 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(void) {
    double pair = 1e9, other = 1e9;
    uint64_t block;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now();
        for (int i = 0; i < CALLS; i++)
            if (cuMemAlloc_v2(&block, 4096) || cuMemFree_v2(block)) return 1;
        double middle = now();
        for (int i = 0; i < CALLS; i++) cuCtxSetCurrent(NULL);
        double end = now();
        if ((middle - start) / CALLS < pair) pair = (middle - start) / CALLS;
        if ((end - middle) / CALLS < other) other = (end - middle) / CALLS;
    }
    FILE *out = fopen("guard.txt", "w");
    return !out || fprintf(out, "%f %f\n", pair, other) < 0 || fclose(out);
}
