//! Reading data files.
//!
//! Every reader takes a path or any [`Read`](std::io::Read), plain or gzipped, and refuses more than 2 GiB
//! after unpacking. Sizes that a file claims are checked against what it holds before anything is allocated.

mod idx;
mod source;

pub use idx::Idx;
