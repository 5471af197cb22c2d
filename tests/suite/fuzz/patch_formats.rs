//! Stored patches and fork records: `parse` inverts `format`, and never panics on mutated input.

use fastrand::Rng;
use skilltailor::{
    bmad::{ShippedFile, Target},
    fs::compute_sha256_hex,
    patch::{Base, FilePatch, ForkRecord},
};

use super::for_each_seed;

/// Text that resembles the syntax of a patch or of TOML.
const FRAGMENTS: [&str; 18] = [
    "\n",
    "\n",
    "\n",
    "plain text\n",
    " ",
    "-",
    "+",
    "#",
    "\"",
    "감사 🏗️",
    "\u{feff}",
    "a\rb",
    "--- a/x\n",
    "<<<<<<< ours\n",
    "@@ -0,0 +1 @@\n",
    "@@ -18446744073709551615,0 +1 @@\n",
    "\\ No newline at end of file\n",
    "# The base of this patch follows. Do not edit it.\n",
];

fn generate_fragments(rng: &mut Rng, max_count: usize) -> Vec<&'static str> {
    (0..rng.usize(..=max_count)).map(|_| rng.choice(FRAGMENTS).unwrap()).collect()
}

fn generate_patch(rng: &mut Rng) -> FilePatch {
    let mut fragments = generate_fragments(rng, 60);
    let base = match rng.usize(..8) {
        0 => Base::Missing,
        1 => Base::HashOnly(compute_sha256_hex(b"shipped")),
        _ => Base::Known(fragments.concat().into_bytes()),
    };
    for _ in 0..rng.usize(..4) {
        let start = rng.usize(..=fragments.len());
        let end = fragments.len().min(start + rng.usize(..3));
        fragments.splice(start..end, generate_fragments(rng, 3));
    }
    let content = match rng.usize(..8) {
        0 => None,
        1 => Some([0].into_iter().chain((0..rng.usize(..200)).map(|_| rng.u8(..))).collect()),
        _ => Some(fragments.concat().into_bytes()),
    };
    FilePatch { base, content, is_executable: rng.bool() }
}

fn format_patch(patch: &FilePatch) -> String {
    patch.format(&ShippedFile::new(&Target::from_name("bmad-build"), "workflow.md"))
}

fn generate_fork_record(rng: &mut Rng) -> ForkRecord {
    let agent_name = rng.choice([None, Some("Kit"), Some("O'Neil"), Some("감사 🏗️")]).unwrap();
    let mut record = ForkRecord::new(&Target::from_name("bmad-build"), agent_name.map(Into::into));
    for _ in 0..rng.usize(..5) {
        let path = rng.choice(["SKILL.md", "a/b c.md", "LICENSE", "say \"é\"", "[x]=#"]).unwrap();
        record.files.insert(path.to_owned(), compute_sha256_hex(&[rng.u8(..)]));
    }
    record
}

/// Returns `text` with a few ranges replaced by a fragment or a random byte, or truncated.
fn mutate_text(rng: &mut Rng, text: String) -> Vec<u8> {
    let mut bytes = text.into_bytes();
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..=bytes.len());
        let range = start..bytes.len().min(start + rng.usize(..8));
        match rng.usize(..8) {
            0 => bytes.truncate(start),
            1 => _ = bytes.splice(range, [rng.u8(..)]),
            _ => _ = bytes.splice(range, generate_fragments(rng, 2).concat().into_bytes()),
        }
    }
    bytes
}

#[test]
fn patch_round_trips() {
    for_each_seed(|rng| {
        let patch = generate_patch(rng);
        let text = format_patch(&patch);
        assert_eq!(FilePatch::parse(text.as_bytes()), Ok(patch), "{text}");
    });
}

#[test]
fn mutated_patch_is_rejected_or_keeps_its_stored_base() {
    for_each_seed(|rng| {
        let patch = generate_patch(rng);
        match FilePatch::parse(&mutate_text(rng, format_patch(&patch))) {
            Ok(parsed) => assert_eq!(parsed.base.bytes(), patch.base.bytes()),
            Err(error) => assert!(error.line > 0),
        }
    });
}

#[test]
fn fork_record_round_trips() {
    for_each_seed(|rng| {
        let record = generate_fork_record(rng);
        assert_eq!(ForkRecord::parse(record.format().as_bytes()), Ok(record));
    });
}

#[test]
fn mutated_fork_record_is_rejected_or_round_trips() {
    for_each_seed(|rng| {
        let text = generate_fork_record(rng).format();
        if let Ok(record) = ForkRecord::parse(&mutate_text(rng, text)) {
            assert_eq!(ForkRecord::parse(record.format().as_bytes()), Ok(record));
        }
    });
}
