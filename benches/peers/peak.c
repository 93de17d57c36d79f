/* Prints one core's peak rate of f32 multiply-adds per microsecond. */
#include <stdio.h>
#include <time.h>

#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX__)
#define LANES 8
#else
#define LANES 4
#endif
#define SUMS 12
#define ROUNDS 2000000
typedef float vector __attribute__((vector_size(4 * LANES)));

int main(void) {
    volatile float opaque = 0.5f;
    vector factor = (vector){0} + opaque, sums[SUMS];
    double best = 0;
    for (int i = 0; i < SUMS; i++) sums[i] = factor + (float)i;
    for (int trial = 0; trial < 40; trial++) {
        clock_t start = clock();
        for (int round = 0; round < ROUNDS; round++)
            for (int i = 0; i < SUMS; i++) sums[i] = sums[i] * factor + factor;
        double rate = (double)ROUNDS * SUMS * LANES / ((clock() - start) * 1e6 / CLOCKS_PER_SEC);
        if (rate > best) best = rate;
    }
    for (int i = 0; i < SUMS; i++) opaque += sums[i][0];
    printf("%f\n", best);
}
