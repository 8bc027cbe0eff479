//! This process's live allocations.
//!
//! The lock is never held during a driver call. Bytes are claimed before an
//! allocation and given back after a free, so the count is never below the truth.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::Arc;

use crate::budget::Budget;
use crate::ledger::Source;
use crate::own;
use crate::state::PerProcess;
use crate::{channel, config, os, usage, watch};

const OUT_OF_MEMORY: i32 = 2;

#[derive(Clone, Copy)]
pub struct Request {
    /// The driver's function.
    pub name: &'static str,
    /// The kind of call, for a watch.
    pub kind: u32,
    pub source: Source,
    pub len: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Address(u64),
    /// From `cuMemCreate`.
    Handle(u64),
}

#[derive(Clone, Copy)]
struct Block {
    source: Source,
    len: u64,
    /// The context of an array, whose handle the driver cannot be asked about.
    context: Option<usize>,
}

/// What keeps a block alive.
#[derive(Clone)]
enum Hold {
    Sole(Block),
    /// Memory from `cuMemCreate` lives until its last reference and mapping are gone.
    Shared(Arc<Block>),
}

struct Mapping {
    len: u64,
    block: Arc<Block>,
}

#[derive(Default)]
struct Account {
    blocks: HashMap<u64, Block, BuildHasherDefault<Spread>>,
    /// One entry for each reference to a handle.
    handles: HashMap<u64, Vec<Arc<Block>>>,
    mappings: BTreeMap<u64, Mapping>,
    /// The pools that hold pinned or managed memory.
    host_pools: HashSet<usize>,
    live: u64,
    /// What has been freed into pools, and not been taken from them again.
    in_pools: u64,
    budget: Budget,
}

static ACCOUNT: PerProcess<Account> = PerProcess::new();

impl Hold {
    fn len(&self) -> u64 {
        match self {
            Self::Sole(block) => block.len,
            Self::Shared(block) => block.len,
        }
    }
}

impl Account {
    fn insert(&mut self, key: Key, hold: Hold) {
        let (Key::Address(number) | Key::Handle(number)) = key;
        match hold {
            Hold::Shared(block) => self.handles.entry(number).or_default().push(block),
            Hold::Sole(block) => {
                // If the address was live, its free went unseen.
                if let Some(stale) = self.blocks.insert(number, block) {
                    self.release(Hold::Sole(stale));
                }
            }
        }
    }

    fn remove(&mut self, key: Key) -> Option<Hold> {
        match key {
            Key::Address(address) => self.blocks.remove(&address).map(Hold::Sole),
            Key::Handle(handle) => {
                let references = self.handles.get_mut(&handle)?;
                let block = references.pop();
                if references.is_empty() {
                    self.handles.remove(&handle);
                }
                block.map(Hold::Shared)
            }
        }
    }

    fn release(&mut self, hold: Hold) {
        let freed = match hold {
            Hold::Sole(block) => Some(block),
            Hold::Shared(block) => Arc::into_inner(block),
        };
        if let Some(block) = freed {
            self.live = self.live.saturating_sub(block.len);
            self.budget.give_back(block.source, block.len);
            usage::update(|row| row.set_live(self.live));
        }
    }
}

impl std::fmt::Display for Request {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { name, len, .. } = self;
        write!(f, "{name} of {} ({len} bytes)", os::size(*len))
    }
}

/// Makes an allocation if the budget allows. `made` tells its key and its real size.
pub fn allocate(
    request: Request,
    call: impl FnOnce() -> i32,
    made: impl FnOnce() -> (Key, u64),
) -> i32 {
    allocate_over(request, || 0, call, made)
}

/// The same, where the host has given `resident` of the bytes already.
pub fn allocate_over(
    request: Request,
    resident: impl FnOnce() -> u64,
    call: impl FnOnce() -> i32,
    made: impl FnOnce() -> (Key, u64),
) -> i32 {
    let source = request.source;
    watch::record(request.name, request.kind, request.len);
    let claim = |resident| ACCOUNT.lock().budget.claim(source, request.len, resident);
    // Finding that out takes time, so it waits for a refusal.
    if let Err(why) = claim(0).or_else(|_| claim(resident())) {
        channel::send(config::REFUSED, &format!("{request}: {why}"));
        return OUT_OF_MEMORY;
    }
    let status = call();
    if status != 0 {
        ACCOUNT.lock().budget.give_back(source, request.len);
        if status == OUT_OF_MEMORY {
            channel::send(config::OUT_OF_MEMORY, &request.to_string());
        }
        return status;
    }

    let (key, len) = made();
    let block = Block {
        source,
        len,
        context: None,
    };
    let hold = match key {
        Key::Address(_) => Hold::Sole(block),
        Key::Handle(_) => Hold::Shared(Arc::new(block)),
    };
    let mut account = ACCOUNT.lock();
    if len != request.len {
        account.budget.correct(source, request.len, len);
    }
    if request.kind == config::POOLED {
        account.in_pools = account.in_pools.saturating_sub(len);
    }
    account.insert(key, hold);
    account.live = account.live.saturating_add(len);
    usage::update(|row| row.count_allocation(account.live));
    status
}

pub fn free(name: &'static str, kind: u32, key: Key, call: impl FnOnce() -> i32) -> i32 {
    // Taken out first: once the driver has freed it, another thread may be given the same address.
    let hold = ACCOUNT.lock().remove(key);
    if key != Key::Address(0) {
        watch::record(name, kind, hold.as_ref().map_or(0, Hold::len));
    }
    let status = call();
    match hold {
        Some(hold) if status == 0 => {
            let mut account = ACCOUNT.lock();
            if kind == config::POOLED {
                account.in_pools = account.in_pools.saturating_add(hold.len());
            }
            account.release(hold);
        }
        Some(hold) => ACCOUNT.lock().insert(key, hold),
        None => {}
    }
    status
}

/// Lowers what `cuMemGetInfo` has answered to what the guard would grant.
pub fn limit_info(free: &mut u64, total: &mut u64) {
    if let Some((used, room)) = ACCOUNT.lock().budget.used_and_room() {
        *total = used.saturating_add(room).min(*total);
        *free = room.min(*free);
    }
}

/// The most that pools can have kept of what this process has freed.
pub fn freed_into_pools() -> u64 {
    ACCOUNT.lock().in_pools
}

pub fn note_pool(pool: usize, source: Source) {
    let pools = &mut ACCOUNT.lock().host_pools;
    match source {
        Source::Host => pools.insert(pool),
        Source::Device => pools.remove(&pool),
    };
}

pub fn source_of_pool(pool: usize) -> Source {
    match ACCOUNT.lock().host_pools.contains(&pool) {
        true => Source::Host,
        false => Source::Device,
    }
}

pub fn map(address: u64, len: u64, handle: u64) {
    let mut account = ACCOUNT.lock();
    let references = account.handles.get(&handle);
    if let Some(block) = references.and_then(|references| references.last()).cloned() {
        account.mappings.insert(address, Mapping { len, block });
    }
}

pub fn unmap(address: u64, len: u64) {
    let mut account = ACCOUNT.lock();
    let range = address..address.saturating_add(len);
    let unmapped: Vec<_> = account.mappings.extract_if(range, |_, _| true).collect();
    for (_, mapping) in unmapped {
        account.release(Hold::Shared(mapping.block));
    }
}

/// `handle` is a new reference to the memory that is mapped at `address`.
pub fn retain(handle: u64, address: u64) {
    let mut account = ACCOUNT.lock();
    if let Some((start, mapping)) = account.mappings.range(..=address).next_back()
        && address - start < mapping.len
    {
        let hold = Hold::Shared(mapping.block.clone());
        account.insert(Key::Handle(handle), hold);
    }
}

pub fn note_array(handle: u64) {
    let mut context = 0;
    own::get_context(|get| get(&mut context));
    if let Some(block) = ACCOUNT.lock().blocks.get_mut(&handle) {
        block.context = Some(context);
    }
}

/// A context takes its allocations with it, with no call to free them.
pub fn forget_what_the_driver_freed(destroyed: Option<usize>) {
    let blocks = ACCOUNT.lock().blocks.clone();
    for (address, block) in blocks {
        let is_freed = match block.context {
            Some(_) => block.context == destroyed,
            None => is_unknown_to_the_driver(address),
        };
        if is_freed {
            let mut account = ACCOUNT.lock();
            if let Some(hold) = account.remove(Key::Address(address)) {
                account.release(hold);
            }
        }
    }
}

fn is_unknown_to_the_driver(address: u64) -> bool {
    const MEMORY_TYPE: i32 = 2;
    // This form succeeds for an unknown address too. A checker would report a call that fails.
    let mut memory_type = 0;
    let status =
        own::pointer_attributes(|get| get(1, &MEMORY_TYPE, &(&raw mut memory_type), address));
    status == Some(0) && memory_type == 0
}

pub fn on_fork() {
    ACCOUNT.start_afresh();
}

/// Addresses come from the driver, so a multiplication spreads them well enough.
#[derive(Default)]
struct Spread(u64);

impl Hasher for Spread {
    fn write(&mut self, bytes: &[u8]) {
        for byte in bytes {
            self.write_u64(u64::from(*byte));
        }
    }

    fn write_u64(&mut self, value: u64) {
        self.0 = (self.0 ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    fn finish(&self) -> u64 {
        self.0.rotate_left(26)
    }
}
