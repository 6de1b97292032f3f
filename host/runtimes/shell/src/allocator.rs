//! Keeps small blocks that were freed, for the next request of their size. The line tools make several for each line.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::{self, null_mut};

/// Sizes are rounded up to a multiple of this, which is also the alignment of every small block.
const STEP: usize = 16;
const SIZES: usize = 32;
/// Of each size, so that at most 17 MB are kept from other uses.
const MAX_KEPT: u32 = 2048;

/// Each block starts with the address of the next.
struct Kept {
    first: Cell<*mut u8>,
    count: Cell<u32>,
}

struct Recycler([Kept; SIZES]);

#[global_allocator]
static RECYCLER: Recycler = Recycler([const { Kept { first: Cell::new(null_mut()), count: Cell::new(0) } }; SIZES]);

// SAFETY: the component has one thread.
unsafe impl Sync for Recycler {}

impl Recycler {
    /// Where blocks for `layout` are kept, and the layout that all of those have.
    #[inline(always)]
    fn kept(&self, layout: Layout) -> Option<(&Kept, Layout)> {
        let index = layout.size().wrapping_sub(1) / STEP;
        let kept = self.0.get(index).filter(|_| layout.align() <= STEP)?;
        // SAFETY: `STEP` is a power of two, and the size is small.
        Some((kept, unsafe { Layout::from_size_align_unchecked((index + 1) * STEP, STEP) }))
    }
}

// SAFETY: each small block comes from `System` with the layout of its size, and goes back with the same. While it is
// kept, nothing else refers to it, and it is large and aligned enough for an address.
unsafe impl GlobalAlloc for Recycler {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: see above. The caller gives a size other than zero.
        unsafe {
            let Some((kept, rounded)) = self.kept(layout) else { return System.alloc(layout) };
            let block = kept.first.get();
            if block.is_null() {
                return System.alloc(rounded);
            }
            kept.first.set(block.cast::<*mut u8>().read());
            kept.count.set(kept.count.get() - 1);
            block
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: see above. The caller gives a block that `alloc` made for `layout`.
        unsafe {
            match self.kept(layout) {
                Some((kept, _)) if kept.count.get() < MAX_KEPT => {
                    block.cast::<*mut u8>().write(kept.first.replace(block));
                    kept.count.set(kept.count.get() + 1);
                }
                Some((_, rounded)) => System.dealloc(block, rounded),
                None => System.dealloc(block, layout),
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as for `dealloc`, and the caller gives a size that is valid with this alignment.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            match (self.kept(layout), self.kept(wanted)) {
                (None, None) => System.realloc(block, layout, size),
                (Some((_, old)), Some((_, new))) if old == new => block,
                _ => {
                    let moved = self.alloc(wanted);
                    if !moved.is_null() {
                        ptr::copy_nonoverlapping(block, moved, layout.size().min(size));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}
