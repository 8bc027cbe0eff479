//! CUDA driver error codes, and what each means for the process that meets it.

/// How far an error reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Only the call failed.
    Call,
    /// Every later call in the process fails too: a sticky error.
    Process,
    /// The card itself is faulty.
    Card,
}

#[derive(Debug)]
pub struct Code {
    pub number: i32,
    /// The driver's name for it.
    pub name: &'static std::ffi::CStr,
    /// The runtime's name, then the words that `cudaGetErrorString` uses, where tests print them.
    pub aliases: &'static [&'static str],
    pub reach: Reach,
}

const fn code(
    number: i32,
    name: &'static std::ffi::CStr,
    reach: Reach,
    aliases: &'static [&'static str],
) -> Code {
    Code {
        number,
        name,
        aliases,
        reach,
    }
}

use Reach::{Call, Card, Process};

#[rustfmt::skip]
pub const CODES: &[Code] = &[
    code(0, c"CUDA_SUCCESS", Call, &["no error"]),
    code(1, c"CUDA_ERROR_INVALID_VALUE", Call, &["invalid argument"]),
    code(2, c"CUDA_ERROR_OUT_OF_MEMORY", Call, &["out of memory"]),
    code(3, c"CUDA_ERROR_NOT_INITIALIZED", Call, &["initialization error"]),
    code(34, c"CUDA_ERROR_STUB_LIBRARY", Call, &[]),
    code(46, c"CUDA_ERROR_DEVICE_UNAVAILABLE", Call, &[]),
    code(100, c"CUDA_ERROR_NO_DEVICE", Call, &["no CUDA-capable device is detected"]),
    code(101, c"CUDA_ERROR_INVALID_DEVICE", Call, &["invalid device ordinal"]),
    code(102, c"CUDA_ERROR_DEVICE_NOT_LICENSED", Call, &[]),
    code(201, c"CUDA_ERROR_INVALID_CONTEXT", Call, &["invalid device context"]),
    code(214, c"CUDA_ERROR_ECC_UNCORRECTABLE", Card, &[
        "cudaErrorECCUncorrectable",
        "uncorrectable ECC error",
    ]),
    code(220, c"CUDA_ERROR_NVLINK_UNCORRECTABLE", Card, &[
        "cudaErrorNvlinkUncorrectable",
        "uncorrectable NVLink error",
    ]),
    code(226, c"CUDA_ERROR_CONTAINED", Process, &[
        "cudaErrorContained",
        "Invalid access of peer GPU memory over nvlink or a hardware error",
    ]),
    code(400, c"CUDA_ERROR_INVALID_HANDLE", Call, &["invalid resource handle"]),
    code(500, c"CUDA_ERROR_NOT_FOUND", Call, &["named symbol not found"]),
    code(600, c"CUDA_ERROR_NOT_READY", Call, &["device not ready"]),
    code(700, c"CUDA_ERROR_ILLEGAL_ADDRESS", Process, &[
        "cudaErrorIllegalAddress",
        "an illegal memory access was encountered",
    ]),
    code(702, c"CUDA_ERROR_LAUNCH_TIMEOUT", Process, &[
        "cudaErrorLaunchTimeout",
        "the launch timed out and was terminated",
    ]),
    code(710, c"CUDA_ERROR_ASSERT", Process, &["cudaErrorAssert", "device-side assert triggered"]),
    code(712, c"CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED", Call, &[]),
    code(713, c"CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED", Call, &[]),
    code(714, c"CUDA_ERROR_HARDWARE_STACK_ERROR", Process, &[
        "cudaErrorHardwareStackError",
        "hardware stack error",
    ]),
    code(715, c"CUDA_ERROR_ILLEGAL_INSTRUCTION", Process, &[
        "cudaErrorIllegalInstruction",
        "an illegal instruction was encountered",
    ]),
    code(716, c"CUDA_ERROR_MISALIGNED_ADDRESS", Process, &[
        "cudaErrorMisalignedAddress",
        "misaligned address",
    ]),
    code(717, c"CUDA_ERROR_INVALID_ADDRESS_SPACE", Process, &[
        "cudaErrorInvalidAddressSpace",
        "operation not supported on global/shared address space",
    ]),
    code(718, c"CUDA_ERROR_INVALID_PC", Process, &[
        "cudaErrorInvalidPc",
        "invalid program counter",
    ]),
    code(719, c"CUDA_ERROR_LAUNCH_FAILED", Process, &[
        "cudaErrorLaunchFailure",
        "unspecified launch failure",
    ]),
    code(721, c"CUDA_ERROR_TENSOR_MEMORY_LEAK", Process, &[
        "cudaErrorTensorMemoryLeak",
        "tensor memory not completely freed",
    ]),
    code(801, c"CUDA_ERROR_NOT_SUPPORTED", Call, &["operation not supported"]),
    code(802, c"CUDA_ERROR_SYSTEM_NOT_READY", Call, &[]),
    code(803, c"CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", Call, &[]),
    code(804, c"CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE", Call, &[]),
    code(805, c"CUDA_ERROR_MPS_CONNECTION_FAILED", Call, &[]),
    code(806, c"CUDA_ERROR_MPS_RPC_FAILURE", Call, &[]),
    code(807, c"CUDA_ERROR_MPS_SERVER_NOT_READY", Call, &[]),
    code(808, c"CUDA_ERROR_MPS_MAX_CLIENTS_REACHED", Call, &[]),
    code(809, c"CUDA_ERROR_MPS_MAX_CONNECTIONS_REACHED", Call, &[]),
    code(810, c"CUDA_ERROR_MPS_CLIENT_TERMINATED", Process, &[
        "cudaErrorMpsClientTerminated",
        "the MPS client has been terminated by the server",
    ]),
    code(900, c"CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED", Call, &[]),
    code(911, c"CUDA_ERROR_EXTERNAL_DEVICE", Process, &[
        "cudaErrorExternalDevice",
        "an async error has occured in external entity outside of CUDA",
    ]),
];

pub fn find(number: i32) -> Option<&'static Code> {
    CODES.iter().find(|code| code.number == number)
}
