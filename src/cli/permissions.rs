//! Gives a new file all that says who may use the one that it replaces.

use std::fs::File;
use std::io;

/// Copies the owner, the group, the extended attributes with the ACL among them, and the mode.
pub(super) fn copy(original: &File, new: &File) -> io::Result<()> {
    // A change of owner clears some attributes and mode bits, so it comes first.
    #[cfg(unix)]
    {
        let lost = |what: &str, cause: io::Error| {
            io::Error::other(format!("its {what} could not be kept: {cause}"))
        };
        unix::copy_owner(original, new).map_err(|cause| lost("owner and group", cause))?;
        unix::copy_attributes(original, new)
            .map_err(|cause| lost("ACL and extended attributes", cause))?;
    }
    new.set_permissions(original.metadata()?.permissions())
}

#[cfg(unix)]
mod unix {
    use std::collections::BTreeMap;
    use std::ffi::OsString;
    use std::fs::File;
    use std::io;
    use std::os::unix::fs::{MetadataExt, fchown};

    use xattr::FileExt;

    /// The kernel computes these from the file's content.
    const DIGESTS: [&str; 2] = ["security.ima", "security.evm"];

    pub fn copy_owner(original: &File, new: &File) -> io::Result<()> {
        let (wanted, given) = (original.metadata()?, new.metadata()?);
        match (wanted.uid(), wanted.gid()) == (given.uid(), given.gid()) {
            true => Ok(()),
            false => fchown(new, Some(wanted.uid()), Some(wanted.gid())),
        }
    }

    pub fn copy_attributes(original: &File, new: &File) -> io::Result<()> {
        let (wanted, given) = (attributes(original)?, attributes(new)?);
        // A new file inherits the default ACL of its folder.
        for name in given.keys().filter(|&name| !wanted.contains_key(name)) {
            new.remove_xattr(name)?;
        }
        let mut missing = wanted.iter().filter(|&(name, value)| given.get(name) != Some(value));
        missing.try_for_each(|(name, value)| new.set_xattr(name, value))
    }

    fn attributes(file: &File) -> io::Result<BTreeMap<OsString, Vec<u8>>> {
        let names = match file.list_xattr() {
            Err(cause) if cause.kind() == io::ErrorKind::Unsupported => return Ok(BTreeMap::new()),
            names => names?,
        };
        let copied = names.filter(|name| DIGESTS.iter().all(|digest| name != digest));
        copied.map(|name| Ok((name.clone(), file.get_xattr(name)?.unwrap_or_default()))).collect()
    }
}
