//! One vector of values, with the arithmetic of a number.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use fearless_simd::prelude::*;
use fearless_simd::{ExtractToken, SimdFloatElement};

use crate::real::Real;

/// Its maximum and minimum return their second operand if either is NaN. Elsewhere that is not assured.
const IS_X86: bool = cfg!(target_arch = "x86_64");

/// A precision together with a vector width. Formulas are generic over it, and never name one.
pub trait Width: sealed::Parts {}

pub(super) mod sealed {
    use super::{Real, Simd, SimdFloat};

    pub trait Parts: Copy {
        type Simd: Simd;
        type Real: Real;
        type Vector: SimdFloat<Self::Simd, Element = Self::Real>;
    }
}

impl<S: Simd, T: Real> sealed::Parts for (S, T) {
    type Simd = S;
    type Real = T;
    type Vector = <T as SimdFloatElement>::Native<S>;
}

impl<S: Simd, T: Real> Width for (S, T) {}

/// The values in a vector, at the level of this token.
#[inline(always)]
pub(super) fn width_of<S: Simd, T: Real>(_: S) -> usize {
    Lanes::<(S, T)>::LEN
}

/// Several neighbouring values of a [`View`](crate::extend::View), which a [`lanewise!`](crate::lanewise) formula
/// treats as one number.
///
/// `+`, `-`, `*` and `/` work between lanes, and between lanes and an `f64`. A NaN comes out of every
/// function that it goes into, so that divergence is never hidden.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Lanes<W: Width>(pub(super) W::Vector);

impl<W: Width> Lanes<W> {
    pub(crate) const LEN: usize = <W::Vector as SimdBase<W::Simd>>::LEN;

    #[inline(always)]
    pub(super) fn splat(simd: W::Simd, value: W::Real) -> Self {
        Self(W::Vector::splat(simd, value))
    }

    /// # Safety
    /// `LEN` values from `from` on must be readable.
    #[inline(always)]
    pub(super) unsafe fn load(_: W::Simd, from: *const W::Real) -> Self {
        const { assert!(size_of::<Self>() == Self::LEN * size_of::<W::Real>()) };
        // SAFETY: the caller's promise. A vector is its numbers and a token without bytes, which the caller has shown.
        unsafe { from.cast::<Self>().read_unaligned() }
    }

    /// # Safety
    /// `LEN` values from `to` on must be writable, and in use by no other thread.
    #[inline(always)]
    pub(super) unsafe fn store(self, to: *mut W::Real) {
        // SAFETY: the caller's promise.
        unsafe { to.cast::<Self>().write_unaligned(self) }
    }

    /// `value` in every lane.
    #[inline(always)]
    pub fn constant(self, value: f64) -> Self {
        Self::splat(self.0.token(), Real::of(value))
    }

    /// `self * a + b`, rounded once where the processor can.
    #[inline(always)]
    pub fn mul_add(self, a: impl Operand<W>, b: impl Operand<W>) -> Self {
        Self(self.0.mul_add(a.like(self).0, b.like(self).0))
    }

    /// `then` in the lanes where `self > limit`, and `otherwise` in the rest.
    #[inline(always)]
    pub fn if_above(self, limit: impl Operand<W>, then: impl Operand<W>, otherwise: impl Operand<W>) -> Self {
        Self(self.0.simd_gt(limit.like(self).0).select(then.like(self).0, otherwise.like(self).0))
    }

    /// `then` in the lanes where `self < limit`, and `otherwise` in the rest.
    #[inline(always)]
    pub fn if_below(self, limit: impl Operand<W>, then: impl Operand<W>, otherwise: impl Operand<W>) -> Self {
        limit.like(self).if_above(self, then, otherwise)
    }

    /// The greater of `self` and `floor`.
    #[inline(always)]
    pub fn max(self, floor: impl Operand<W>) -> Self {
        if IS_X86 { Self(floor.like(self).0.max(self.0)) } else { self.if_below(floor, floor, self) }
    }

    /// The lesser of `self` and `ceiling`.
    #[inline(always)]
    pub fn min(self, ceiling: impl Operand<W>) -> Self {
        if IS_X86 { Self(ceiling.like(self).0.min(self.0)) } else { self.if_above(ceiling, ceiling, self) }
    }

    /// The magnitude.
    #[inline(always)]
    pub fn abs(self) -> Self {
        Self(self.0.abs())
    }

    /// The square root.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self(self.0.sqrt())
    }

    /// Rounds away whatever is below about 1e-30 in `f32`, or 1e-290 in `f64`, so that a fading value and its
    /// products never go subnormal. Many processors are a hundred times slower on subnormal numbers.
    #[inline(always)]
    pub fn flush(self) -> Self {
        let offset = if Self::SINGLE { 1e-23 } else { 1e-274 };
        self + offset - offset
    }

    pub(super) const SINGLE: bool = size_of::<W::Real>() == 4;
}

/// Lanes, or an `f64` that stands for itself in every lane.
pub trait Operand<W: Width>: Copy {
    /// Itself as lanes of the same width as `other`.
    fn like(self, other: Lanes<W>) -> Lanes<W>;
}

impl<W: Width> Operand<W> for Lanes<W> {
    #[inline(always)]
    fn like(self, _: Lanes<W>) -> Lanes<W> {
        self
    }
}

impl<W: Width> Operand<W> for f64 {
    #[inline(always)]
    fn like(self, other: Lanes<W>) -> Lanes<W> {
        other.constant(self)
    }
}

macro_rules! operator {
    ($Operator:ident $method:ident, $Assign:ident $assign:ident) => {
        impl<W: Width, O: Operand<W>> $Operator<O> for Lanes<W> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: O) -> Self {
                Self($Operator::$method(self.0, other.like(self).0))
            }
        }

        impl<W: Width> $Operator<Lanes<W>> for f64 {
            type Output = Lanes<W>;

            #[inline(always)]
            fn $method(self, other: Lanes<W>) -> Lanes<W> {
                $Operator::$method(other.constant(self), other)
            }
        }

        impl<W: Width, O: Operand<W>> $Assign<O> for Lanes<W> {
            #[inline(always)]
            fn $assign(&mut self, other: O) {
                *self = $Operator::$method(*self, other);
            }
        }
    };
}

operator!(Add add, AddAssign add_assign);
operator!(Sub sub, SubAssign sub_assign);
operator!(Mul mul, MulAssign mul_assign);
operator!(Div div, DivAssign div_assign);

impl<W: Width> Neg for Lanes<W> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}
