//! Reads git objects from long-running `git cat-file --batch` processes.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
    process::{Child, ChildStdout, Stdio},
    sync::{Arc, Mutex},
};

use super::error::GitError;
use crate::fs::{OnceMap, SIZE_LIMIT, create_git_command, lock_mutex};

#[derive(Clone, Debug)]
pub struct Blob {
    pub size: u64,
    /// The blob's content, or `None` if `size` exceeds [`SIZE_LIMIT`].
    pub bytes: Option<Arc<[u8]>>,
}

/// Reads and caches the blobs of one repository.
#[derive(Debug)]
pub struct BlobReader {
    repository: PathBuf,
    /// A thread removes a process from this list for the duration of a request, so that the mutex
    /// is not held during I/O. If the list is empty, the thread starts another process.
    idle_processes: Mutex<Vec<CatFileProcess>>,
    /// Keyed by object name. An `Err` contains the message of a failed read.
    blobs: OnceMap<String, Result<Blob, String>>,
}

impl BlobReader {
    pub fn new(repository: &Path) -> Self {
        Self {
            repository: repository.to_owned(),
            idle_processes: Mutex::default(),
            blobs: OnceMap::default(),
        }
    }

    /// Returns the blob `object_name`, which is an object id or `REVISION:PATH`. Git's filters are
    /// not applied.
    pub fn read_blob(&self, object_name: &str) -> io::Result<Blob> {
        let request = || self.request_blob(object_name).map_err(|error| error.to_string());
        self.blobs.get_or_compute(object_name.to_owned(), request).map_err(io::Error::other)
    }

    fn request_blob(&self, object_name: &str) -> io::Result<Blob> {
        let idle_process = lock_mutex(&self.idle_processes).pop();
        let mut process = match idle_process {
            Some(process) => process,
            None => CatFileProcess::spawn(&self.repository)?,
        };
        let response = process.request_object(object_name)?;
        if !matches!(response, Response::ProcessExited) {
            lock_mutex(&self.idle_processes).push(process);
        }
        match response {
            Response::Found(blob) => Ok(blob),
            Response::Missing | Response::ProcessExited => {
                Err(io::Error::other(GitError::MissingObject { object_name: object_name.into() }))
            }
        }
    }
}

#[derive(Debug)]
struct CatFileProcess {
    child: Child,
    stdout: BufReader<ChildStdout>,
}

enum Response {
    Found(Blob),
    Missing,
    /// Some versions of git exit when a partial clone is missing the object.
    ProcessExited,
}

impl CatFileProcess {
    fn spawn(repository: &Path) -> io::Result<Self> {
        log::debug!("starting git cat-file --batch in {repository:?}");
        let mut child = create_git_command(repository)
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let stdout = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self { child, stdout: BufReader::new(stdout) })
    }

    fn request_object(&mut self, object_name: &str) -> io::Result<Response> {
        let stdin = self.child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        stdin.write_all(format!("{object_name}\n").as_bytes())?;
        let mut header = String::new();
        if self.stdout.read_line(&mut header)? == 0 {
            return Ok(Response::ProcessExited);
        }
        // The header is "ID TYPE SIZE", or "NAME missing".
        let last_field = header.split_whitespace().next_back().unwrap_or_default();
        let Ok(size) = last_field.parse::<u64>() else { return Ok(Response::Missing) };
        let mut content = (&mut self.stdout).take(size);
        let bytes = if size > SIZE_LIMIT {
            io::copy(&mut content, &mut io::sink())?;
            None
        } else {
            let mut bytes = vec![0; size as usize];
            content.read_exact(&mut bytes)?;
            Some(bytes.into())
        };
        // A newline follows each object.
        self.stdout.read_exact(&mut [0])?;
        Ok(Response::Found(Blob { size, bytes }))
    }
}

impl Drop for CatFileProcess {
    fn drop(&mut self) {
        // `wait` first closes stdin, which makes git exit.
        if let Err(error) = self.child.wait() {
            log::debug!("cannot wait for git cat-file: {error}");
        }
    }
}
