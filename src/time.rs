//! The clock behind time limits. WebAssembly has none but what its host lends.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

const HAS_CLOCK: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

static LENT: OnceLock<fn() -> Duration> = OnceLock::new();

/// Gives time limits a clock, which tells the time since any fixed moment. The first one stays.
///
/// Only `wasm32-unknown-unknown` needs it: there a time limit is refused without one. With `js-sys`, give
/// `|| Duration::from_secs_f64(js_sys::Date::now() / 1e3)`.
pub fn set_clock(now: fn() -> Duration) {
    _ = LENT.set(now);
}

/// The time since some fixed moment. Ask [`check_clock`] first.
pub(crate) fn now() -> Duration {
    static START: OnceLock<Instant> = OnceLock::new();
    match LENT.get() {
        Some(now) => now(),
        None if HAS_CLOCK => START.get_or_init(Instant::now).elapsed(),
        None => Duration::ZERO,
    }
}

pub(crate) fn check_clock(limit: Option<Duration>) -> Result<()> {
    match HAS_CLOCK || limit.is_none() || LENT.get().is_some() {
        true => Ok(()),
        false => {
            Err(Error::unsupported("a time limit in WebAssembly", "a clock; give one to compute::set_clock"))
        }
    }
}
