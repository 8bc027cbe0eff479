//! Entry points that exist only to answer `CUDA_ERROR_NOT_SUPPORTED`. Loaders that miss a symbol
//! panic, or take the library for no driver at all.

api! {
    via any_time as sim;

    fn cuModuleLoad | cuModuleLoadData | cuModuleLoadDataEx | cuModuleLoadFatBinary
        | cuModuleUnload
        | cuModuleGetFunction | cuModuleGetGlobal_v2 | cuLibraryLoadData | cuLibraryUnload
        | cuLibraryGetKernel
        | cuLinkCreate | cuLinkCreate_v2 | cuLinkAddData | cuLinkAddData_v2 | cuLinkComplete
        | cuLinkDestroy
        | cuLaunchKernel | cuLaunchKernelEx | cuLaunchCooperativeKernel | cuLaunchHostFunc
        | cuFuncGetAttribute | cuFuncSetAttribute | cuFuncSetCacheConfig
        | cuOccupancyAvailableDynamicSMemPerBlock | cuOccupancyMaxActiveBlocksPerMultiprocessor
        | cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags
        | cuOccupancyMaxPotentialBlockSize | cuOccupancyMaxPotentialBlockSizeWithFlags
        | cuGraphCreate | cuGraphDestroy | cuGraphAddKernelNode | cuGraphAddKernelNode_v2
        | cuGraphInstantiateWithFlags | cuGraphExecDestroy | cuGraphExecUpdate
        | cuGraphExecUpdate_v2
        | cuGraphLaunch | cuGraphUpload | cuStreamBeginCapture | cuStreamBeginCapture_v2
        | cuStreamEndCapture
        | cuEventElapsedTime | cuEventElapsedTime_v2
        | cuCtxGetCacheConfig | cuCtxSetCacheConfig | cuCtxGetLimit | cuCtxSetLimit
        | cuCtxSetFlags
        | cuCtxEnablePeerAccess | cuCtxDisablePeerAccess | cuDeviceCanAccessPeer
        | cuDeviceGetPCIBusId
        | cuDeviceSetMemPool | cuMemcpy2D_v2 | cuMemcpy2DAsync_v2 | cuMemcpy3D_v2
        | cuMemcpy3DAsync_v2
        | cuArrayCreate_v2 | cuArray3DCreate_v2 | cuArrayDestroy
        | cuMemCreate | cuMemRelease | cuMemMap | cuMemUnmap | cuMemSetAccess
        | cuMemAddressReserve | cuMemAddressFree | cuMemGetAllocationGranularity
        | cuIpcGetMemHandle | cuIpcOpenMemHandle_v2 | cuIpcCloseMemHandle
        | cuImportExternalMemory | cuExternalMemoryGetMappedBuffer | cuDestroyExternalMemory
        | cuGetExportTable() {
        Err(crate::status::NOT_SUPPORTED)
    }
}

/// What `cuGetProcAddress` gives for any other function. `cuda.core` refuses a
/// driver that lacks one function of its CUDA version, even one that it never calls.
pub extern "C" fn any_other() -> i32 {
    crate::status::NOT_SUPPORTED
}
