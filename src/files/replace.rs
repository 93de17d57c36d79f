//! Replacing a file, so that neither a reader nor a crash ever meets half of it.

use std::fs::File;
use std::io::{Error, ErrorKind, Result, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

/// The new file takes the old one's name, so what a plain write would respect is checked here: links, special files
/// and permissions.
pub(super) fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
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
