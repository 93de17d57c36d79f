//! The table models in files.

use super::intervals::Errors;
use super::pipeline::Pipeline;
use super::{Classifier, Regressor, version_1};
use crate::error::{Result, same_size};
use crate::files::{Archive, loads, saves};
use crate::net::Network;

#[inline]
fn is_version_1(archive: &Archive) -> Result<bool> {
    Ok(archive.description::<u64>("version")? == 1)
}

impl Pipeline {
    #[inline]
    fn pack(&self, kind: &str) -> Archive {
        let mut archive = Archive::new(kind);
        self.net.pack_into(&mut archive);
        archive.describe("encoder", &self.encoder);
        archive.describe("held_out", self.held_out);
        archive
    }

    #[inline]
    fn unpack(archive: &Archive, outputs: usize, has_labels: bool) -> Result<Self> {
        let net = Network::unpack(archive)?;
        let pipeline = if is_version_1(archive)? {
            archive.description::<version_1::Encoding>("encoding")?.migrate(&net, has_labels)?
        } else {
            Self { encoder: archive.description("encoder")?, net, held_out: archive.description("held_out")? }
        };
        pipeline.encoder.check(pipeline.net.input_count())?;
        same_size("number of outputs of the saved net", outputs, pipeline.net.output_count())?;
        Ok(pipeline)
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
        archive.describe("bounds", self.bounds);
        archive.describe("errors", &self.errors);
        archive
    }

    #[inline]
    fn unpack(archive: &Archive) -> Result<Self> {
        let (bounds, errors) = match is_version_1(archive)? {
            true => ((f64::MIN, f64::MAX), Errors::default()),
            false => (archive.description("bounds")?, archive.description("errors")?),
        };
        Ok(Self {
            pipeline: Pipeline::unpack(archive, 1, false)?,
            scale: archive.description("target_scale")?,
            bounds,
            errors,
        })
    }

    saves!();
    loads!("Regressor");
}
