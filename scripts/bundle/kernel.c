/* gpu_expect_simulate_kernel for a real card, so that the tests of actions.c run there unchanged.
 * The kernel spins for the time given, and then, if an error is asked for, writes to address 8.
 * It goes to a non-blocking stream, which a wait for the default stream would miss. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

int cuModuleLoad(void **, const char *), cuModuleGetFunction(void **, void *, const char *),
    cuStreamCreate(void **, unsigned),
    cuLaunchKernel(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   void *, void **, void **);

enum { NON_BLOCKING = 1, LONGEST_MS = 10000 };

int gpu_expect_simulate_kernel(int milliseconds, int error) {
    int (*stand_in)(int, int) = dlsym(RTLD_NEXT, "gpu_expect_simulate_kernel");
    if (stand_in) return stand_in(milliseconds, error);

    uint64_t nanoseconds = (milliseconds < 0 ? LONGEST_MS : milliseconds) * 1000000ull;
    uint64_t address = error ? 8 : 0;
    void *module, *function, *stream, *parameters[] = {&nanoseconds, &address};
    int status = cuModuleLoad(&module, "kernel.ptx");
    if (!status) status = cuModuleGetFunction(&function, module, "spin");
    if (!status) status = cuStreamCreate(&stream, NON_BLOCKING);
    if (status) return status;
    return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, parameters, NULL);
}
