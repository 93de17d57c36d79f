//! The run-time choice of vector instructions.

use std::cell::Cell;
use std::fmt;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use fearless_simd::{Level, Simd};

use super::catalogue::Registers;

/// A set of vector instructions. The best one that the processor offers is chosen at run time.
///
/// The level changes the low bits of results. To get the same bits on unlike machines, [`limit`] them all
/// to a level that they share.
///
/// ```
/// use ravine::compute::SimdLevel;
///
/// assert!(SimdLevel::available().contains(&SimdLevel::current()));
/// ```
///
/// [`limit`]: SimdLevel::limit
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum SimdLevel {
    /// What every processor of the target has: SSE2 on x86-64, 128-bit vectors in WebAssembly that is built with
    /// `simd128`, and plain loops where there are no vectors.
    Portable,
    /// 128-bit vectors on 64-bit Arm.
    Neon,
    /// 256-bit vectors with fused multiply-add.
    Avx2,
    /// 512-bit vectors, from Ice Lake and Zen 4 on.
    Avx512,
}

/// The level of the process, as a `u8` that may have these flags. It only ever holds a level that the processor has.
static DEFAULT: AtomicU8 = AtomicU8::new(UNDETECTED);
const UNDETECTED: u8 = 4;
/// Some workspace has a level of its own. Until then, no kernel spends time asking its thread.
const MAY_DIFFER: u8 = 8;

thread_local! {
    /// The level of the workspace in use, if that has its own. The processor has it too.
    static CHOSEN: Cell<Option<SimdLevel>> = const { Cell::new(None) };
}

impl SimdLevel {
    /// The level in use.
    #[inline(always)]
    pub fn current() -> Self {
        match DEFAULT.load(Relaxed) {
            3 => Self::Avx512,
            2 => Self::Avx2,
            _ => Self::ask(),
        }
    }

    #[inline(never)]
    fn ask() -> Self {
        if DEFAULT.load(Relaxed) & UNDETECTED != 0 {
            // Another thread may have set a limit meanwhile, and that one stands.
            let best = Self::available()[0] as u8;
            let _ = DEFAULT.fetch_update(Relaxed, Relaxed, |old| {
                (old & UNDETECTED != 0).then_some(old & MAY_DIFFER | best)
            });
        }
        let all = [Self::Portable, Self::Neon, Self::Avx2, Self::Avx512];
        CHOSEN.get().unwrap_or(all[usize::from(DEFAULT.load(Relaxed) % UNDETECTED)])
    }

    /// The levels that this processor can run, best first.
    pub fn available() -> Vec<Self> {
        match Level::new() {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(_) => vec![Self::Avx512, Self::Avx2, Self::Portable],
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(_) => vec![Self::Avx2, Self::Portable],
            #[cfg(target_arch = "aarch64")]
            Level::Neon(_) => vec![Self::Neon],
            _ => vec![Self::Portable],
        }
    }

    /// From now on, uses no better level than `self`, except in a [`Workspace`](super::Workspace) that has its own.
    /// Call it before any net is running.
    pub fn limit(self) {
        let _ = DEFAULT.fetch_update(Relaxed, Relaxed, |old| Some(old & MAY_DIFFER | self.or_lower() as u8));
    }

    /// The best level up to this one that the processor has, or else its lowest.
    fn or_lower(self) -> Self {
        let available = Self::available();
        available.iter().copied().find(|&level| level <= self).unwrap_or(available[available.len() - 1])
    }

    /// The level for a workspace that asks for this one.
    pub(super) fn for_workspace(self) -> Self {
        DEFAULT.fetch_or(MAY_DIFFER, Relaxed);
        self.or_lower()
    }

    /// Takes a level that the processor has, and returns the earlier choice.
    pub(super) fn choose_for_thread(level: Option<Self>) -> Option<Self> {
        CHOSEN.replace(level)
    }
}

impl fmt::Display for SimdLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Portable => "portable",
            Self::Neon => "NEON",
            Self::Avx2 => "AVX2",
            Self::Avx512 => "AVX-512",
        })
    }
}

/// Evaluates `$work` with `$simd` bound to the token of the current level. Unlike `fearless_simd`'s own macro,
/// it honours [`SimdLevel::limit`], and leaves out SSE4.2, which would add to the build and not to the speed.
macro_rules! with_token {
    ($simd:ident => $work:expr) => {{
        #[cfg(target_arch = "x86_64")]
        match $crate::kernel::level::Token::current() {
            $crate::kernel::level::Token::Avx512($simd) => $work,
            $crate::kernel::level::Token::Avx2($simd) => $work,
            $crate::kernel::level::Token::Sse2($simd) => $work,
        }
        #[cfg(not(target_arch = "x86_64"))]
        {
            fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $work)
        }
    }};
}
pub(super) use with_token;

/// [`with_token`], with `$work` compiled for that level's instructions.
macro_rules! dispatch {
    ($simd:ident => $work:expr) => {
        $crate::kernel::level::with_token!($simd => $crate::kernel::level::enter($simd, #[inline(always)] || $work))
    };
}
pub(super) use dispatch;

#[cfg(target_arch = "x86_64")]
pub(super) enum Token {
    Avx512(fearless_simd::Avx512),
    Avx2(fearless_simd::Avx2),
    Sse2(fearless_simd::Sse2),
}

#[cfg(target_arch = "x86_64")]
impl Token {
    #[inline(always)]
    pub(super) fn current() -> Self {
        // SAFETY: the current level is one that the processor has, and every x86-64 has SSE2.
        unsafe {
            match SimdLevel::current() {
                SimdLevel::Avx512 => Self::Avx512(fearless_simd::Avx512::assume_supported()),
                SimdLevel::Avx2 => Self::Avx2(fearless_simd::Avx2::assume_supported()),
                _ => Self::Sse2(fearless_simd::Sse2::assume_supported()),
            }
        }
    }
}

/// The lowest level needs no function of its own, but inlined it would make every caller save its registers.
#[inline(always)]
pub(super) fn enter<S: Simd, R>(simd: S, work: impl FnOnce() -> R) -> R {
    #[inline(never)]
    fn apart<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    if const { matches!(Registers::of::<S>(), Registers::Basic) } {
        apart(work)
    } else {
        simd.vectorize(work)
    }
}
