// The guard and the watch, against the CUDA runtime. STEP says what it does. It exits with 0 if
// the runtime answered as that step expects, so any other verdict is the guard's.
#include <cstdlib>
#include <string>

#include <cuda_runtime.h>

#include "gpu_expect.h"

// More than the budget that it is run with, and yet harmless if the guard misses it.
const size_t TOO_MUCH = 512 << 20;

__global__ void write_to(int *address) { *address = 1; }

int main() {
    const std::string step = getenv("STEP");
    void *block = nullptr;
    if (cudaFree(nullptr) != cudaSuccess) return 1;

    if (step == "device") return cudaMalloc(&block, TOO_MUCH) != cudaErrorMemoryAllocation;
    if (step == "pinned") return cudaMallocHost(&block, TOO_MUCH) != cudaErrorMemoryAllocation;
    if (step == "stray") {
        gpu_expect::Forbid region;
        return cudaMalloc(&block, 4096) != cudaSuccess;
    }
    write_to<<<1, 1>>>(reinterpret_cast<int *>(8));
    if (step == "fault-and-reset") cudaDeviceReset();
    return 0;
}
