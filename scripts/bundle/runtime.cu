// The guard and the watch, against the CUDA runtime. STEP says what it does. It exits with 0 if
// the runtime answered as that step expects, so any other verdict is the guard's.
#include <cstdio>
#include <cstdlib>
#include <string>

#include <cuda.h>
#include <cuda_runtime.h>
#include <dlfcn.h>

#include "gpu_expect.h"

// More than the budget that it is run with, and yet harmless if the guard misses it.
const size_t TOO_MUCH = 512 << 20;

__global__ void write_to(int *address) { *address = 1; }

__global__ void greet() { printf("from the kernel\n"); }

#define DRIVER(name) reinterpret_cast<decltype(&name)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), #name))

// Makes a green context over all of the card current. It needs CUDA 12.4.
bool enter_green_context() {
#if CUDA_VERSION >= 12040
    CUdevResource multiprocessors = {};
    CUdevResourceDesc description;
    CUgreenCtx green;
    CUcontext context;
    return !DRIVER(cuDeviceGetDevResource)(0, &multiprocessors, CU_DEV_RESOURCE_TYPE_SM) &&
           !DRIVER(cuDevResourceGenerateDesc)(&description, &multiprocessors, 1) &&
           !DRIVER(cuGreenCtxCreate)(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM) &&
           !DRIVER(cuCtxFromGreenCtx)(&context, green) && !DRIVER(cuCtxSetCurrent)(context);
#else
    return false;
#endif
}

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
    if (step == "pool") {
        size_t free, total;
        cudaMemGetInfo(&free, &total);
        return free > TOO_MUCH || cudaMalloc(&block, free / 10 * 9) != cudaSuccess;
    }
    if (step == "array") {
        cudaArray_t array;
        const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
        return cudaMallocArray(&array, &format, 1 << 14, TOO_MUCH >> 16) != cudaErrorMemoryAllocation;
    }
    if (step == "print") {
        // It fails, so that the report keeps its output.
        greet<<<1, 1>>>();
        return 1;
    }
    if (step == "within" || step == "beyond") {
        cudaMalloc(&block, sizeof(int));
        write_to<<<1, 1>>>(static_cast<int *>(block) + (step == "beyond"));
        cudaDeviceSynchronize();
        return 0;
    }
    if (step == "green" && !enter_green_context()) return 1;
    write_to<<<1, 1>>>(reinterpret_cast<int *>(8));
    if (step == "fault-and-reset") cudaDeviceReset();
    return 0;
}
