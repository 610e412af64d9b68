//! A provider's schemas, kept between runs. A large provider takes seconds to put them together.

use crate::proto::schema::Response;
use prost::Message;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// The schemas in `file`, if it is whole and the provider can do without being asked for them.
pub(crate) fn load(file: &Path) -> Option<Response> {
    // The length comes first, so a file that was cut short does not decode.
    let schemas = Response::decode_length_delimited(&std::fs::read(file).ok()?[..]).ok()?;
    schemas.capabilities.schema_call_optional.then_some(schemas)
}

/// Replaces `file` whole, if [`load`] would take it.
pub(crate) fn save(file: &Path, schemas: &Response) -> io::Result<()> {
    if schemas.capabilities.schema_call_optional
        && let Some(folder) = file.parent()
    {
        let ordinary = std::fs::Permissions::from_mode(0o666);
        let mut new = tempfile::Builder::new().permissions(ordinary).tempfile_in(folder)?;
        new.write_all(&schemas.encode_length_delimited_to_vec())?;
        new.persist(file)?;
    }
    Ok(())
}
