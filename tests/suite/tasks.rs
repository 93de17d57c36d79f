//! The report's tasks.

use ravine::rand::SeedableRng;
use ravine::*;

use crate::support::{assert_close, assert_refused};

#[test]
fn tasks_have_their_stated_form() -> Result<()> {
    let random = &mut Random::seed_from_u64(1);
    let all = tasks::random_pairs::<f64>(16, 4, random)?;
    assert!((0..16).all(|a| (0..a).all(|b| all.input(a) != all.input(b))));
    assert_refused!(tasks::random_pairs::<f64>(17, 4, random), Error::TooLarge { .. }, "at most 16");
    assert_eq!(tasks::encoder::<f64>(3)?.target(1), [tasks::OFF, tasks::ON, tasks::OFF]);

    // With all weights 0 the output is 0.5, so each of the 55 targets is off by 0.4.
    let net: IterativeNet =
        IterativeNet::new(&Blueprint::layered(&[10, 5, 1]).init(Init::Uniform(0.0)), 11, 0)?;
    assert_close(&[net.error(&tasks::variable_delay(10)?)?], &[55.0 * 0.08], 1e-14);
    for track in (0..50).map(|_| tasks::Track::random(random)) {
        assert_eq!(tasks::riser_probability(&track.clean()) > 0.5, track.is_riser());
    }
    Ok(())
}
