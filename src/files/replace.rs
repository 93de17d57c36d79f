//! Replacing a file, so that neither a reader nor a crash ever meets half of it.

use std::io::{Error, ErrorKind, Result};
use std::path::Path;

/// The new file takes the old one's name, so what a plain write would respect is checked here: links, special files
/// and permissions.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    use std::fs::File;
    use std::io::Write;

    use atomic_write_file::AtomicWriteFile;

    match path.metadata() {
        Ok(old) if !old.is_file() => return Err(Error::other("it is not a regular file")),
        Ok(old) if old.permissions().readonly() => return Err(ErrorKind::PermissionDenied.into()),
        Ok(_) => drop(File::options().write(true).open(path)?),
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        Err(_) => {}
    }
    // A loop of links has been refused above.
    let mut path = path.to_owned();
    while let Ok(target) = path.read_link() {
        path = path.with_file_name("").join(target);
    }
    let mut file = AtomicWriteFile::open(path)?;
    file.write_all(bytes)?;
    file.commit()
}

#[cfg(target_family = "wasm")]
pub(crate) fn replace_file(_: &Path, _: &[u8]) -> Result<()> {
    Err(Error::new(ErrorKind::Unsupported, "WebAssembly cannot replace a file safely; use to_bytes"))
}
