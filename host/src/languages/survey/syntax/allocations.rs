//! Watches what tree-sitter allocates on this thread, which shows two things that it does not report.
//!
//! One is its real work: after an error, one step can copy all that was parsed before. The other is the height of its
//! stack, which has a block for each entry.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::c_void;
use std::ops::RangeInclusive;
use std::sync::Once;

/// What an allocation costs beyond its size.
const OVERHEAD: u64 = 32;
/// An entry of the stack takes 232 bytes, and hardly anything else is near that. A test fails if this changes.
const STACK_ENTRY_BYTES: RangeInclusive<usize> = 216..=248;

thread_local!(static COUNTS: RefCell<Option<Counts>> = const { RefCell::new(None) });

#[derive(Default)]
struct Counts {
    bytes: u64,
    /// By address.
    stack_entries: BTreeSet<usize>,
    highest_stack: usize,
}

unsafe extern "C" {
    safe fn malloc(size: usize) -> *mut c_void;
    safe fn calloc(count: usize, size: usize) -> *mut c_void;
    fn realloc(block: *mut c_void, size: usize) -> *mut c_void;
    fn free(block: *mut c_void);
}

/// Counts for as long as it lives. Start it before any other use of tree-sitter, and one at a time on a thread.
pub(super) struct Watch(());

impl Watch {
    pub fn start() -> Self {
        static INSTALL: Once = Once::new();
        INSTALL.call_once(|| {
            let allocator = tree_sitter::Allocator {
                malloc: counted_malloc,
                calloc: counted_calloc,
                realloc: counted_realloc,
                free: counted_free,
            };
            // SAFETY: These pass on to the C library's allocator, as tree-sitter's defaults do, so a block from either
            // can be freed by the other. They never return null. Each of our parses waits for this `Once`.
            unsafe { tree_sitter::set_allocator(Some(allocator)) };
        });
        COUNTS.set(Some(Counts::default()));
        Self(())
    }

    /// What has been freed since still counts.
    pub fn allocated_bytes(&self) -> u64 {
        COUNTS.with_borrow(|counts| counts.as_ref().map_or(0, |counts| counts.bytes))
    }

    pub fn highest_stack(&self) -> usize {
        COUNTS.with_borrow(|counts| counts.as_ref().map_or(0, |counts| counts.highest_stack))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        COUNTS.set(None);
    }
}

extern "C" fn counted_malloc(size: usize) -> *mut c_void {
    let block = count(malloc(size), size);
    if STACK_ENTRY_BYTES.contains(&size) {
        update(|counts| {
            counts.stack_entries.insert(block.addr());
            counts.highest_stack = counts.highest_stack.max(counts.stack_entries.len());
        });
    }
    block
}

extern "C" fn counted_calloc(items: usize, size: usize) -> *mut c_void {
    count(calloc(items, size), items.saturating_mul(size))
}

unsafe extern "C" fn counted_realloc(block: *mut c_void, size: usize) -> *mut c_void {
    update(|counts| _ = counts.stack_entries.remove(&block.addr()));
    // SAFETY: tree-sitter passes null, or a live block that it had from the C library's allocator.
    count(unsafe { realloc(block, size) }, size)
}

unsafe extern "C" fn counted_free(block: *mut c_void) {
    update(|counts| _ = counts.stack_entries.remove(&block.addr()));
    // SAFETY: As for `realloc`.
    unsafe { free(block) }
}

fn update(change: impl FnOnce(&mut Counts)) {
    // An embedder's own tree may be dropped while its thread ends.
    _ = COUNTS.try_with(|counts| counts.borrow_mut().as_mut().map(change));
}

fn count(block: *mut c_void, size: usize) -> *mut c_void {
    if block.is_null() && size > 0 {
        std::process::abort();
    }
    update(|counts| counts.bytes += size as u64 + OVERHEAD);
    block
}
