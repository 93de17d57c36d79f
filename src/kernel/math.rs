//! The exponential and its relatives on lanes, to a few units in the last place and without tables.
//!
//! They share one reduction, `eˣ = 2ⁿ·eʳ` with `|r| ≤ ½ ln 2`, and one Padé approximant,
//! `eʳ ≈ (even + odd) / (even − odd)`. The logistic and tanh have to divide anyway, so each folds that
//! quotient into its own and costs a single division.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LOG2_E, SQRT_2};

use fearless_simd::prelude::*;

use super::lanes::{Lanes, Width};

/// `eˣ = power · (even + r·odd) / (even − r·odd)`.
struct Reduced<W: Width> {
    power: Lanes<W>,
    r: Lanes<W>,
    even: Lanes<W>,
    odd: Lanes<W>,
}

impl<W: Width> Lanes<W> {
    const FRACTION_BITS: u32 = if Self::SINGLE { 23 } else { 52 };
    const EXPONENT_BIAS: f64 = if Self::SINGLE { 127.0 } else { 1023.0 };
    /// Adding this to a small number rounds it, and leaves the result in the low bits of the sum.
    const ROUNDER: f64 = (1_u64 << Self::FRACTION_BITS) as f64;
    /// The leading bits of ln 2, few enough that their product with any exponent is exact.
    const LN_2_HEAD: f64 = 0.693359375;
    const LN_2_TAIL: f64 = -2.121_944_400_546_905_8e-4;

    /// `fearless_simd`'s own `to_bits` and `from_bits` are not always inlined.
    #[inline(always)]
    fn bits(self) -> <W::Vector as SimdFloat<W::Simd>>::Bits {
        self.0.bitcast()
    }

    /// Reduces `e` to the power of `sign·self`. If the sign is −1, `r` is negated too.
    #[inline(always)]
    fn reduce(self, sign: f64) -> Reduced<W> {
        // At the two ends the exponent's bits are all zeros and all ones, which make 0 and infinity.
        let (least, most) = (-Self::EXPONENT_BIAS * LN_2, (Self::EXPONENT_BIAS + 1.0) * LN_2);
        let x = if sign > 0.0 { self.max(least).min(most) } else { self.max(-most).min(-least) };
        let shifted = x.mul_add(sign * LOG2_E, Self::ROUNDER + Self::EXPONENT_BIAS);
        let n = shifted - (Self::ROUNDER + Self::EXPONENT_BIAS);
        let power = Self((shifted.bits() << Self::FRACTION_BITS).bitcast());
        // Eight lanes of `f32` imply a fused multiply-add, with which one rounded ln 2 is close enough.
        let r = match Self::SINGLE && Self::LEN >= 8 {
            true => n.mul_add(-sign * LN_2, x),
            false => n.mul_add(-sign * Self::LN_2_TAIL, n.mul_add(-sign * Self::LN_2_HEAD, x)),
        };
        let square = r * r;
        let (even, odd) = if Self::SINGLE {
            (square.polynomial([1.0, 1.0 / 10.0]), square.polynomial([1.0 / 2.0, 1.0 / 120.0]))
        } else {
            (
                square.polynomial([1.0, 5.0 / 44.0, 1.0 / 792.0, 1.0 / 665_280.0]),
                square.polynomial([1.0 / 2.0, 1.0 / 66.0, 1.0 / 15_840.0]),
            )
        };
        Reduced { power, r, even, odd }
    }

    /// Horner's rule, with the constant term first.
    #[inline(always)]
    fn polynomial<const N: usize>(self, coefficients: [f64; N]) -> Self {
        let mut sum = self.constant(coefficients[N - 1]);
        for power in (0..N - 1).rev() {
            sum = sum.mul_add(self, coefficients[power]);
        }
        sum
    }

    /// `eˣ`. Within a factor of 2 of the normal numbers' limits it may already give 0 or infinity.
    #[inline(always)]
    pub fn exp(self) -> Self {
        let Reduced { power, r, even, odd } = self.reduce(1.0);
        power * (r.mul_add(odd, even) / (-r).mul_add(odd, even))
    }

    /// `1 / (1 + e⁻ˣ)`.
    #[inline(always)]
    pub fn logistic(self) -> Self {
        let Reduced { power, r, even, odd } = self.reduce(-1.0);
        let below = r.mul_add(odd, even);
        below / power.mul_add((-r).mul_add(odd, even), below)
    }

    /// The hyperbolic tangent.
    #[inline(always)]
    pub fn tanh(self) -> Self {
        // Past 20 the result is 1 in both precisions. This form does not cancel near 0, where `power` is 1.
        let Reduced { power, r, even, odd } = (self.max(-20.0).min(20.0) * 2.0).reduce(1.0);
        let (less, more, odd) = (power - 1.0, power + 1.0, r * odd);
        (less.mul_add(even, more * odd) / more.mul_add(even, less * odd)).max(-1.0).min(1.0)
    }

    /// The standard normal distribution function `Φ`, and its density.
    #[inline(always)]
    pub(crate) fn normal(self) -> (Self, Self) {
        let (bell, t) = ((self * self * -0.5).exp(), 4.0 / (4.0 + self.abs()));
        let u = t.mul_add(2.0, -1.0);
        let tail =
            bell * t * if Self::SINGLE { u.polynomial(TAIL_SINGLE) } else { u.polynomial(TAIL_DOUBLE) };
        (self.if_above(0.0, 1.0 - tail, tail), bell * (FRAC_2_SQRT_PI * SQRT_2 / 4.0))
    }

    /// The natural logarithm of a normal, positive number. Zero and subnormal numbers give minus infinity.
    #[inline(always)]
    pub fn ln(self) -> Self {
        // x = 2ⁿ·m with m between 1/√2 and √2, and ln m = 2·atanh((m − 1) / (m + 1)).
        let one = self.constant(1.0).bits();
        let moved = self.bits() + (one - self.constant(SQRT_2 / 2.0).bits());
        let exponent = moved >> Self::FRACTION_BITS;
        let m = Self((self.bits() + one - (exponent << Self::FRACTION_BITS)).bitcast());
        let n = Self((exponent | self.constant(Self::ROUNDER).bits()).bitcast())
            - (Self::ROUNDER + Self::EXPONENT_BIAS);
        let s = (m - 1.0) / (m + 1.0);
        let series = match Self::SINGLE {
            true => (s * s).polynomial(const { atanh_series::<5>() }),
            false => (s * s).polynomial(const { atanh_series::<10>() }),
        };
        let ln = n.mul_add(LN_2, s * series);
        let least = if Self::SINGLE { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
        let most = if Self::SINGLE { f32::MAX.into() } else { f64::MAX };
        let small = self.if_below(0.0, f64::NAN, f64::NEG_INFINITY);
        self.if_below(least, small, self.if_below(most, ln, self))
    }
}

/// Chebyshev fits of `Φ(−x)·e^(x²/2) / t` in `2t − 1`, where `t = 4 / (4 + x)`, as far as `Φ` is a normal number.
pub(crate) const TAIL_SINGLE: [f64; 10] = [
    0.18882128458069306,
    0.1519741545705673,
    0.09678417102144314,
    0.04663067122749698,
    0.015101672182451318,
    0.0018823126757746566,
    -0.0008815459250975092,
    -0.00039307946986064075,
    5.031543257101168e-05,
    3.0046100275360904e-05,
];
const TAIL_DOUBLE: [f64; 22] = [
    0.18882128260393788,
    0.15197416049297274,
    0.09678435018555112,
    0.0466304644899434,
    0.01509914372284383,
    0.0018850472407764675,
    -0.0008699230936025637,
    -0.0004077046013979807,
    3.3336090869307535e-05,
    5.777363087424801e-05,
    -4.771044063780186e-07,
    -8.785682185583872e-06,
    1.7915387047869368e-07,
    1.4785950202586915e-06,
    -1.5693555854244134e-07,
    -2.5272891055186513e-07,
    6.635897864914938e-08,
    3.587518516939577e-08,
    -1.8871021986326752e-08,
    -1.8189548414198709e-09,
    2.9446231454085126e-09,
    -5.494082731493365e-10,
];

/// `2·atanh(s) / s` in powers of `s²`.
const fn atanh_series<const N: usize>() -> [f64; N] {
    let mut terms = [0.0; N];
    let mut k = 0;
    while k < N {
        terms[k] = 2.0 / (2 * k + 1) as f64;
        k += 1;
    }
    terms
}
