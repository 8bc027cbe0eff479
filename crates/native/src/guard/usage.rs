//! Counts allocations in the tally, and sends the counts at the right moment.
//!
//! That is just before the next write to standard output, which every test
//! framework makes between one test and the next. Where there is no tally, each
//! change is sent as it happens, so that none can be lost.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::state::{self, Shared};
use crate::tally::{ROWS, Row, Table};
use crate::{channel, config, os, role, sys};

static TABLE: OnceLock<Option<&'static Table>> = OnceLock::new();
/// This process's row, from its first allocation on.
static OWN: Shared<Row> = Shared::new();
/// Its row where it has none in the tally.
static PRIVATE: Row = Row::new();
/// The runner has asked for each change at once.
static EAGER: AtomicBool = AtomicBool::new(false);

fn open_table() -> Option<&'static Table> {
    *TABLE.get_or_init(|| {
        let file = sys::follow(
            &state::runner()?.tally,
            File::options().read(true).write(true),
        )?;
        let address = os::map(size_of::<Table>(), os::MAP_SHARED, file.as_raw_fd())?;
        // SAFETY: the runner made it that large, it is never unmapped, and any bytes are valid.
        Some(unsafe { &*(address as *const Table) })
    })
}

fn rows() -> &'static [Row] {
    match TABLE.get() {
        Some(Some(table)) => &table.rows[..(table.rows_used.load(Relaxed) as usize).min(ROWS)],
        _ => &[],
    }
}

fn program() -> u64 {
    role::claim().map_or(0, |claim| claim.pid.into())
}

/// Gets ready, so that sending needs nothing that a signal handler may not do.
pub fn load() {
    let eager = std::env::var_os(config::EAGER).is_some_and(|value| !value.is_empty());
    EAGER.store(eager, Relaxed);
    state::runner();
    if role::may_be_program() {
        open_table();
        take_back_row();
    }
}

/// Goes on with the row that this process had before an `exec`, which freed its memory.
fn take_back_row() -> Option<&'static Row> {
    let pid = u64::from(std::process::id());
    let row = rows().iter().find(|row| row.pid.load(Relaxed) == pid)?;
    row.set_live(0);
    OWN.set(row);
    Some(row)
}

fn take_free_row(table: &'static Table) -> Option<&'static Row> {
    let pid = u64::from(std::process::id());
    let take = |row: &Row| row.pid.compare_exchange(0, pid, Relaxed, Relaxed).is_ok();
    let index = table.rows.iter().position(take)?;
    table.rows_used.fetch_max(index as u64 + 1, Relaxed);
    Some(&table.rows[index])
}

#[cold]
fn join() -> &'static Row {
    let table = open_table().filter(|_| !EAGER.load(Relaxed));
    let shared = table.and_then(|table| take_back_row().or_else(|| take_free_row(table)));
    let row = shared.unwrap_or(&PRIVATE);
    row.program.store(program(), Relaxed);
    OWN.set(row);
    row
}

/// Changes this process's counts. The caller holds the account's lock.
pub fn update(change: impl FnOnce(&Row)) {
    let row = OWN.get().unwrap_or_else(join);
    change(row);
    if std::ptr::eq(row, &PRIVATE) {
        send(row, std::process::id());
    }
}

fn send(row: &Row, pid: u32) {
    if let Some(usage) = row.take() {
        channel::send_numbers(pid, config::USAGE, usage);
    }
}

/// Sends what is new: this process's counts, and for the test program its children's.
pub fn flush() {
    if let Some(row) = OWN.get().filter(|row| row.has_news()) {
        send(row, std::process::id());
    }
    children().filter(|row| row.has_news()).for_each(send_child);
}

/// As [`flush`], and also notices children that were killed while they held memory.
pub fn flush_and_look_for_ended() {
    flush();
    children().for_each(send_child);
}

fn children() -> impl Iterator<Item = &'static Row> {
    let rows = if role::is_program() { rows() } else { &[] };
    rows.iter().filter(|row| {
        let is_own = OWN.get().is_some_and(|own| std::ptr::eq(own, *row));
        !is_own && row.pid.load(Relaxed) != 0 && row.program.load(Relaxed) == program()
    })
}

fn send_child(row: &Row) {
    let pid = row.pid.load(Relaxed);
    let mut has_ended = false;
    sys::keeping_errno(|| has_ended = sys::has_ended(pid));
    if has_ended {
        row.set_live(0);
    }
    send(row, pid as u32);
    if has_ended {
        row.program.store(0, Relaxed);
        let _ = row.pid.compare_exchange(pid, 0, Relaxed, Relaxed);
    }
}

/// Sends the last counts. What a test's child holds at its end is no leak of the test's.
pub fn end_process() {
    if let Some(row) = OWN.get().filter(|_| !role::is_program()) {
        row.set_live(0);
    }
    flush_and_look_for_ended();
}

/// This process has become a test program.
///
/// With `has_own_output`, the runner would give what is left in the tally to
/// the wrong stream, so this process and its children do without.
pub fn on_take_over(has_own_output: bool) {
    if has_own_output {
        EAGER.store(true, Relaxed);
        sys::replace_variable(config::EAGER, "1");
        OWN.clear();
    } else if let Some(row) = OWN.get() {
        row.program.store(program(), Relaxed);
    }
    open_table();
}

pub fn on_fork() {
    OWN.clear();
    PRIVATE.set_live(0);
    PRIVATE.take();
}
