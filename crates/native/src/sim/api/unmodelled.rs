//! Entry points that only report a gap. Loaders that miss a symbol panic, or take the
//! library for no driver at all.

use std::sync::Mutex;

use crate::gap::gap;

macro_rules! gaps {
    ($($name:ident)*) => {
        api! {
            via any_time as sim;
            $(fn $name() { Err(gap(stringify!($name))) })*
        }
    };
}

gaps! {
    cuMemRetainAllocationHandle
    cuModuleLoad cuModuleLoadData cuModuleLoadDataEx cuModuleLoadFatBinary cuModuleUnload
    cuModuleGetFunction cuModuleGetGlobal_v2 cuLibraryLoadData cuLibraryUnload
    cuLibraryGetKernel cuLinkCreate cuLinkCreate_v2 cuLinkAddData cuLinkAddData_v2
    cuLinkComplete cuLinkDestroy cuLaunchKernel cuLaunchKernelEx cuLaunchCooperativeKernel
    cuFuncGetAttribute cuFuncSetAttribute cuFuncSetCacheConfig
    cuOccupancyAvailableDynamicSMemPerBlock cuOccupancyMaxActiveBlocksPerMultiprocessor
    cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags cuOccupancyMaxPotentialBlockSize
    cuOccupancyMaxPotentialBlockSizeWithFlags cuGraphCreate cuGraphDestroy cuGraphAddKernelNode
    cuGraphAddKernelNode_v2 cuGraphInstantiateWithFlags cuGraphExecDestroy cuGraphExecUpdate
    cuGraphExecUpdate_v2 cuGraphLaunch cuGraphUpload cuStreamBeginCapture
    cuStreamBeginCapture_v2 cuStreamEndCapture cuCtxGetCacheConfig cuCtxSetCacheConfig
    cuCtxGetLimit cuCtxSetLimit cuCtxSetFlags cuCtxEnablePeerAccess cuCtxDisablePeerAccess
    cuDeviceCanAccessPeer cuDeviceGetPCIBusId cuDeviceSetMemPool cuMemcpy2D_v2
    cuMemcpy2DAsync_v2 cuMemcpy3D_v2 cuMemcpy3DAsync_v2 cuArrayCreate_v2 cuArray3DCreate_v2
    cuArrayDestroy cuMemCreate cuMemRelease cuMemMap cuMemUnmap cuMemSetAccess
    cuMemAddressReserve cuMemAddressFree cuMemGetAllocationGranularity cuIpcGetMemHandle
    cuIpcOpenMemHandle_v2 cuIpcCloseMemHandle cuImportExternalMemory
    cuExternalMemoryGetMappedBuffer cuDestroyExternalMemory cuGetExportTable
}

type Function = extern "C" fn() -> i32;

/// The names that `any_other` has been asked for. A name's place is that of its function.
static ASKED: Mutex<Vec<String>> = Mutex::new(Vec::new());
const ROW: usize = 16;

extern "C" fn numbered<const PAGE: usize, const LINE: usize, const AT: usize>() -> i32 {
    report((PAGE * ROW + LINE) * ROW + AT)
}

#[inline(never)]
fn report(index: usize) -> i32 {
    let name = ASKED
        .lock()
        .ok()
        .and_then(|asked| asked.get(index).cloned());
    gap(name.as_deref().unwrap_or("a function of the driver"))
}

macro_rules! table {
    ($($at:literal)*) => {
        const fn line<const PAGE: usize, const LINE: usize>() -> [Function; ROW] {
            [$(numbered::<PAGE, LINE, $at>),*]
        }
        const fn page<const PAGE: usize>() -> [[Function; ROW]; ROW] {
            [$(line::<PAGE, $at>()),*]
        }
    };
}
table!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);

/// What `cuGetProcAddress` gives for any other function. `cuda.core` refuses a
/// driver that lacks one function of its CUDA version, even one that it never calls.
pub fn any_other(name: &str) -> *const () {
    static FUNCTIONS: [[[Function; ROW]; ROW]; 3] = [page::<0>(), page::<1>(), page::<2>()];
    let functions = FUNCTIONS.as_flattened().as_flattened();
    let mut asked = ASKED
        .lock()
        .unwrap_or_else(|poisoned| poisoned.into_inner());
    let index = asked
        .iter()
        .position(|known| known == name)
        .unwrap_or(asked.len());
    // The last function has no name, and serves for all that come too late.
    if index == asked.len() && index + 1 < functions.len() {
        asked.push(name.to_owned());
    }
    functions[index] as *const ()
}
