//! The operating system's file system, with a limit on file size.

use std::{
    fs,
    hash::BuildHasher,
    io::{self, ErrorKind, Read},
    path::Path,
    time::Duration,
};

use walkdir::WalkDir;

use super::{
    file_system::{DirectoryEntries, FileKind, FileMetadata, FileSystem},
    git::run_git_process,
};

/// The size in bytes of the largest file that is read.
pub const SIZE_LIMIT: u64 = 2 * 1024 * 1024;
/// The coarsest resolution of modification times. A file that was modified more recently than this
/// can change again without getting a new modification time.
const TIMESTAMP_RESOLUTION: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct DiskFs;

impl FileSystem for DiskFs {
    fn stat(&self, path: &Path) -> io::Result<Option<FileMetadata>> {
        let metadata = match path.symlink_metadata() {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(None);
            }
            result => result?,
        };
        let mut result = FileMetadata {
            kind: FileKind::Other,
            size: 0,
            mode: get_unix_mode(&metadata),
            is_read_only: metadata.permissions().readonly(),
            link_target: None,
            fingerprint: compute_fingerprint(&metadata),
        };
        if metadata.is_symlink() {
            result.kind = FileKind::Symlink;
            result.link_target = Some(dunce::simplified(&path.read_link()?).to_owned());
        } else if metadata.is_dir() {
            result.kind = FileKind::Directory;
        } else if metadata.is_file() {
            result.kind = FileKind::File;
            result.size = metadata.len();
        }
        Ok(Some(result))
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let mut options = fs::File::options();
        // A named pipe may have replaced the file since `stat`, and opening a pipe without
        // `O_NONBLOCK` blocks until it has a writer.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(
            &mut options,
            libc::O_NONBLOCK | libc::O_NOCTTY,
        );
        let mut file = options.read(true).open(path)?;
        let size = file.metadata()?.len();
        if size > SIZE_LIMIT {
            return Err(build_size_limit_error());
        }
        let mut bytes = vec![0; size as usize];
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn list_directory(&self, directory: &Path) -> io::Result<DirectoryEntries> {
        let mut entries = Vec::new();
        for entry in WalkDir::new(directory).min_depth(1).max_depth(1) {
            let entry =
                entry.map_err(|error| error.into_io_error().unwrap_or(ErrorKind::Other.into()))?;
            // BMad's scripts and skills cannot refer to a file whose name is not UTF-8.
            let Some(name) = entry.file_name().to_str() else {
                log::debug!("skipping {:?} in {directory:?}: not UTF-8", entry.file_name());
                continue;
            };
            let kind = match entry.file_type() {
                file_type if file_type.is_symlink() => FileKind::Symlink,
                file_type if file_type.is_dir() => FileKind::Directory,
                file_type if file_type.is_file() => FileKind::File,
                _ => FileKind::Other,
            };
            entries.push((name.to_owned(), kind));
        }
        entries.sort_unstable_by(|(left, _), (right, _)| left.cmp(right));
        Ok(entries)
    }

    fn run_git(&self, repository: &Path, arguments: &[String], input: &str) -> io::Result<String> {
        run_git_process(repository, arguments, input)
    }
}

/// Reads the file at `path`, or stdin if `path` is `-`. Unlike [`DiskFs`], this accepts a pipe,
/// such as the shell's `<(…)`.
pub fn read_user_input(path: &Path) -> io::Result<Vec<u8>> {
    let reader: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(fs::File::open(path)?)
    };
    let mut bytes = Vec::new();
    reader.take(SIZE_LIMIT + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > SIZE_LIMIT { Err(build_size_limit_error()) } else { Ok(bytes) }
}

/// Returns the error for a file that is larger than [`SIZE_LIMIT`].
pub fn build_size_limit_error() -> io::Error {
    io::Error::other("the file is larger than the limit of 2 MiB")
}

/// Computes [`FileMetadata::fingerprint`]. Returns `None` if the file was modified within the last
/// `TIMESTAMP_RESOLUTION`.
fn compute_fingerprint(metadata: &fs::Metadata) -> Option<u64> {
    let modified_time = metadata.modified().ok()?;
    if modified_time.elapsed().ok()? < TIMESTAMP_RESOLUTION {
        return None;
    }
    // A copy can preserve the modification time, but not the inode and the status change time.
    #[cfg(unix)]
    let inode_state = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let inode_state = 0;
    Some(foldhash::fast::FixedState::default().hash_one((modified_time, inode_state)))
}

#[cfg(unix)]
fn get_unix_mode(metadata: &fs::Metadata) -> Option<u32> {
    Some(std::os::unix::fs::MetadataExt::mode(metadata) & 0o7777)
}

#[cfg(not(unix))]
fn get_unix_mode(_: &fs::Metadata) -> Option<u32> {
    None
}
