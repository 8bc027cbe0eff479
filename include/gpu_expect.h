/* gpu-expect's watch, for C and C++ tests. SPDX-License-Identifier: MIT OR Apache-2.0
 *
 *     gpu_expect_region region = gpu_expect_forbid_begin(GPU_EXPECT_ALLOCATIONS);
 *     aggregate(pool);
 *     gpu_expect_forbid_end(region);
 *
 * Under `gpu-expect run`, a forbidden driver call between the two, from any library or thread,
 * fails the test. Without the guard both calls do nothing. With glibc before 2.34, link with -ldl.
 */
#ifndef GPU_EXPECT_H
#define GPU_EXPECT_H

#include <stdint.h>
#include <string.h>
#ifdef __linux__
#include <dlfcn.h>
#endif

/* What to forbid. Combine them with `|`. */
#define GPU_EXPECT_ALLOCATIONS 1u      /* raw allocations and frees, such as cudaMalloc */
#define GPU_EXPECT_POOL_ALLOCATIONS 2u /* stream-ordered ones, such as cudaMallocAsync */
#define GPU_EXPECT_SYNCHRONIZATION 4u  /* device-wide waits, such as cudaDeviceSynchronize */

/* 0 when the guard is absent. */
typedef uint64_t gpu_expect_region;

static inline void *gpu_expect_find_(const char *name) {
#ifdef __linux__
    return dlsym((void *)0 /* RTLD_DEFAULT, which needs _GNU_SOURCE */, name);
#else
    (void)name;
    return (void *)0;
#endif
}

static inline gpu_expect_region gpu_expect_forbid_begin(uint32_t calls) {
    uint64_t (*begin)(uint32_t);
    void *found = gpu_expect_find_("gpu_expect_watch_begin");
    memcpy(&begin, &found, sizeof begin);
    return found ? begin(calls) : 0;
}

/* Returns the number of forbidden calls. */
static inline uint64_t gpu_expect_forbid_end(gpu_expect_region region) {
    uint64_t (*end)(uint64_t);
    void *found = gpu_expect_find_("gpu_expect_watch_forbid");
    memcpy(&end, &found, sizeof end);
    return found ? end(region) : 0;
}

#ifdef __cplusplus
namespace gpu_expect {
/* Forbids the calls until the end of the scope. */
class Forbid {
  public:
    explicit Forbid(uint32_t calls = GPU_EXPECT_ALLOCATIONS) : region_(gpu_expect_forbid_begin(calls)) {}
    ~Forbid() { gpu_expect_forbid_end(region_); }
    Forbid(const Forbid &) = delete;
    Forbid &operator=(const Forbid &) = delete;

  private:
    gpu_expect_region region_;
};
} // namespace gpu_expect
#endif

#endif
