//! The simulated driver's state, and the checks that calls share.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use crate::attribute::{self, HOST_MEMORY_POOLS, HOST_NUMA_MEMORY_POOLS, MEMORY_POOLS};
use crate::config::{self, Card, Config};
use crate::gap::gap;
use crate::memory::Memory;
use crate::status::{INVALID_CONTEXT, INVALID_DEVICE, NOT_INITIALIZED, NOT_READY, Status, require};

/// Contexts are numbered from here, one for each visible card.
const FIRST_CONTEXT: usize = 0x1000;

pub struct Sim {
    pub config: Config,
    /// For each ordinal, its index in `config.cards`.
    pub visible: Vec<usize>,
    pub initialized: bool,
    /// The error that every call on a context gives from now on, or 0.
    pub sticky: i32,
    /// Work that `gpu_expect_simulate_kernel` has left running.
    pub kernel: Option<Kernel>,
    /// For each ordinal, how often its context is retained.
    pub retained: Vec<u32>,
    pub memory: Memory,
    /// The streams that were created, by handle.
    pub streams: HashMap<usize, Stream>,
}

#[derive(Clone, Copy)]
pub struct Stream {
    pub ordinal: i32,
    pub flags: u32,
}

/// A kernel that does nothing but take time, and perhaps fault.
#[derive(Clone, Copy)]
pub struct Kernel {
    /// Never, if none.
    pub ends_at: Option<Instant>,
    /// The sticky error that it ends with, or 0.
    pub error: i32,
}

static SIM: LazyLock<Mutex<Sim>> = LazyLock::new(|| {
    let text = std::env::var(config::VARIABLE).unwrap_or_default();
    let config = Config::decode(&text).unwrap_or_default();
    let visible = match std::env::var("CUDA_VISIBLE_DEVICES") {
        Ok(variable) => config.visible(&variable),
        Err(_) => (0..config.cards.len()).collect(),
    };
    Mutex::new(Sim {
        config,
        initialized: false,
        sticky: 0,
        kernel: None,
        streams: HashMap::new(),
        retained: vec![0; visible.len()],
        memory: Memory::new(visible.len()),
        visible,
    })
});

thread_local! {
    static CONTEXTS: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

/// Works on this thread's stack of contexts. A thread that is ending has none.
pub fn contexts<T>(work: impl FnOnce(&mut Vec<usize>) -> T) -> Status<T> {
    CONTEXTS
        .try_with(|stack| work(&mut stack.borrow_mut()))
        .map_err(|_| INVALID_CONTEXT)
}

/// Makes a call that needs nothing set up.
pub fn any_time(call: impl FnOnce(&mut Sim) -> Status) -> i32 {
    let mut sim = SIM.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    call(&mut sim).err().unwrap_or(0)
}

/// Makes a call that needs `cuInit`.
pub fn after_init(call: impl FnOnce(&mut Sim) -> Status) -> i32 {
    any_time(|sim| {
        if sim.initialized {
            call(sim)
        } else {
            Err(NOT_INITIALIZED)
        }
    })
}

/// Makes a call that needs a current context, which no fault has poisoned.
pub fn in_context(call: impl FnOnce(&mut Sim) -> Status) -> i32 {
    after_init(|sim| {
        sim.end_kernel_if_due();
        require(sim.sticky == 0, sim.sticky)?;
        sim.current()?;
        call(sim)
    })
}

/// Makes a call once no kernel is running. Other threads' calls go on meanwhile.
pub fn when_idle(call: impl FnOnce(&mut Sim) -> Status) -> i32 {
    while in_context(|sim| sim.query()) == NOT_READY {
        std::thread::sleep(Duration::from_millis(1));
    }
    in_context(call)
}

impl Sim {
    fn end_kernel_if_due(&mut self) {
        let is_due = |kernel: &mut Kernel| kernel.ends_at.is_some_and(|end| end <= Instant::now());
        if let Some(kernel) = self.kernel.take_if(is_due).filter(|_| self.sticky == 0) {
            self.sticky = kernel.error;
        }
    }

    /// Not ready while a kernel is running.
    pub fn query(&self) -> Status {
        require(self.kernel.is_none(), NOT_READY)
    }

    /// Destroys a card's context, with its memory and its work.
    pub fn reset(&mut self, ordinal: i32) {
        self.memory.reset(ordinal);
        self.kernel = None;
    }

    pub fn card(&self, ordinal: i32) -> Status<&Card> {
        let index = self.visible.get(ordinal as usize).ok_or(INVALID_DEVICE)?;
        Ok(&self.config.cards[*index])
    }

    pub fn attribute(&self, ordinal: i32, key: i32) -> Status<i32> {
        // No profile says, and the simulator has these wherever it has pools.
        if matches!(key, HOST_MEMORY_POOLS | HOST_NUMA_MEMORY_POOLS) {
            return self.attribute(ordinal, MEMORY_POOLS);
        }
        let known = self
            .card(ordinal)?
            .attributes
            .iter()
            .find(|(number, _)| *number == key);
        let value = known.map(|(_, value)| *value).or(attribute::usual(key));
        value.ok_or_else(|| gap(&format!("cuDeviceGetAttribute({key})")))
    }

    pub fn has(&self, ordinal: i32, key: i32) -> bool {
        self.attribute(ordinal, key) == Ok(1)
    }

    pub fn retain(&mut self, ordinal: i32) -> Status<usize> {
        self.card(ordinal)?;
        self.retained[ordinal as usize] += 1;
        Ok(Self::context_of(ordinal))
    }

    pub fn context_of(ordinal: i32) -> usize {
        FIRST_CONTEXT + ordinal as usize
    }

    pub fn release(&mut self, ordinal: i32) -> Status {
        self.card(ordinal)?;
        let count = &mut self.retained[ordinal as usize];
        *count = count.checked_sub(1).ok_or(INVALID_CONTEXT)?;
        if *count == 0 {
            self.reset(ordinal);
        }
        Ok(())
    }

    pub fn ordinal_of(&self, context: usize) -> Status<i32> {
        let ordinal = context.wrapping_sub(FIRST_CONTEXT);
        if ordinal < self.visible.len() {
            Ok(ordinal as i32)
        } else {
            Err(INVALID_CONTEXT)
        }
    }

    /// The card of this thread's current context.
    pub fn current(&self) -> Status<i32> {
        let context = contexts(|stack| stack.last().copied())?;
        self.ordinal_of(context.ok_or(INVALID_CONTEXT)?)
    }
}
