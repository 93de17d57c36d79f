//! The sparse coder in files.

use super::{Map, SparseCoder};
use crate::files::{Archive, loads, saves};
use crate::{Real, Result};

impl<T: Real> SparseCoder<T> {
    fn pack(&self) -> Archive {
        let mut archive = Archive::new("SparseCoder");
        archive.describe("map", self.map());
        archive.describe("encoder", self.encoder());
        archive.describe("inputs", self.input_count());
        let shape = [self.map().neurons(), self.input_count()];
        archive.put("weights", &shape, self.weights().transpose().as_slice());
        archive
    }

    fn unpack(archive: &Archive) -> Result<Self> {
        let (map, inputs): (Map, usize) = (archive.description("map")?, archive.description("inputs")?);
        let weights = archive.take("weights", &[map.neurons(), inputs])?;
        Self::from_unit_rows(inputs, map, &weights)?.with_encoder(archive.description("encoder")?)
    }

    saves!();
    loads!("SparseCoder");
}
