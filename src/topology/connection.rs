//! The weights from one layer to another, as users describe them.

use nalgebra::DMatrix;
use rand::seq::SliceRandom;

use super::{Init, Link};
use crate::error::{Allowed, Error, Result, same_size};
use crate::random::Random;

/// Which units of two layers are joined.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Wiring {
    /// Every unit to every unit. Within one layer, that includes each unit to itself.
    #[default]
    Full,
    /// Within one layer, every unit to every other.
    Others,
    /// Each unit to the one in its place, in a layer of the same size.
    OneToOne,
    /// Both layers are cut into this many equal groups, and each group feeds only its counterpart.
    Groups(usize),
    /// This share of all possible connections, rounded, chosen from the net's seed.
    Random(f64),
    /// One row per receiving unit and one column per sending unit, `true` where they are joined. A gated layer has
    /// rows for each gate.
    Mask(DMatrix<bool>),
}

/// The weights from one layer to another, or within one layer.
///
/// ```
/// use ravine::{Blueprint, Connection, Layer, Network, Wiring};
///
/// // The report's 10-10of10-10 net: each output has ten hidden units of its own.
/// let blueprint = Blueprint::new([Layer::input("in", 10), Layer::hidden("mid", 100), Layer::output("out", 10)])
///     .connect("in", "mid")
///     .connection(Connection::new("mid", "out").wiring(Wiring::Groups(10)));
/// let net: Network = Network::new(&blueprint, 0)?;
/// assert_eq!(net.unit("out", 3)?.fan_in(), 10);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Connection {
    pub(crate) from: String,
    pub(crate) to: String,
    pub(crate) wiring: Wiring,
    pub(crate) symmetric: bool,
    /// `None` leaves it to the net.
    pub(crate) immediate: Option<bool>,
    pub(crate) frozen: bool,
    pub(crate) init: Option<Init>,
}

impl Connection {
    /// Joins every unit of the layer named `from` to every unit of `to`.
    pub fn new(from: &str, to: &str) -> Self {
        let (from, to) = (from.into(), to.into());
        Self { from, to, wiring: Wiring::Full, symmetric: false, immediate: None, frozen: false, init: None }
    }

    /// Joins only some of the units. The other weights stay at zero, whatever the optimizer does.
    pub fn wiring(self, wiring: Wiring) -> Self {
        Self { wiring, ..self }
    }

    /// In an iterative net, also joins the units the other way, with `w_ij = w_ji` as one parameter.
    /// Its gradient is the sum over both directions.
    pub fn symmetric(self) -> Self {
        Self { symmetric: true, ..self }
    }

    /// In an iterative net, carries this tick's states, not the last tick's. The way back of a
    /// [symmetric](Self::symmetric) connection keeps its delay. Inputs arrive at once, unless they [lag](crate::Layer::lagging).
    pub fn immediate(self) -> Self {
        Self { immediate: Some(true), ..self }
    }

    /// In an iterative net, carries the last tick's states. That is the default, unless the net has a
    /// [recurrent](crate::Layer::recurrent) or gated layer.
    pub fn delayed(self) -> Self {
        Self { immediate: Some(false), ..self }
    }

    /// Keeps training from changing these weights. See [`Net::set_frozen`](crate::Net::set_frozen).
    pub fn frozen(self) -> Self {
        Self { frozen: true, ..self }
    }

    /// Draws these weights differently from the [rest](crate::Blueprint::init).
    pub fn init(self, init: Init) -> Self {
        Self { init: Some(init), ..self }
    }

    pub(crate) fn error(&self, problem: &'static str) -> Error {
        Error::Connection { from: self.from.clone(), to: self.to.clone(), problem }
    }

    /// The wiring as a [`Wiring::Mask`], or `None` if it is full.
    pub(crate) fn mask(
        &self,
        link: &Link,
        gates: usize,
        random: &mut Random,
    ) -> Result<Option<DMatrix<bool>>> {
        let what = |part: &str| format!("{part} of the connection from {:?} to {:?}", self.from, self.to);
        let (&Link { senders, receivers, .. }, mirrored) = (link, self.symmetric && self.from == self.to);
        let units = receivers / gates;
        let mask = match &self.wiring {
            Wiring::Full => return Ok(None),
            Wiring::Others if self.from != self.to => {
                return Err(self.error("needs one layer for Wiring::Others"));
            }
            Wiring::Others => DMatrix::from_fn(receivers, senders, |j, i| i != j % units),
            Wiring::OneToOne if senders != units => {
                return Err(self.error("needs layers of one size for Wiring::OneToOne"));
            }
            Wiring::OneToOne => DMatrix::from_fn(receivers, senders, |j, i| i == j % units),
            &Wiring::Groups(groups) => {
                if !(senders.is_multiple_of(groups) && units.is_multiple_of(groups)) {
                    let expected = format!("a number that divides both {senders} and {units}");
                    return Err(Error::range(what("groups"), expected, groups as f64));
                }
                DMatrix::from_fn(receivers, senders, |j, i| {
                    i / (senders / groups) == j % units / (units / groups)
                })
            }
            &Wiring::Random(density) => {
                Allowed::ZeroToOne.check(what("density"), density)?;
                let is_drawn = |&(j, i): &(usize, usize)| !mirrored || i <= j;
                let pairs =
                    || (0..senders).flat_map(|i| (0..receivers).map(move |j| (j, i))).filter(is_drawn);
                let mut joined = vec![false; pairs().count()];
                let count = (density * joined.len() as f64).round() as usize;
                joined[..count].fill(true);
                joined.shuffle(random);
                let mut mask = DMatrix::from_element(receivers, senders, false);
                for ((j, i), joined) in pairs().zip(joined) {
                    mask[(j, i)] = joined;
                    if mirrored {
                        mask[(i, j)] = joined;
                    }
                }
                mask
            }
            Wiring::Mask(mask) => {
                same_size(what("rows (receiving units) in the mask"), receivers, mask.nrows())?;
                same_size(what("columns (sending units) in the mask"), senders, mask.ncols())?;
                mask.clone()
            }
        };
        if mirrored && mask != mask.transpose() {
            return Err(self.error("is symmetric, but its mask is not"));
        }
        Ok(Some(mask))
    }
}
