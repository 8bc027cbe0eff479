//! What a test is given.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use cudarc::driver::CudaContext;
use cudarc::driver::result::mem_get_info;
use native::faults;
use runner::environment::driver::Driver;
use runner::harness::worker::Context;

use crate::device::Device;
use crate::result::{self, Stop, TestError, TestResult};
use crate::watch::{Call, Watch};

/// The device that a test runs on.
///
/// Under `no-device = "run"` there may be none. A test that asks for it then ends as skipped.
#[derive(Debug)]
pub struct Gpu {
    facts: Context,
    devices: Vec<Device>,
    context: Option<Arc<CudaContext>>,
    sticky_error_allowed: AtomicBool,
}

/// Ends the test as skipped if there is no device to give it.
fn or_skip<T>(found: Option<T>) -> T {
    found.unwrap_or_else(|| result::skip("there is no device"))
}

impl Gpu {
    pub(crate) fn open(facts: Context, driver: Option<&Driver>) -> Result<Self, String> {
        let context = match driver.map(Driver::init).transpose()? {
            None if facts.devices.is_empty() => None,
            None => return Err("it finds no CUDA driver library, though the probe did".into()),
            Some(0) => Some(
                CudaContext::new(0)
                    .map_err(|error| faults::explain("creating a context", error.0 as i32))?,
            ),
            Some(code) => return Err(faults::explain("cuInit", code)),
        };
        Ok(Self {
            devices: facts.devices.iter().cloned().map(Device).collect(),
            facts,
            context,
            sticky_error_allowed: AtomicBool::new(false),
        })
    }

    /// The code of an error that cudarc put aside while dropping something.
    ///
    /// It also makes the context current again, which the test may have changed.
    pub(crate) fn take_deferred_error(&self) -> Option<i32> {
        let context = self.context.as_ref()?;
        let deferred = context.check_err();
        let error = context.bind_to_thread().and(deferred).err()?;
        Some(error.0 as i32)
    }

    /// Whether the test that has just ended allowed a sticky error. The next one does not.
    pub(crate) fn take_sticky_error_allowed(&self) -> bool {
        self.sticky_error_allowed.swap(false, Relaxed)
    }

    /// The context on the test's first card. It is current on the test's
    /// thread, and tests share it.
    pub fn context(&self) -> &Arc<CudaContext> {
        or_skip(self.context.as_ref())
    }

    /// The facts of the test's first card.
    pub fn device(&self) -> &Device {
        or_skip(self.devices().first())
    }

    /// The facts of every card that the test sees, by CUDA's ordinal. `gpus`
    /// in `[[needs]]` asks for more than one.
    pub fn devices(&self) -> &[Device] {
        &self.devices
    }

    /// Whether this is the simulator, which runs no kernels.
    pub fn is_simulated(&self) -> bool {
        self.facts.simulated
    }

    /// Whether a device request above capacity is backed with host memory, and not refused at
    /// once. That is so on unified memory and under WSL, where such a request can
    /// take the host down.
    pub fn oversize_endangers_host(&self) -> bool {
        self.facts.host_budget.is_some()
    }

    /// The most device memory that a test may safely ask for now: half of what is free, and where
    /// that comes out of host memory, at most half of the guard's budget.
    pub fn safe_allocation_bytes(&self) -> u64 {
        let memory = self
            .context()
            .bind_to_thread()
            .and_then(|()| mem_get_info());
        let free = memory.map_or(0, |(free, _total)| free as u64);
        let budget = self.facts.host_budget.unwrap_or(u64::MAX);
        free.min(budget) / 2
    }

    /// Ends the test as skipped: `return gpu.skip("needs memory pools");`.
    pub fn skip(&self, reason: impl Into<String>) -> TestResult {
        Err(TestError(Stop::Skip(reason.into())))
    }

    /// Says that this test provokes a sticky CUDA error on purpose, so that it is not failed for
    /// leaving one. The next test gets a new worker all the same.
    pub fn allow_sticky_error(&self) {
        self.sticky_error_allowed.store(true, Relaxed);
    }

    /// Runs `region`, and fails the test if any thread or library makes a raw driver allocation or
    /// free meanwhile. See [`Watch::forbid`].
    #[track_caller]
    pub fn forbid_allocations<T>(&self, region: impl FnOnce() -> T) -> T {
        self.watch().forbid(region)
    }

    /// Runs `region`, and returns its raw driver allocations and frees too. See [`Watch::count`].
    #[track_caller]
    pub fn count_allocations<T>(&self, region: impl FnOnce() -> T) -> (T, Vec<Call>) {
        self.watch().count(region)
    }

    /// A watch on raw allocations and frees, which can be widened.
    pub fn watch(&self) -> Watch {
        Watch::new()
    }
}
