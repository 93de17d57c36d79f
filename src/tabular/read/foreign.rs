//! Telling what a file is, when it is not a table that we read.

const SIGNATURES: [(&[u8], &str); 15] = [
    (b"PK\x03\x04", "a zip archive, or a workbook such as .xlsx (unpack it, or save the sheet as CSV)"),
    (b"\xd0\xcf\x11\xe0", "an .xls workbook (save the sheet as CSV)"),
    (b"PAR1\x15", "a Parquet file (export it as CSV)"),
    (b"ARROW1\0", "an Arrow or Feather file (export it as CSV)"),
    (b"SQLite format 3\0", "an SQLite database (export a table as CSV)"),
    (b"\x89HDF", "an HDF5 file (export it as CSV)"),
    (b"\x93NUMPY", "a NumPy array (export it as CSV)"),
    (b"X\n\0\0\0", "an R object (export it with write.csv)"),
    (b"RDX3\n", "an R workspace (export a table with write.csv)"),
    (b"$FL2", "an SPSS file (export it as CSV)"),
    (b"BZh91AY", "a bzip2 archive (unpack it)"),
    (b"\xfd7zXZ", "an xz archive (unpack it)"),
    (b"\x28\xb5\x2f\xfd", "a Zstandard archive (unpack it)"),
    (b"7z\xbc\xaf", "a 7-Zip archive (unpack it)"),
    (b"%PDF-", "a PDF document"),
];

#[inline]
pub(super) fn binary(start: &[u8]) -> Option<&'static str> {
    SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature)).map(|&(_, what)| what)
}

#[inline]
pub(super) fn textual(start: &str) -> Option<&'static str> {
    let lines =
        || start.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['%', '#']));
    let opening: String = lines().flat_map(str::chars).filter(|letter| *letter != ' ').take(16).collect();
    let opens_with = |words: &[&str]| words.iter().any(|word| opening.to_ascii_lowercase().starts_with(word));
    let is_pair = |word: &str| {
        word.split_once(':').is_some_and(|(at, x)| at.parse::<u32>().is_ok() && x.parse::<f64>().is_ok())
    };
    let is_sparse = |line: &str| {
        line.split_whitespace()
            .enumerate()
            .all(|(at, word)| if at == 0 { word.parse::<f64>().is_ok() } else { is_pair(word) })
    };
    if opens_with(&["@relation"]) {
        Some("an ARFF file (export it as CSV)")
    } else if opens_with(&["{\"", "[{\"", "[[\""]) {
        Some("JSON (export it as CSV, or use Table::from_rows)")
    } else if opens_with(&["<?xml", "<!doctype", "<html", "<table", "<stata_dta"]) {
        Some("XML or a web page (download the table itself, or export it as CSV)")
    } else if start.starts_with("version https://git-lfs") {
        Some("a Git LFS pointer (fetch the file itself)")
    } else if lines().take(20).all(is_sparse) && lines().take(20).any(|line| line.matches(':').count() > 1) {
        Some("a sparse file in the format of LIBSVM (export it as CSV)")
    } else {
        None
    }
}
