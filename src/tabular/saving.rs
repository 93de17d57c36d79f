//! The table models in files.

use super::encoding::Encoding;
use super::fit::Pipeline;
use super::{Classifier, Regressor};
use crate::error::{Result, same_size};
use crate::files::{Archive, loads, saves};
use crate::net::Network;

impl Pipeline {
    #[inline]
    fn pack(&self, kind: &str) -> Archive {
        let mut archive = Archive::new(kind);
        self.net.pack_into(&mut archive);
        archive.describe("encoding", &self.encoding);
        archive
    }

    #[inline]
    fn unpack(archive: &Archive, outputs: usize) -> Result<Self> {
        let (encoding, net): (Encoding, _) = (archive.description("encoding")?, Network::unpack(archive)?);
        encoding.check(net.input_count())?;
        same_size("number of outputs of the saved net", outputs, net.output_count())?;
        Ok(Self { encoding, net })
    }
}

impl Classifier {
    #[inline]
    fn pack(&self) -> Archive {
        let mut archive = self.pipeline.pack("Classifier");
        archive.describe("classes", &self.classes);
        archive
    }

    #[inline]
    fn unpack(archive: &Archive) -> Result<Self> {
        let classes: Vec<String> = archive.description("classes")?;
        Ok(Self { pipeline: Pipeline::unpack(archive, classes.len())?, classes })
    }

    saves!();
    loads!("Classifier");
}

impl Regressor {
    #[inline]
    fn pack(&self) -> Archive {
        let mut archive = self.pipeline.pack("Regressor");
        archive.describe("target_scale", self.scale);
        archive
    }

    #[inline]
    fn unpack(archive: &Archive) -> Result<Self> {
        Ok(Self { pipeline: Pipeline::unpack(archive, 1)?, scale: archive.description("target_scale")? })
    }

    saves!();
    loads!("Regressor");
}
