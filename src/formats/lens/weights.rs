//! Lens's weight files.

use std::io::{Read, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::error::{Allowed, Error, Result, same_size};
use crate::files::{Content, replace_file};
use crate::net::Net;
use crate::optim::OptimizerState;
use crate::real::Real;
use crate::topology::{LayerKind, PerUnit, Topology};

const COOKIE: u32 = 0x5555_5556;
const OLD_COOKIE: u32 = 0x5555_5555;

/// The weights in a Lens file (`.wt`): text or binary, old or new, and perhaps gzipped.
///
/// A file has no names or shapes. It lists the layers in their order, each unit by unit: its bias, and then its links in
/// the order of the connections. So declare those in the order in which Lens was given them.
///
/// ```
/// use ravine::{Network, formats::LensWeights};
///
/// let mut net: Network = Network::layered(&[2, 1], 0)?;
/// LensWeights::read("3  0.5 -1 2".as_bytes())?.load_into(&mut net)?;
/// assert_eq!((net.biases("output")?[0], net.weights("input", "output")?[1]), (0.5, 2.0));
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LensWeights {
    file: String,
    /// For each link: its weight, and perhaps its last change and its delta-bar-delta multiplier.
    values: Vec<f32>,
    per_link: usize,
    updates: u32,
}

impl LensWeights {
    /// Reads a file.
    ///
    /// # Errors
    /// If it cannot be read, holds more or fewer values than it says, or has one that is not finite.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse(Content::open(path.as_ref())?)
    }

    /// Reads a stream. It fails in the same ways.
    pub fn read(reader: impl Read) -> Result<Self> {
        Self::parse(Content::read("Lens weights", reader)?)
    }

    #[cfg_attr(not(debug_assertions), inline)]
    fn parse(content: Content) -> Result<Self> {
        let (words, rest) = content.bytes.as_chunks();
        let ([links, per_link, updates], values) =
            match (words.first().copied().map(u32::from_be_bytes), words) {
                (Some(COOKIE | OLD_COOKIE), _) if !rest.is_empty() => {
                    return Err(
                        content.error("whole numbers of 4 bytes", "a file that is cut short or altered")
                    );
                }
                (Some(COOKIE), [_, links, per_link, updates, values @ ..]) => {
                    ([*links, *per_link, *updates].map(u32::from_be_bytes), from_binary(values))
                }
                (Some(OLD_COOKIE), [_, links, bytes, values @ ..]) if u32::from_be_bytes(*bytes) % 4 == 0 => {
                    ([u32::from_be_bytes(*links), u32::from_be_bytes(*bytes) / 4, 0], from_binary(values))
                }
                (Some(COOKIE | OLD_COOKIE), _) => {
                    return Err(content.error("a whole header", "one that is cut short or altered"));
                }
                _ => from_text(&content)?,
            };
        if !(1..=3).contains(&per_link) {
            return Err(content.error("1 to 3 values for each link", per_link));
        }
        if values.len() as u64 != u64::from(links) * u64::from(per_link) {
            return Err(content
                .error(format!("{links} links of {per_link} values"), format!("{} values", values.len())));
        }
        let per_link = per_link as usize;
        match values.iter().position(|value| !value.is_finite()) {
            Some(at) => Err(content.error(format!("finite values for link {}", at / per_link), values[at])),
            None => Ok(Self { file: content.name, values, per_link, updates }),
        }
    }

    /// The number of links, biases included.
    pub fn link_count(&self) -> usize {
        self.values.len() / self.per_link
    }

    /// Their weights, in the file's order.
    pub fn weights(&self) -> Vec<f32> {
        self.values.iter().copied().step_by(self.per_link).collect()
    }

    /// Replaces all of a net's weights and biases, frozen ones too.
    ///
    /// # Errors
    /// If the net has another number of links, or has what Lens lacks, such as gates or symmetric weights.
    pub fn load_into<T: Real>(&self, net: &mut Net<T>) -> Result<()> {
        let places = self.places_in(net)?;
        let parameters = self.laid_out(net, &places, 0, 0.0).unwrap_or_default();
        net.set_parameters(&net.topology().gather(&parameters))
    }

    /// Gives an optimizer the count of updates, and the last changes and multipliers if the file has them. Training then
    /// goes on as it would in Lens.
    ///
    /// # Errors
    /// As for [`load_into`](Self::load_into), or if the optimizer's rule is not one that Lens has.
    pub fn resume<T: Real>(&self, net: &Net<T>, optimizer: &mut OptimizerState<T>) -> Result<()> {
        let places = self.places_in(net)?;
        let memory = [(1, 0.0), (2, 1.0)].map(|(column, origin)| self.laid_out(net, &places, column, origin));
        optimizer.set_velocities(&net.model, memory, self.updates.into())
    }

    fn places_in<T: Real>(&self, net: &Net<T>) -> Result<Vec<usize>> {
        let places = places(net.topology())?;
        same_size(
            format_args!("links in {}, one for each of the net's", self.file),
            places.len(),
            self.link_count(),
        )?;
        Ok(places)
    }

    /// One value of each link less an origin, laid out like the net's parameters.
    fn laid_out<T: Real>(
        &self,
        net: &Net<T>,
        places: &[usize],
        column: usize,
        origin: f64,
    ) -> Option<Vec<T>> {
        let mut buffer = vec![T::zero(); net.topology().len];
        for (&at, link) in places.iter().zip(self.values.chunks(self.per_link)) {
            buffer[at] = T::of(f64::from(*link.get(column)?) - origin);
        }
        Some(buffer)
    }

    /// A net's weights, for Lens to load. With an optimizer they have its last changes and multipliers too.
    ///
    /// # Errors
    /// If the net or the optimizer has what Lens lacks, or a value is not finite in `f32`.
    pub fn of<T: Real>(net: &Net<T>, optimizer: Option<&OptimizerState<T>>) -> Result<Self> {
        if net.model.clock().gains.iter().any(|&gain| gain != 1.0) {
            return Err(Error::unsupported("a Lens weight file", "gains of 1, since it cannot hold them"));
        }
        let memory = optimizer.map(|optimizer| optimizer.velocities(&net.model)).transpose()?;
        let (per_link, mut values) = (if memory.is_some() { 3 } else { 1 }, Vec::new());
        for at in places(net.topology())? {
            let kept = |which: usize| {
                memory.and_then(|memory| memory.get(which)).map_or(0.0, |own| own[at].as_f64())
            };
            for value in &[net.model.parameters()[at].as_f64(), kept(0), kept(1) + 1.0][..per_link] {
                values.push(Allowed::Finite.check("a value for Lens", f64::from(*value as f32))? as f32);
            }
        }
        let updates = optimizer.map_or(0, |optimizer| optimizer.updates().min(i32::MAX as u64) as u32);
        Ok(Self { file: "the Lens weights".into(), values, per_link, updates })
    }

    fn header(&self) -> [u32; 4] {
        [COOKIE, self.link_count() as u32, self.per_link as u32, self.updates]
    }

    /// Writes a binary file, gzipped if its name ends in `.gz`. If this fails, any old file stays whole.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let words = self.header().into_iter().chain(self.values.iter().map(|value| value.to_bits()));
        write(path.as_ref(), words.flat_map(u32::to_be_bytes).collect())
    }

    /// [`save`](Self::save) as text, with all the digits.
    pub fn save_text(&self, path: impl AsRef<Path>) -> Result<()> {
        let line = |link: &[f32]| link.iter().map(|value| format!("{value:?}")).collect::<Vec<_>>().join(" ");
        let lines = self
            .header()
            .map(|number| number.to_string())
            .into_iter()
            .chain(self.values.chunks(self.per_link).map(line));
        write(path.as_ref(), lines.map(|line| line + "\n").collect::<String>().into())
    }
}

#[inline]
fn write(path: &Path, bytes: Vec<u8>) -> Result<()> {
    let gzipped = |bytes: &[u8]| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(bytes).and_then(|()| encoder.finish())
    };
    let bytes = if path.extension().is_some_and(|end| end == "gz") { gzipped(&bytes) } else { Ok(bytes) };
    bytes.and_then(|bytes| replace_file(path, &bytes)).map_err(|source| Error::io(path.display(), source))
}

#[inline]
fn from_binary(words: &[[u8; 4]]) -> Vec<f32> {
    words.iter().copied().map(f32::from_be_bytes).collect()
}

/// Returns the numbers of links, of values for each and of updates, and then the values.
#[inline]
fn from_text(content: &Content) -> Result<([u32; 3], Vec<f32>)> {
    let text = content.text()?;
    let mut tokens =
        text.split(['\n', '\r']).filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace);
    let mut integer = |what: &str| {
        let token = tokens.next();
        token
            .and_then(|token| token.parse::<i32>().ok())
            .ok_or_else(|| content.error_at(&text, token, what.into()))
    };
    let header = match integer("the whole number that starts Lens weights")? {
        first if first == COOKIE as i32 => {
            [integer("the number of links")?, integer("the values per link")?, integer("the updates")?]
        }
        negated @ ..0 => [integer("the number of links")?, negated.saturating_neg(), 0],
        links => [links, 1, 0],
    };
    let number =
        |token: &str| token.parse().map_err(|_| content.error_at(&text, Some(token), "a number".into()));
    Ok((header.map(|number| number.max(0) as u32), tokens.map(number).collect::<Result<_>>()?))
}

/// Where each of Lens's links lies among the parameters.
#[inline]
fn places(topology: &Topology) -> Result<Vec<usize>> {
    let mut places = Vec::new();
    for node in topology.nodes.iter().filter(|node| !node.is_input()) {
        let links: Vec<_> = node.incoming.iter().map(|&link| &topology.links[link]).collect();
        let is_plain =
            matches!(node.layer.kind, LayerKind::Plain | LayerKind::Recurrent) && !node.layer.is_normalised;
        if !is_plain || links.iter().any(|link| link.twin.is_some()) {
            return Err(node.error(
                "has gates, products, normalisation or symmetric weights, which Lens's files cannot hold",
            ));
        }
        let (before, after) = links.split_at(node.layer.links_before_bias.min(links.len()));
        for unit in 0..node.size() {
            let bias = (!node.layer.lacks(PerUnit::Bias)).then_some(node.biases + unit);
            for (links, bias) in [(before, bias), (after, None)] {
                for link in links {
                    places.extend(
                        (0..link.senders)
                            .filter(|&sender| link.joins(sender, unit))
                            .map(|sender| link.at(sender, unit)),
                    );
                }
                places.extend(bias);
            }
        }
    }
    Ok(places)
}
