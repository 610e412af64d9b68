//! The SHA-256 of files, and the record by which a cached binary is known to be whole.

use permadiff_common::waiting;
use sha2::{Digest, Sha256};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

/// Lies beside a binary, holds `BYTES SHA256`, and has the binary's time of modification.
const RECORD: &str = ".checksum";

/// In hexadecimal.
pub(super) fn sha256(path: &Path) -> io::Result<String> {
    let file = File::open(path)?;
    let progress = waiting::progress("checking", Some(file.metadata()?.len()));
    let mut hasher = Sha256::new();
    io::copy(&mut progress.wrap_read(io::BufReader::with_capacity(1 << 18, file)), &mut hasher)?;
    Ok(format!("{:x}", hasher.finalize()))
}

pub(super) fn record(binary: &Path) -> io::Result<()> {
    let (metadata, mut record) = (binary.metadata()?, File::create(binary.with_file_name(RECORD))?);
    writeln!(record, "{} {}", metadata.len(), sha256(binary)?)?;
    record.set_modified(metadata.modified()?)?;
    record.sync_all()
}

/// Whether `binary` differs from its record. Release 0.1.0 kept none, and its downloads are trusted.
pub(super) fn is_damaged(binary: &Path) -> bool {
    let record = binary.with_file_name(RECORD);
    match File::open(&record) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => false,
        opened => !opened.and_then(|record| agrees(binary, &record)).unwrap_or(false),
    }
}

/// Hashing a gigabyte takes seconds, so it is done only if the binary has been written or copied.
fn agrees(binary: &Path, record: &File) -> io::Result<bool> {
    let (metadata, text) = (fs::metadata(binary)?, io::read_to_string(record)?);
    let Some(expected) = text.trim_end().strip_prefix(&format!("{} ", metadata.len())) else {
        return Ok(false);
    };
    if record.metadata()?.modified()? == metadata.modified()? {
        return Ok(true);
    }
    let is_whole = sha256(binary)? == expected;
    if is_whole {
        // In a cache that is only read, it is hashed again next time.
        let _ = record.set_modified(metadata.modified()?);
    }
    Ok(is_whole)
}
