//! Unpacks the demo project that is embedded in the binary.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use include_dir::{Dir, DirEntry, include_dir};

use super::{environment::canonicalize, error::FsError};
use crate::error::Result;

/// In a file name, `dot-` encodes a dot, so that git and cargo neither interpret nor skip the demo
/// project's hidden files.
static DEMO_FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/demo");

/// Writes the demo project to `directory`, or to a new temporary directory if `directory` is
/// `None`. Returns the project root.
pub fn unpack_demo(directory: Option<PathBuf>) -> Result<PathBuf> {
    let root = match directory {
        Some(directory) => directory,
        None => {
            let parent = tempfile::Builder::new().prefix("skilltailor-demo-").tempdir();
            parent.map_err(FsError::from_temporary_directory)?.keep().join("harbor")
        }
    };
    if fs::read_dir(&root).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(FsError::DemoDirectoryNotEmpty { path: root }.into());
    }
    if let Err(source) = write_directory(&DEMO_FILES, &root) {
        return Err(FsError::DemoWrite { path: root, source }.into());
    }
    Ok(canonicalize(&root))
}

fn write_directory(directory: &Dir, destination: &Path) -> io::Result<()> {
    fs::create_dir_all(destination)?;
    for entry in directory.entries() {
        let encoded_name = entry.path().file_name().unwrap_or_default().to_string_lossy();
        let path = destination.join(encoded_name.replace("dot-", "."));
        match entry {
            DirEntry::Dir(subdirectory) => write_directory(subdirectory, &path)?,
            DirEntry::File(file) => fs::write(path, file.contents())?,
        }
    }
    Ok(())
}
