//! Each update rule follows its equations.

use ravine::*;

use crate::support::{assert_close, at_every_level, biases_after};

#[test]
fn adam_follows_its_equations() -> Result<()> {
    at_every_level(|| {
        let (targets, mut expected, mut m, mut v, mut w) = ([2.0, -1.0, 0.5], Vec::new(), 0.0, 0.0, 0.0_f64);
        for (t, target) in (1..).zip(targets) {
            (m, v) = (0.8 * m + 0.2 * (w - target), 0.99 * v + 0.01 * (w - target).powi(2));
            w -= 0.1
                * (m / (1.0 - 0.8_f64.powi(t)) / ((v / (1.0 - 0.99_f64.powi(t))).sqrt() + 1e-8) + 0.5 * w);
            expected.push(w);
        }
        assert_close(
            &biases_after(Adam::new(0.1)?.with_betas(0.8, 0.99)?.with_decay(0.5)?, &targets)?,
            &expected,
            1e-14,
        );
        Ok(())
    })
}

#[test]
fn rprop_grows_halves_and_waits() -> Result<()> {
    at_every_level(|| {
        assert_close(
            &biases_after(Rprop::new(0.1)?, &[9., 9., -9., -9., -9.])?,
            &[0.1, 0.22, 0.22, 0.16, 0.088],
            1e-15,
        );
        Ok(())
    })
}

#[test]
fn delta_bar_delta_raises_and_lowers_its_factor() -> Result<()> {
    at_every_level(|| {
        // The factors are 1.1, 1.2 and 1.08, and the gradients −10, −8.9 and 12.718.
        let expected = [1.1, 1.1 + 1.618, 1.1 + 1.618 + 0.809 - 0.108 * 12.718];
        assert_close(&biases_after(DeltaBarDelta::new(0.1, 0.5)?, &[10., 10., -10.])?, &expected, 1e-14);
        Ok(())
    })
}
