//! The two precisions.

/// `f32` or `f64`: the type of a net's weights and states.
///
/// Settings such as step sizes, and results such as errors, are always `f64`.
pub trait Real: nalgebra::RealField + sealed::Sealed {
    /// The nearest value to `value`.
    fn of(value: f64) -> Self;

    /// The same value as an `f64`.
    fn as_f64(self) -> f64;
}

/// A [`Real`] as a value, for layout and planning, which are the same code for both.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Precision {
    Single,
    #[default]
    Double,
}

impl Precision {
    pub(crate) const fn of<T>() -> Self {
        if size_of::<T>() == size_of::<f32>() { Self::Single } else { Self::Double }
    }

    /// The bytes of a value.
    pub(crate) const fn size(self) -> usize {
        4 << self as usize
    }

    /// How many values fill a cache line, which is also the widest vector.
    pub(crate) const fn line(self) -> usize {
        16 >> self as usize
    }

    /// `columns` rounded up to whole cache lines.
    #[inline]
    pub(crate) const fn padded(self, columns: usize) -> usize {
        (columns + self.line() - 1) & !(self.line() - 1)
    }

    /// The distance between stored rows. A multiple of 1 KiB would send a column to a few cache sets only.
    #[inline]
    pub(crate) const fn stride_for(self, columns: usize) -> usize {
        let stride = self.padded(columns);
        if stride.is_multiple_of(16 * self.line()) { stride + self.line() } else { stride }
    }

    /// The nearest value of this precision.
    pub(crate) fn round(self, value: f64) -> f64 {
        if self == Self::Single { (value as f32).into() } else { value }
    }
}

mod sealed {
    pub trait Sealed: fearless_simd::SimdFloatElement {}

    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

impl Real for f32 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn as_f64(self) -> f64 {
        self.into()
    }
}

impl Real for f64 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn as_f64(self) -> f64 {
        self
    }
}
