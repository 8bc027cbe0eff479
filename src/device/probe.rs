//! The probe's own side: asks the driver, in a child process, and answers in a frame.

use std::process::ExitCode;

use cudarc::driver::{DriverError, result, sys};
use serde::{Deserialize, Serialize};
use sys::CUdevice_attribute::*;

use super::driver::{Driver, loaded_libraries};
use super::{Attribute, Device, Host, Machine, MemoryModel, Origin, Os, Version, faults};
use crate::native::codes::{self, Reach};
use crate::native::{frame, sim};
use crate::text::Word;

/// The argument that makes the command, or a harness, act as the probe. The run's token follows it.
pub(crate) const ARGUMENT: &str = "--gpu-expect-probe";
/// Frame: the driver library is loaded, and is about to be called. The text lists paths.
pub(crate) const LOADED: &str = "loaded";
/// Frame: an [`Answer`].
pub(crate) const ANSWER: &str = "probe";

const NO_DEVICE: i32 = 100;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub machine: Machine,
    /// Why there is no device, if there is none.
    pub absent: String,
    /// A message for each faulty card that was left out.
    pub taken_out: Vec<String>,
    /// The driver is broken in this way.
    pub fault: Option<String>,
    /// `CUDA_VISIBLE_DEVICES`, as it reached the probe.
    pub visible: Option<String>,
}

pub(crate) fn main(token: &str) -> ExitCode {
    let send = |kind, text: &str| frame::send(&mut std::io::stdout(), token, kind, text);
    let mut answer = Answer {
        machine: Machine {
            origin: Origin::Probe,
            host: host(),
            ..Machine::default()
        },
        ..Answer::default()
    };
    answer.visible = std::env::var("CUDA_VISIBLE_DEVICES").ok();
    answer.fault = match Driver::open() {
        Ok(Some(driver)) => {
            let _ = send(LOADED, &loaded_libraries().join("\n"));
            ask(&driver, &mut answer).err()
        }
        Ok(None) => {
            answer.absent = "there is no CUDA driver library (libcuda.so.1)".into();
            None
        }
        Err(fault) => Some(fault),
    };
    let sent = send(
        ANSWER,
        &serde_json::to_string(&answer).expect("facts are plain data"),
    );
    if sent.is_ok() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

pub(crate) fn host() -> Host {
    let read = |path| std::fs::read_to_string(path).unwrap_or_default();
    let wsl = read("/proc/sys/kernel/osrelease")
        .to_ascii_lowercase()
        .contains("microsoft");
    // SAFETY: `sysconf` only reads.
    let (pages, page) = unsafe {
        (
            libc::sysconf(libc::_SC_PHYS_PAGES),
            libc::sysconf(libc::_SC_PAGESIZE),
        )
    };
    Host {
        name: Some(read("/proc/sys/kernel/hostname").trim().to_owned()),
        os: Some(if wsl { Os::Wsl } else { Os::Linux }),
        arch: Some(std::env::consts::ARCH.into()),
        memory_bytes: u64::try_from(pages * page).ok(),
    }
}

/// A call, and the code that it failed with.
type Failed = (&'static str, i32);

fn ask(driver: &Driver, answer: &mut Answer) -> Result<(), String> {
    // SAFETY: it is only looked for, never called.
    if unsafe { driver.function::<extern "C" fn()>(sim::MARKER) }.is_some() {
        answer.machine.origin = Origin::Simulator;
    }
    let explain = |(call, code): Failed| faults::explain(call, code);
    let count = match driver.init()? {
        0 => checked("cuDeviceGetCount", result::device::get_count()).map_err(explain)?,
        NO_DEVICE => 0,
        code => return Err(explain(("cuInit", code))),
    };
    if count == 0 {
        answer.absent = "the CUDA driver reports no device".into();
        return Ok(());
    }
    let mut version = 0;
    // SAFETY: it writes one integer.
    checked(
        "cuDriverGetVersion",
        unsafe { sys::cuDriverGetVersion(&mut version) }.result(),
    )
    .map_err(explain)?;
    answer.machine.cuda = Some(Version::from_number(version as u32));

    for ordinal in 0..count.min(Machine::MAX_DEVICES as i32) {
        match device(driver, ordinal) {
            Ok(device) => answer.machine.devices.push(device),
            Err(failed) if codes::find(failed.1).is_some_and(|code| code.reach == Reach::Card) => {
                answer
                    .taken_out
                    .push(format!("GPU {ordinal} is taken out: {}", explain(failed)));
            }
            Err(failed) => return Err(format!("GPU {ordinal}: {}", explain(failed))),
        }
    }
    if answer.machine.devices.is_empty() {
        Err(answer.taken_out.join("\n"))
    } else {
        Ok(())
    }
}

fn checked<T>(call: &'static str, result: Result<T, DriverError>) -> Result<T, Failed> {
    // Only the number is read: formatting the error would call into the driver again.
    result.map_err(|error| (call, error.0 as i32))
}

fn device(driver: &Driver, ordinal: i32) -> Result<Device, Failed> {
    let handle = checked("cuDeviceGet", result::device::get(ordinal))?;
    // SAFETY: the handle came from the driver.
    let number = |attribute| {
        checked("cuDeviceGetAttribute", unsafe {
            result::device::get_attribute(handle, attribute)
        })
    };
    let name = checked("cuDeviceGetName", result::device::get_name(handle))?;
    let compute = Version {
        major: number(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? as u32,
        minor: number(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)? as u32,
    };
    let mut device = Device {
        memory_model: MemoryModel::Discrete,
        // SAFETY: as above.
        memory_bytes: checked("cuDeviceTotalMem", unsafe {
            result::device::total_mem(handle)
        })? as u64,
        compute: Some(compute),
        uuid: uuid(driver, handle, &name)?,
        attributes: Default::default(),
        assumed: Vec::new(),
        name,
    };
    for attribute in Attribute::ALL {
        device
            .attributes
            .insert(attribute.word().into(), number(in_cudarc(*attribute))? != 0);
    }
    device.memory_model = MemoryModel::classify(|attribute| device.attribute(attribute))
        .expect("every attribute was read");
    Ok(device)
}

fn in_cudarc(attribute: Attribute) -> sys::CUdevice_attribute {
    // SAFETY: the enum is `repr(u32)`, and has all of our attributes in every CUDA version of cudarc.
    unsafe { std::mem::transmute(attribute.number() as u32) }
}

/// As `CUDA_VISIBLE_DEVICES` takes it. Only the second form of the call tells MIG instances apart,
/// and cudarc has that for some CUDA versions only.
fn uuid(driver: &Driver, handle: sys::CUdevice, name: &str) -> Result<Option<String>, Failed> {
    type GetUuid = extern "C" fn(&mut [u8; 16], i32) -> i32;
    // SAFETY: both forms have this signature in cuda.h.
    let found = [c"cuDeviceGetUuid_v2", c"cuDeviceGetUuid"]
        .iter()
        .find_map(|call| unsafe { driver.function::<GetUuid>(call) });
    let mut bytes = [0; 16];
    match found.map(|get| get(&mut bytes, handle)) {
        None => Ok(None),
        Some(0) => Ok(Some(format_uuid(
            if name.contains(" MIG ") { "MIG" } else { "GPU" },
            u128::from_be_bytes(bytes),
        ))),
        Some(code) => Err(("cuDeviceGetUuid", code)),
    }
}

pub(crate) fn format_uuid(prefix: &str, bits: u128) -> String {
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
