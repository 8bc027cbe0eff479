// The guard and the watch, against the CUDA runtime.
#include <cuda_runtime.h>

#include "gpu_expect.h"

int main() {
    void *block = nullptr;
    if (cudaFree(nullptr) != cudaSuccess) return 1;
#ifdef OVER_BUDGET
    // Pinned memory is the host's on every memory model.
    return cudaMallocHost(&block, 512 << 20) != cudaErrorMemoryAllocation;
#else
    gpu_expect::Forbid region;
    return cudaMalloc(&block, 4096) != cudaSuccess;
#endif
}
