//! The probe's own side: asks the driver, in a child process, and answers in a frame.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use cudarc::driver::{DriverError, result, sys};
use model::device::{Attribute, Device, Host, Machine, MemoryModel, Origin, Os, Version};
use model::text::Word;
use native::codes::{self, Reach};
use native::{faults, frame, sim};
use serde::{Deserialize, Serialize};
use sys::CUdevice_attribute::*;

use super::driver::{Driver, loaded_libraries};

/// The argument that makes the command, or a harness, act as the probe. The
/// run's token follows it.
pub const ARGUMENT: &str = "--gpu-expect-probe";
/// Frame: the driver library is loaded, and is about to be called. The text lists paths.
pub(super) const LOADED: &str = "loaded";
/// Frame: an [`Answer`].
pub(super) const ANSWER: &str = "probe";

// Values of `CUresult`.
const STUB_LIBRARY: i32 = 34;
const NO_DEVICE: i32 = 100;
/// `CU_COMPUTEMODE_EXCLUSIVE_PROCESS`.
pub(super) const EXCLUSIVE_PROCESS: i32 = 3;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    pub machine: Machine,
    /// Why there is no device, if there is none.
    pub absent: String,
    /// A message for each faulty card that was left out.
    pub taken_out: Vec<String>,
    /// The driver is broken in this way.
    pub fault: Option<String>,
    /// `libcuda.so` is the toolkit's stub, and this other file is `libcuda.so.1`.
    pub driver_behind_stub: Option<PathBuf>,
    /// `CUDA_VISIBLE_DEVICES`, as it reached the probe.
    pub visible: Option<String>,
}

/// A driver call, and the code that it failed with.
struct FailedCall {
    call: &'static str,
    code: i32,
}

impl FailedCall {
    fn explain(self) -> String {
        faults::explain(self.call, self.code)
    }

    fn is_card_fault(&self) -> bool {
        codes::find(self.code).is_some_and(|code| code.reach == Reach::Card)
    }
}

fn checked<T>(call: &'static str, result: Result<T, DriverError>) -> Result<T, FailedCall> {
    // Only the number is read: formatting the error would call into the driver again.
    result.map_err(|error| FailedCall {
        call,
        code: error.0 as i32,
    })
}

pub fn main(token: &str) -> ExitCode {
    let send = |kind, text: &str| frame::send(&mut std::io::stdout(), token, kind, text);
    let mut answer = Answer {
        machine: Machine {
            origin: Origin::Probe,
            host: host(),
            ..Machine::default()
        },
        visible: std::env::var("CUDA_VISIBLE_DEVICES").ok(),
        ..Answer::default()
    };
    // The stub's soname is `libcuda.so.1` too, so once it is loaded, that name finds it.
    let versioned = Driver::open_versioned().ok().flatten();
    match Driver::open() {
        Ok(Some(driver)) => {
            // If this is lost, so is the answer, which is checked below.
            let _ = send(LOADED, &loaded_libraries().join("\n"));
            answer.fault = ask(&driver, &mut answer).err();
            if answer.fault.is_some() && driver.init() == Ok(STUB_LIBRARY) {
                let other = versioned.filter(|versioned| *versioned != driver);
                answer.driver_behind_stub = other.and_then(|other| other.path());
            }
        }
        Ok(None) => answer.absent = "there is no CUDA driver library (libcuda.so.1)".into(),
        Err(fault) => answer.fault = Some(fault),
    }
    let answer = serde_json::to_string(&answer).expect("facts are plain data");
    match send(ANSWER, &answer) {
        Ok(()) => ExitCode::SUCCESS,
        Err(_) => ExitCode::FAILURE,
    }
}

/// The computer that this process runs on.
pub fn host() -> Host {
    let system = rustix::system::uname();
    let kernel = system.release().to_string_lossy().to_ascii_lowercase();
    let is_wsl = kernel.contains("microsoft");
    let memory = rustix::system::sysinfo();
    Host {
        name: Some(system.nodename().to_string_lossy().into_owned()),
        os: Some(if is_wsl { Os::Wsl } else { Os::Linux }),
        arch: Some(std::env::consts::ARCH.into()),
        memory_bytes: Some(memory.totalram * u64::from(memory.mem_unit)),
        page_bytes: Some(rustix::param::page_size() as u64),
        driver: None,
    }
}

/// Fills in the driver's part of the answer. An error says how the driver is broken.
fn ask(driver: &Driver, answer: &mut Answer) -> Result<(), String> {
    // SAFETY: it is only looked for, never called.
    if unsafe { driver.function::<extern "C" fn()>(sim::MARKER) }.is_some() {
        answer.machine.origin = Origin::Simulator;
    }
    let count = device_count(driver)?;
    if count == 0 {
        answer.absent = "the CUDA driver reports no device".into();
        return Ok(());
    }
    answer.machine.host.driver = driver_version();
    answer.machine.cuda = Some(cuda_version().map_err(FailedCall::explain)?);

    for ordinal in 0..count.min(Machine::MAX_DEVICES as i32) {
        match device(driver, ordinal) {
            Ok(device) => answer.machine.devices.push(device),
            Err(failed) if failed.is_card_fault() => {
                let warning = format!("GPU {ordinal} is taken out: {}", failed.explain());
                answer.taken_out.push(warning);
            }
            Err(failed) => return Err(format!("GPU {ordinal}: {}", failed.explain())),
        }
    }
    if answer.machine.devices.is_empty() {
        return Err(answer.taken_out.join("\n"));
    }
    Ok(())
}

fn device_count(driver: &Driver) -> Result<i32, String> {
    match driver.init()? {
        0 => checked("cuDeviceGetCount", result::device::get_count()).map_err(FailedCall::explain),
        NO_DEVICE => Ok(0),
        code => Err(faults::explain("cuInit", code)),
    }
}

/// That of the kernel's module, or else the one in the library's name. WSL has neither.
fn driver_version() -> Option<String> {
    let of_module = std::fs::read_to_string("/sys/module/nvidia/version").ok();
    let in_name = |path: &String| Some(path.split_once("libcuda.so.")?.1.to_owned());
    let of_library = || {
        loaded_libraries()
            .iter()
            .filter_map(in_name)
            .find(|version| version.find('.') >= Some(3))
    };
    Some(of_module.or_else(of_library)?.trim().to_owned())
}

fn cuda_version() -> Result<Version, FailedCall> {
    let mut number = 0;
    // SAFETY: it writes one integer.
    let status = unsafe { sys::cuDriverGetVersion(&mut number) };
    checked("cuDriverGetVersion", status.result())?;
    Ok(Version::from_number(number as u32))
}

fn device(driver: &Driver, ordinal: i32) -> Result<Device, FailedCall> {
    let handle = checked("cuDeviceGet", result::device::get(ordinal))?;
    let value_of = |attribute| {
        // SAFETY: the handle came from the driver.
        let value = unsafe { result::device::get_attribute(handle, attribute) };
        checked("cuDeviceGetAttribute", value)
    };
    let name = checked("cuDeviceGetName", result::device::get_name(handle))?;
    let compute = Version {
        major: value_of(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? as u32,
        minor: value_of(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)? as u32,
    };
    // SAFETY: as above.
    let memory_bytes = unsafe { result::device::total_mem(handle) };
    let memory_bytes = checked("cuDeviceTotalMem", memory_bytes)? as u64;
    let uuid = uuid(driver, handle, &name)?;
    let compute_mode = value_of(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE)?;

    let mps = is_shared_by_mps(driver, handle);
    let mut attributes = BTreeMap::new();
    for &attribute in Attribute::ALL {
        let supported = value_of(in_cudarc(attribute))? != 0;
        attributes.insert(attribute.word().to_owned(), supported);
    }
    let memory_model = MemoryModel::classify(|attribute| attributes.get(attribute.word()).copied());
    Ok(Device {
        name,
        memory_model: memory_model.expect("every attribute was read"),
        memory_bytes,
        compute: Some(compute),
        uuid,
        attributes,
        exclusive_process: compute_mode == EXCLUSIVE_PROCESS && !mps,
        mps,
        assumed: Vec::new(),
    })
}

/// Whether the driver says that MPS shares this card. An older driver cannot say.
fn is_shared_by_mps(driver: &Driver, handle: sys::CUdevice) -> bool {
    // cudarc has this attribute for some CUDA versions only.
    const MPS_ENABLED: i32 = 133;
    type GetAttribute = extern "C" fn(&mut i32, i32, i32) -> i32;
    // SAFETY: this is its signature in cuda.h.
    let get = unsafe { driver.function::<GetAttribute>(c"cuDeviceGetAttribute") };
    let mut value = 0;
    get.is_some_and(|get| get(&mut value, MPS_ENABLED, handle) == 0) && value != 0
}

fn in_cudarc(attribute: Attribute) -> sys::CUdevice_attribute {
    // SAFETY: the enum is `repr(u32)`, and has all of our attributes in every
    // CUDA version of cudarc.
    unsafe { std::mem::transmute(attribute.number() as u32) }
}

/// The card's UUID, as `CUDA_VISIBLE_DEVICES` takes it.
///
/// Only the second form of the call tells MIG instances apart, and cudarc has
/// that for some CUDA versions only.
fn uuid(driver: &Driver, handle: sys::CUdevice, name: &str) -> Result<Option<String>, FailedCall> {
    type GetUuid = extern "C" fn(&mut [u8; 16], i32) -> i32;
    // SAFETY: both forms have this signature in cuda.h.
    let find = |call| unsafe { driver.function::<GetUuid>(call) };
    let Some(get_uuid) = find(c"cuDeviceGetUuid_v2").or_else(|| find(c"cuDeviceGetUuid")) else {
        return Ok(None);
    };
    let mut bytes = [0; 16];
    let code = get_uuid(&mut bytes, handle);
    if code != 0 {
        let call = "cuDeviceGetUuid";
        return Err(FailedCall { call, code });
    }
    let prefix = if name.contains(" MIG ") { "MIG" } else { "GPU" };
    Ok(Some(format_uuid(prefix, u128::from_be_bytes(bytes))))
}

pub(super) fn format_uuid(prefix: &str, bits: u128) -> String {
    let hex = format!("{bits:032x}");
    [
        prefix,
        &hex[..8],
        &hex[8..12],
        &hex[12..16],
        &hex[16..20],
        &hex[20..],
    ]
    .join("-")
}
