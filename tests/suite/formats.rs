//! The readers of data files.

use std::io::Write;

use proptest::prelude::*;
use ravine::formats::Idx;
use ravine::nalgebra::dmatrix;
use ravine::{Dataset, Error};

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
        assert_eq!(Idx::read(&bytes[..])?.matrix::<f32>(), dmatrix![1., 2.; 3., 255.]);
    }
    assert_eq!(Idx::read(&[0, 0, 0x0b, 1, 0, 0, 0, 1, 0xff, 0x00][..])?.matrix::<f64>(), dmatrix![-256.]);
    assert_eq!(Idx::read(&[0, 0, 0x0d, 1, 0, 0, 0, 1, 0x3f, 0xc0, 0, 0][..])?.matrix::<f64>(), dmatrix![1.5]);
    Ok(())
}

#[test]
fn fann_files_are_read_however_they_are_spaced() -> ravine::Result<()> {
    for text in ["2 2 1\n-1 0.5\n1\n1e-1 2\n0\n", "\u{feff}2 2 1 \r\n-1 0,5 \r\n1 \r\n\r\n0,1\t2 0"] {
        let data = Dataset::<f64>::read_fann(&gzip(text.as_bytes())[..])?;
        assert_eq!(
            (data.inputs().into_owned(), data.targets().into_owned()),
            (dmatrix![-1., 0.5; 0.1, 2.], dmatrix![1.; 0.])
        );
    }
    let read = |text: &str| Dataset::<f32>::read_fann(text.as_bytes());
    assert_refused!(
        read("2 1 1\n0 1\n0 x\n"),
        Error::Format { .. },
        "line 3",
        "\"x\"",
        "a finite number in case 2"
    );
    assert_refused!(read("1 1 1\n0 1\n0 1\n"), Error::Format { .. }, "line 3", "nothing after");
    assert_refused!(read("1 1 1\n1e60 1"), Error::Format { .. }, "line 2", "1e60");
    assert_refused!(
        read("4000000000 4000000000 4000000000\n0 1"),
        Error::Format { .. },
        "the end of the file"
    );
    Ok(())
}

#[test]
fn an_idx_header_is_not_trusted() {
    assert_refused!(
        Idx::read(&[0, 0, 8, 2, 255, 255, 255, 255, 255, 255, 255, 255, 1][..]),
        Error::Format { .. },
        "4294967295",
        "1 bytes"
    );
    assert_refused!(Idx::read(&b"label,pixel"[..]), Error::Format { .. }, "IDX header");
    assert_refused!(Idx::open("no/such/file"), Error::Io { .. }, "no/such/file");
    assert_refused!(
        Idx::read(&[0, 0, 9, 1, 0, 0, 0, 1, 255][..]).unwrap().labels(),
        Error::Range { actual: -1.0, .. },
        "case 0"
    );
    assert_refused!(
        Dataset::from_labels(ravine::nalgebra::dmatrix![0.5], &[10], 10),
        Error::Range { actual: 10.0, .. },
        "case 0",
        "less than 10"
    );
    assert!((0..TWO_IMAGES.len()).all(|len| Idx::read(&TWO_IMAGES[..len]).is_err()));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn damaged_idx_is_refused_or_has_its_stated_shape(at in 0..20_usize, byte: u8) {
        let mut bytes = TWO_IMAGES;
        bytes[at] = byte;
        if let Ok(idx) = Idx::read(&bytes[..]) {
            prop_assert_eq!(idx.matrix::<f32>().len(), idx.shape().iter().product::<usize>());
        }
    }
}
