//! Reads and changes the tables of the objects that the loader has mapped. It takes no heap.

use std::ffi::{CStr, c_char, c_int};

const PT_LOAD: u32 = 1;
const PT_DYNAMIC: u32 = 2;
const PT_GNU_RELRO: u32 = 0x6474_e552;

const DT_PLTRELSZ: i64 = 2;
const DT_HASH: i64 = 4;
const DT_STRTAB: i64 = 5;
const DT_SYMTAB: i64 = 6;
const DT_RELA: i64 = 7;
const DT_RELASZ: i64 = 8;
const DT_SONAME: i64 = 14;
const DT_JMPREL: i64 = 23;
const DT_GNU_HASH: i64 = 0x6fff_fef5;

const PROT_READ: c_int = 1;
const PROT_WRITE: c_int = 2;
const PROT_EXEC: c_int = 4;

/// The start of `struct dl_phdr_info`.
#[repr(C)]
pub struct Object {
    pub base: usize,
    path: *const c_char,
    segments: *const Segment,
    segment_count: u16,
    /// How many objects the process has ever loaded.
    pub loads: u64,
}

/// `Elf64_Phdr`.
#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    offset: u64,
    start: usize,
    physical: u64,
    file_len: u64,
    len: usize,
    alignment: u64,
}

/// `Elf64_Sym`.
#[repr(C)]
struct Symbol {
    name: u32,
    info: u8,
    other: u8,
    section: u16,
    value: usize,
    len: u64,
}

/// `Elf64_Rela`.
#[repr(C)]
struct Relocation {
    address: usize,
    kind: u32,
    symbol: u32,
    addend: i64,
}

/// A function that an object exports.
pub struct Export {
    pub name: &'static CStr,
    pub address: usize,
    /// Where its table says that it is, counted from the object's base.
    value_at: usize,
}

type Visitor<'a> = &'a mut dyn FnMut(&Object) -> bool;

#[expect(improper_ctypes, reason = "the loader only passes the pointer on")]
unsafe extern "C" {
    fn dl_iterate_phdr(
        visit: extern "C" fn(&Object, usize, &mut Visitor) -> c_int,
        data: &mut Visitor,
    ) -> c_int;
    fn mprotect(start: usize, len: usize, protection: c_int) -> c_int;
}

/// Visits each object until `visit` gives false. Meanwhile the loader unmaps none,
/// and lets no other thread visit.
pub fn each_object(mut visit: impl FnMut(&Object) -> bool) {
    extern "C" fn call(object: &Object, _: usize, visit: &mut Visitor) -> c_int {
        c_int::from(!visit(object))
    }
    // SAFETY: the callback has the type that the loader expects, and gets our own data.
    unsafe { dl_iterate_phdr(call, &mut (&mut visit as Visitor)) };
}

impl Object {
    fn segments(&self) -> &[Segment] {
        // SAFETY: the loader gives so many headers.
        unsafe { std::slice::from_raw_parts(self.segments, self.segment_count.into()) }
    }

    fn segment_at(&self, kind: u32, address: usize) -> Option<&Segment> {
        let offset = address.wrapping_sub(self.base);
        let mut segments = self.segments().iter().filter(|one| one.kind == kind);
        segments.find(|one| offset.wrapping_sub(one.start) < one.len)
    }

    pub fn holds(&self, address: usize) -> bool {
        self.segment_at(PT_LOAD, address).is_some()
    }

    /// A value of its dynamic section.
    fn value(&self, tag: i64) -> Option<usize> {
        let section = self.segments().iter().find(|one| one.kind == PT_DYNAMIC)?;
        let first = self.base.wrapping_add(section.start) as *const (i64, usize);
        // SAFETY: the section is mapped, and ends with a tag of 0.
        let entries = (0..).map(|index| unsafe { first.add(index).read() });
        let mut entries = entries.take_while(|(found, _)| *found != 0);
        entries.find_map(|(found, value)| (found == tag).then_some(value))
    }

    /// The loader makes some of those values absolute, and leaves others as they were.
    fn table<T>(&self, tag: i64) -> Option<*const T> {
        let value = self.value(tag)?;
        let absolute = [value, self.base.wrapping_add(value)];
        Some(absolute.into_iter().find(|address| self.holds(*address))? as *const T)
    }

    /// The last part of its path, and the name that it gives itself.
    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        let strings = self.table::<c_char>(DT_STRTAB);
        let soname = strings.zip(self.value(DT_SONAME));
        let soname = soname.map(|(strings, at)| strings.wrapping_add(at));
        // SAFETY: both are C strings that live as long as the object.
        let texts = soname
            .into_iter()
            .chain([self.path])
            .map(|text| unsafe { CStr::from_ptr(text) });
        texts.filter_map(|text| text.to_bytes().rsplit(|byte| *byte == b'/').next())
    }

    /// Only a hash table tells how many symbols there are.
    fn symbol_count(&self) -> Option<usize> {
        // SAFETY: these are the layouts of the two tables, which the loader reads too.
        unsafe {
            if let Some(words) = self.table::<u32>(DT_HASH) {
                return Some(*words.add(1) as usize);
            }
            let words = self.table::<u32>(DT_GNU_HASH)?;
            let [buckets, first, bloom] = [0, 1, 2].map(|at| *words.add(at) as usize);
            let buckets = std::slice::from_raw_parts(words.add(4 + 2 * bloom), buckets);
            let last_chain = (*buckets.iter().max()? as usize).checked_sub(first)?;
            let chains = buckets.as_ptr_range().end;
            let last = (last_chain..).find(|at| *chains.add(*at) & 1 == 1)?;
            Some(first + last + 1)
        }
    }

    pub fn exports(&self) -> impl Iterator<Item = Export> {
        const FUNCTION: u8 = 2;
        let tables = self
            .table::<Symbol>(DT_SYMTAB)
            .zip(self.table::<c_char>(DT_STRTAB));
        let indexes = 0..self.symbol_count().unwrap_or(0);
        indexes.filter_map(move |index| {
            let (symbols, strings) = tables?;
            // SAFETY: the table has so many symbols, each with a name among the strings.
            let symbol = unsafe { &*symbols.add(index) };
            (symbol.info & 0xf == FUNCTION && symbol.section != 0).then(|| Export {
                // SAFETY: as above.
                name: unsafe { CStr::from_ptr(strings.add(symbol.name as usize)) },
                address: self.base.wrapping_add(symbol.value),
                value_at: (&raw const symbol.value) as usize,
            })
        })
    }

    /// Makes every later lookup of this function find `address`.
    pub fn redirect(&self, export: &Export, address: usize) -> bool {
        self.write(export.value_at, address.wrapping_sub(self.base))
    }

    /// Each word in which the loader has put the address of some symbol: where it
    /// is, and what it holds.
    pub fn bindings(&self) -> impl Iterator<Item = (usize, usize)> {
        let table = |(start, len)| {
            let (start, len) = self.table::<Relocation>(start).zip(self.value(len))?;
            // SAFETY: the dynamic section gives the table's size in bytes.
            Some(unsafe { std::slice::from_raw_parts(start, len / size_of::<Relocation>()) })
        };
        let tables = [(DT_RELA, DT_RELASZ), (DT_JMPREL, DT_PLTRELSZ)];
        let relocations = tables.into_iter().filter_map(table).flatten();
        let addresses = relocations.filter(|one| one.symbol != 0);
        let addresses = addresses.map(|one| self.base.wrapping_add(one.address));
        let words = addresses.filter(|address| address % size_of::<usize>() == 0);
        // SAFETY: the loader writes to each of these places, so they are mapped.
        let read = |address| unsafe { (address as *const usize).read_volatile() };
        words.map(move |address| (address, read(address)))
    }

    /// Writes a word of the object, though its page be read-only.
    pub fn write(&self, address: usize, word: usize) -> bool {
        let page_len = crate::sys::page_bytes();
        let page = address & !(page_len - 1);
        let Some(segment) = self.segment_at(PT_LOAD, address) else {
            return false;
        };
        let bits = [(4, PROT_READ), (2, PROT_WRITE), (1, PROT_EXEC)].into_iter();
        let mut before: c_int = bits
            .filter(|(flag, _)| segment.flags & flag != 0)
            .map(|(_, bit)| bit)
            .sum();
        // The loader seals only the whole pages of that segment.
        if self.segment_at(PT_GNU_RELRO, page + page_len - 1).is_some() {
            before &= !PROT_WRITE;
        }
        // SAFETY: the page is the object's, and gets its own protection back.
        unsafe {
            if mprotect(page, page_len, before | PROT_WRITE) != 0 {
                return false;
            }
            (address as *mut usize).write_volatile(word);
            mprotect(page, page_len, before) == 0
        }
    }
}
