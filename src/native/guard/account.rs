//! This process's live allocations.
//!
//! The lock is never held during a driver call. Bytes are claimed before an allocation and given
//! back after a free, so the count is never below the truth.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::{Arc, Mutex};

use crate::budget::Budget;
use crate::ledger::Source;
use crate::real::Real;
use crate::state::lock;
use crate::{channel, config, os, watch};

const INVALID_VALUE: i32 = 1;
const OUT_OF_MEMORY: i32 = 2;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Address(u64),
    /// From `cuMemCreate`.
    Handle(u64),
}

struct Block {
    source: Source,
    len: u64,
    /// For a handle, shared with its mappings: the memory lives until the last of them is gone.
    holders: Option<Arc<()>>,
}

/// Keys come from the driver, so a multiplication spreads them well enough.
#[derive(Default)]
struct Spread(u64);

impl Hasher for Spread {
    fn write(&mut self, bytes: &[u8]) {
        bytes
            .iter()
            .for_each(|byte| self.write_u64(u64::from(*byte)));
    }

    fn write_u64(&mut self, value: u64) {
        self.0 = (self.0 ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    fn write_isize(&mut self, value: isize) {
        self.write_u64(value as u64);
    }

    fn finish(&self) -> u64 {
        self.0.rotate_left(26)
    }
}

struct Account {
    blocks: HashMap<Key, Block, BuildHasherDefault<Spread>>,
    mappings: BTreeMap<u64, Block>,
    live: u64,
    budget: Budget,
}

static ACCOUNT: Mutex<Account> = Mutex::new(Account {
    blocks: HashMap::with_hasher(BuildHasherDefault::new()),
    mappings: BTreeMap::new(),
    live: 0,
    budget: Budget::new(),
});

impl Account {
    fn release(&mut self, block: Block) {
        if block
            .holders
            .is_none_or(|holders| Arc::into_inner(holders).is_some())
        {
            self.live = self.live.saturating_sub(block.len);
            self.budget.give_back(block.source, block.len);
        }
    }
}

/// Makes an allocation of about `len` bytes if the budget allows. `made` tells what it came to.
pub fn allocate(
    name: &'static str,
    kind: u32,
    source: Source,
    len: u64,
    call: impl FnOnce() -> i32,
    made: impl FnOnce() -> (Key, u64),
) -> i32 {
    watch::record(name, kind, len);
    let claim = lock(&ACCOUNT).budget.claim(source, len);
    if let Err(why) = claim {
        channel::send(
            config::REFUSED,
            &format!("{name} of {} ({len} bytes): {why}", os::size(len)),
        );
        return OUT_OF_MEMORY;
    }
    let status = call();
    let mut account = lock(&ACCOUNT);
    if status != 0 {
        account.budget.give_back(source, len);
        return status;
    }
    let (key, real_len) = made();
    if real_len != len {
        account.budget.correct(source, len, real_len);
    }
    channel::count_allocation(account.live, real_len);
    account.live = account.live.saturating_add(real_len);
    let holders = matches!(key, Key::Handle(_)).then(Arc::default);
    if let Some(stale) = account.blocks.insert(
        key,
        Block {
            source,
            len: real_len,
            holders,
        },
    ) {
        account.release(stale);
    }
    status
}

pub fn free(name: &'static str, kind: u32, key: Key, call: impl FnOnce() -> i32) -> i32 {
    // Taken out first: once the driver has freed it, another thread may be given the same address.
    let block = lock(&ACCOUNT).blocks.remove(&key);
    if key != Key::Address(0) {
        watch::record(name, kind, block.as_ref().map_or(0, |block| block.len));
    }
    let status = call();
    match block {
        Some(block) if status == 0 => lock(&ACCOUNT).release(block),
        Some(block) => drop(lock(&ACCOUNT).blocks.insert(key, block)),
        None => {}
    }
    status
}

pub fn map(address: u64, handle: u64) {
    let mut account = lock(&ACCOUNT);
    if let Some(block) = account.blocks.get(&Key::Handle(handle)) {
        let mapping = Block {
            holders: block.holders.clone(),
            ..*block
        };
        account.mappings.insert(address, mapping);
    }
}

pub fn unmap(address: u64, len: u64) {
    let mut account = lock(&ACCOUNT);
    while let Some((&start, _)) = account
        .mappings
        .range(address..address.saturating_add(len))
        .next()
    {
        if let Some(mapping) = account.mappings.remove(&start) {
            account.release(mapping);
        }
    }
}

/// A context takes its allocations with it, with no call to free them. Asks the driver which.
pub fn forget_what_the_driver_freed() {
    static ASK: Real = Real::new(c"cuPointerGetAttribute");
    const MEMORY_TYPE: i32 = 2;
    let keys: Vec<Key> = lock(&ACCOUNT).blocks.keys().copied().collect();
    for key in keys {
        let (Key::Address(address), Some(ask)) = (key, ASK.address()) else {
            continue;
        };
        // SAFETY: this is the function's signature, and the attribute fits the place given for it.
        let status = unsafe {
            let ask: unsafe extern "C" fn(*mut u64, i32, u64) -> i32 = std::mem::transmute(ask);
            ask(&mut 0, MEMORY_TYPE, address)
        };
        let mut account = lock(&ACCOUNT);
        if status == INVALID_VALUE
            && let Some(block) = account.blocks.remove(&key)
        {
            account.release(block);
        }
    }
}
