//! Opens a project on an in-memory file system, to test that `CachedFs` records every read and
//! every failure, and that a slow call does not block other threads.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, mpsc},
    thread,
    time::Duration,
};

use skilltailor::{
    bmad::Target,
    fs::{CachedFs, DiskFs, Environment, FileKind, FileMetadata, FileSystem},
    lint,
    lint::{Diagnostic, Rule},
    project::{Project, ProjectOptions},
};

use crate::{
    PLANNER,
    support::{Sandbox, read_directory_files},
};

#[derive(Debug, Default)]
struct MemoryFs {
    files: Mutex<BTreeMap<PathBuf, Vec<u8>>>,
    /// Reading or listing this path fails.
    denied_path: Option<PathBuf>,
}

impl MemoryFs {
    fn check_permission(&self, path: &Path) -> io::Result<()> {
        if self.denied_path.as_deref() == Some(path) {
            Err(io::ErrorKind::PermissionDenied.into())
        } else {
            Ok(())
        }
    }
}

impl FileSystem for MemoryFs {
    fn stat(&self, path: &Path) -> io::Result<Option<FileMetadata>> {
        let files = self.files.lock().unwrap();
        let kind = if files.contains_key(path) { FileKind::File } else { FileKind::Directory };
        Ok(files
            .keys()
            .any(|file| file.starts_with(path))
            .then(|| FileMetadata { kind, ..FileMetadata::default() }))
    }

    fn read(&self, file: &Path) -> io::Result<Vec<u8>> {
        self.check_permission(file).map(|()| self.files.lock().unwrap()[file].clone())
    }

    fn list_directory(&self, directory: &Path) -> io::Result<Vec<(String, FileKind)>> {
        self.check_permission(directory)?;
        let mut entries = BTreeMap::new();
        for relative_path in
            self.files.lock().unwrap().keys().filter_map(|file| file.strip_prefix(directory).ok())
        {
            let kind = if relative_path.iter().count() == 1 {
                FileKind::File
            } else {
                FileKind::Directory
            };
            entries.insert(relative_path.iter().next().unwrap().to_str().unwrap().to_owned(), kind);
        }
        Ok(entries.into_iter().collect())
    }

    fn run_git(&self, _: &Path, _: &[String], _: &str) -> io::Result<String> {
        Err(io::Error::other("git is not available"))
    }
}

/// Opens the demo project in memory, at a path that does not exist on disk.
fn open_demo_in_memory(denied_name: Option<&str>) -> (Project, Arc<MemoryFs>) {
    let sandbox = Sandbox::demo();
    let root = sandbox.home.join("in-memory");
    let files = read_directory_files(&sandbox.root)
        .into_iter()
        .map(|(name, bytes)| (root.join(name), bytes));
    let file_system = Arc::new(MemoryFs {
        files: Mutex::new(files.collect()),
        denied_path: denied_name.map(|name| root.join(name)),
    });
    let options = ProjectOptions {
        file_system: file_system.clone(),
        ..ProjectOptions::new(Environment { working_directory: root, ..Environment::default() })
    };
    (Project::open(&options).unwrap(), file_system)
}

#[test]
fn snapshot_is_stale_after_change_to_any_read_path() {
    let defaults = ".claude/skills/bmad-agent-planner/customize.toml";
    for (name, is_stale) in [
        (defaults, true),
        ("_bmad/_config/manifest.yaml", true),
        ("_bmad/custom/bmad-roadmap.toml", true),
        (".claude/skills/new/customize.toml", true),
        ("docs/decisions/new.md", true),
        ("docs/decisions/fares.md", true),
        (".claude/skills/bmad-roadmap/SKILL.md", false),
    ] {
        let (project, file_system) = open_demo_in_memory(None);
        assert!(!lint::check_project(&project).iter().any(Diagnostic::is_problem));
        assert_eq!(
            project
                .get_stack(&Target::from_name(PLANNER))
                .merged()
                .get("agent")
                .unwrap()
                .get_str("icon"),
            Some("⛵")
        );
        project.install.release();
        assert_eq!(project.detect_external_changes(), None);

        let path = project.install.root.join(name);
        let was_present = file_system
            .files
            .lock()
            .unwrap()
            .insert(path.clone(), b"# Changed.".to_vec())
            .is_some();
        let changed_files: BTreeSet<PathBuf> = was_present.then_some(path).into_iter().collect();
        assert_eq!(project.detect_external_changes(), is_stale.then_some(changed_files), "{name}");
        assert_eq!(project.reload().unwrap().detect_external_changes(), None);
    }
}

#[test]
fn unreadable_path_produces_one_diagnostic() {
    for name in [
        "_bmad/custom",
        "_bmad/custom/bmad-brief.toml",
        "_bmad/config.toml",
        ".claude/skills",
        ".claude/skills/bmad-agent-planner/SKILL.md",
        ".claude/skills/bmad-roadmap/customize.toml",
    ] {
        let (project, _) = open_demo_in_memory(Some(name));
        let problems = lint::check_project(&project).into_iter().filter(Diagnostic::is_problem);
        let actual: Vec<_> = problems
            .map(|diagnostic| (diagnostic.rule, project.display_path(&diagnostic.file.path)))
            .collect();
        assert_eq!(actual, [(Rule::Unreadable, name.to_owned())]);
    }
}

/// A wrapper of the real file system. During each I/O call of the test's thread, another thread
/// queries `cached_fs`.
#[derive(Debug)]
struct LockProbeFs {
    test_thread: thread::ThreadId,
    root: PathBuf,
    cached_fs: OnceLock<CachedFs>,
}

impl LockProbeFs {
    fn assert_cache_is_unlocked(&self) {
        if thread::current().id() != self.test_thread {
            return;
        }
        let (fs, directory) = (self.cached_fs.get().unwrap().clone(), self.root.join("_bmad"));
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            fs.expand_glob(&directory, "*.toml");
            fs.query_git_status(&[directory.join("config.toml")], &directory, &directory);
            sender.send(()).unwrap();
        });
        receiver.recv_timeout(Duration::from_secs(30)).expect("the cache is locked during I/O");
    }
}

impl FileSystem for LockProbeFs {
    fn stat(&self, path: &Path) -> io::Result<Option<FileMetadata>> {
        self.assert_cache_is_unlocked();
        DiskFs.stat(path)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.assert_cache_is_unlocked();
        DiskFs.read(path)
    }

    fn list_directory(&self, directory: &Path) -> io::Result<Vec<(String, FileKind)>> {
        self.assert_cache_is_unlocked();
        DiskFs.list_directory(directory)
    }

    fn run_git(&self, _: &Path, _: &[String], _: &str) -> io::Result<String> {
        self.assert_cache_is_unlocked();
        Ok(String::new())
    }
}

#[test]
fn cache_is_unlocked_during_glob_git_call_and_change_detection() {
    let sandbox = Sandbox::demo();
    std::fs::create_dir(sandbox.root.join(".git")).unwrap();
    let probe = Arc::new(LockProbeFs {
        test_thread: thread::current().id(),
        root: sandbox.root.clone(),
        cached_fs: OnceLock::new(),
    });
    let fs = probe.cached_fs.get_or_init(|| CachedFs::new(probe.clone()));
    let directory = sandbox.root.join("docs");
    assert!(!fs.expand_glob(&directory, "**/*.md").files.is_empty());
    fs.query_git_status(&[directory.join("new.md")], &directory, &directory);
    assert_eq!(fs.detect_changes(), None);
}
