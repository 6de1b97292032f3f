//! The local time zone, of which WASI's C library knows nothing. `local-time.h` has QuickJS ask here.

use std::cell::{Cell, RefCell};

use rquickjs::{Object, Result};

use crate::define;
use crate::wasm_skill::runtime::services;

/// No zone of today changes its offset within one such span.
const SPAN_SECONDS: i64 = 15 * 60;

thread_local! {
    static ZONE: RefCell<Option<String>> = const { RefCell::new(None) };
    /// The latest span that was asked for, with its offset.
    static KNOWN: Cell<Option<(i64, i32)>> = const { Cell::new(None) };
}

pub fn add_to(native: &Object<'_>) -> Result<()> {
    define!(native, {
        "setZone": |name: Option<String>| {
            ZONE.set(name);
            KNOWN.set(None);
        },
        "zoneAt": |name: String, seconds: f64| zone_at(&name, seconds as i64),
    });
    Ok(())
}

/// The offset in seconds and the abbreviation, or nothing for a zone that is not known.
fn zone_at(name: &str, seconds: i64) -> String {
    let answer = services::ask("javascript/zone", format!("[{name:?},{seconds}]").as_bytes()).unwrap_or_default();
    String::from_utf8_lossy(&answer).into_owned()
}

// SAFETY: nothing else has this name.
#[unsafe(no_mangle)]
extern "C" fn sandbox_utc_offset(seconds: i64) -> i32 {
    let span = seconds.div_euclid(SPAN_SECONDS);
    let ask = |name: &String| zone_at(name, seconds).split(' ').next()?.parse().ok();
    let known = KNOWN.get().filter(|(earlier, _)| *earlier == span).map(|(_, offset)| offset);
    let offset = known.or_else(|| ZONE.with_borrow(|zone| zone.as_ref().and_then(ask))).unwrap_or(0);
    KNOWN.set(Some((span, offset)));
    offset
}
