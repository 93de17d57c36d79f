//! The readers of data files.

use std::io::Write;

use proptest::prelude::*;
use ravine::formats::Idx;
use ravine::nalgebra::dmatrix;

use crate::support::{assert_refused, seeded};

const TWO_IMAGES: [u8; 20] = [0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 2, 1, 2, 3, 255];

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn idx_is_read_plain_or_gzipped() -> ravine::Result<()> {
    for bytes in [TWO_IMAGES.to_vec(), gzip(&TWO_IMAGES)] {
        assert_eq!(Idx::from_reader(&bytes[..])?.matrix::<f32>(), dmatrix![1., 2.; 3., 255.]);
    }
    assert_eq!(
        Idx::from_reader(&[0, 0, 0x0b, 1, 0, 0, 0, 1, 0xff, 0x00][..])?.matrix::<f64>(),
        dmatrix![-256.]
    );
    assert_eq!(
        Idx::from_reader(&[0, 0, 0x0d, 1, 0, 0, 0, 1, 0x3f, 0xc0, 0, 0][..])?.matrix::<f64>(),
        dmatrix![1.5]
    );
    Ok(())
}

#[test]
fn an_idx_header_is_not_trusted() {
    assert_refused(
        Idx::from_reader(&[0, 0, 8, 2, 255, 255, 255, 255, 255, 255, 255, 255, 1][..]),
        &["4294967295", "1 bytes"],
    );
    assert_refused(Idx::from_reader(&b"label,pixel"[..]), &["IDX header"]);
    assert_refused(Idx::open("no/such/file"), &["no/such/file"]);
    assert_refused(
        Idx::from_reader(&[0, 0, 8, 1, 0, 0, 0, 1, 10][..]).unwrap().one_hot::<f32>(10),
        &["case 0", "below 10"],
    );
    assert!((0..TWO_IMAGES.len()).all(|len| Idx::from_reader(&TWO_IMAGES[..len]).is_err()));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn damaged_idx_is_refused_or_has_its_stated_shape(at in 0..20_usize, byte: u8) {
        let mut bytes = TWO_IMAGES;
        bytes[at] = byte;
        if let Ok(idx) = Idx::from_reader(&bytes[..]) {
            prop_assert_eq!(idx.matrix::<f32>().len(), idx.shape().iter().product::<usize>());
        }
    }
}
