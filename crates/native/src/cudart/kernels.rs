//! Kernels, and the other calls that only report a gap.
//!
//! A call that is named nowhere reaches NVIDIA's runtime, which then fails to start. That is
//! a gap too, but one that cannot be named.

macro_rules! gaps {
    ($($name:ident)*) => {
        api! {
            via any_time;
            $(fn $name() {
                let name = concat!(stringify!($name), "\0").trim_start_matches('_');
                cu!(gpu_expect_simulate_gap(name.as_ptr()))
            })*
        }
    };
}

gaps! {
    cudaLaunchKernel cudaLaunchKernel_ptsz __cudaLaunchKernel __cudaLaunchKernel_ptsz
    cudaLaunchKernelExC cudaLaunchKernelExC_ptsz cudaLaunchCooperativeKernel
    cudaLaunchCooperativeKernel_ptsz cudaGetKernel __cudaInitModule cudaFuncGetAttributes
    cudaFuncSetAttribute cudaFuncSetCacheConfig cudaOccupancyMaxActiveBlocksPerMultiprocessor
    cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags cudaGetSymbolAddress
    cudaMemcpyToSymbol cudaMemcpyFromSymbol cudaMemcpyToSymbolAsync cudaMemcpyFromSymbolAsync
    cudaGraphCreate cudaStreamBeginCapture cudaStreamBeginCapture_ptsz cudaStreamAddCallback
    cudaStreamAddCallback_ptsz cudaMallocArray cudaMalloc3D cudaMalloc3DArray cudaMemcpy3D
    cudaMemcpy3DAsync cudaMemcpyBatchAsync cudaMemcpyBatchAsync_ptsz cudaMemRangeGetAttribute
    cudaMemPoolGetAccess cudaDeviceSetMemPool cudaCreateTextureObject cudaIpcGetMemHandle
    cudaIpcOpenMemHandle cudaDeviceCanAccessPeer cudaDeviceEnablePeerAccess cudaDeviceGetLimit
    cudaDeviceSetLimit cudaDeviceGetPCIBusId cudaGetDeviceFlags cudaHostGetFlags
}

// nvcc's code makes these calls before `main`, and on its way to a launch.
api! {
    via any_time;

    fn __cudaRegisterFatBinaryEnd | __cudaUnregisterFatBinary | __cudaRegisterFunction
        | __cudaRegisterVar | __cudaRegisterHostVar | __cudaRegisterManagedVar | __cudaGetKernel
        | __cudaPushCallConfiguration | __cudaPopCallConfiguration()
    {
        Ok(())
    }
}

/// Any handle will do.
#[unsafe(no_mangle)]
extern "C" fn __cudaRegisterFatBinary(binary: usize) -> usize {
    binary
}
