//! The same net in the other precision.

use super::{IterativeNet, Net, Network};
use crate::error::Result;
use crate::real::Real;
use crate::topology::{Init, Topology};

impl<T: Real> Net<T> {
    pub(crate) fn in_precision<U: Real>(&self) -> Result<Net<U>> {
        let (blueprint, model) = (self.topology().blueprint().init(Init::Uniform(0.0)), &self.model);
        let topology = Topology::new(&blueprint, self.topology().kind, model.seed)?;
        let mut net = Net::new(&blueprint, topology, model.clock.clone(), model.seed)?;
        net.set_parameters(
            &self.parameters().into_iter().map(|value| U::of(value.as_f64())).collect::<Vec<_>>(),
        )?;
        net.model.has_diverged = model.has_diverged;
        Ok(net)
    }
}

macro_rules! can_be_cast {
    ($($Kind:ident)*) => {$(
        impl<T: Real> $Kind<T> {
            /// A copy in the precision `U`: `f32` to run faster, or `f64` to [check a gradient](crate::analysis::check_gradient).
            ///
            /// # Errors
            /// If a weight is not finite in that precision.
            pub fn cast<U: Real>(&self) -> Result<$Kind<U>> {
                self.in_precision().map($Kind)
            }
        }
    )*};
}

can_be_cast!(Network IterativeNet);
