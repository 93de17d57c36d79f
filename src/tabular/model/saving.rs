//! The table models in files.

use super::encoding::Encoding;
use super::fit::Pipeline;
use super::version_1::OldEncoding;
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
    fn unpack(archive: &Archive, outputs: usize, has_labels: bool) -> Result<Self> {
        let encoding: Encoding = match archive.description::<u64>("version")? {
            1 => archive.description::<OldEncoding>("encoding")?.migrate(has_labels),
            _ => archive.description("encoding")?,
        };
        let net = Network::unpack(archive)?;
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
        Ok(Self { pipeline: Pipeline::unpack(archive, classes.len(), true)?, classes })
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
        Ok(Self {
            pipeline: Pipeline::unpack(archive, 1, false)?,
            scale: archive.description("target_scale")?,
        })
    }

    saves!();
    loads!("Regressor");
}
