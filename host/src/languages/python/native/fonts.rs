//! Fonts for charts and pictures, where scripts look for the system's.

use std::path::PathBuf;

use super::{ending, open};
use crate::Error;
use crate::languages::Context;
use crate::packages::Staging;
use crate::sandbox::{Call, blocking};

static ARCHIVE: &[u8] = include_bytes!("../../../../runtimes/python-native/packs/fonts.tar.xz");

/// The second is empty. Libraries search it too, and would be refused.
const MOUNTS: [(&str, &str); 2] = [("system", "/usr/share/fonts"), ("local", "/usr/local/share/fonts")];

/// A folder that the user has granted stays as it is.
pub(in crate::languages::python) async fn mount(context: &Context, call: &Call) -> Result<(), Error> {
    let cached = folder(context);
    if !cached.is_dir()
        && let Some(staging) = Staging::begin(&cached, &call.events).await?
    {
        blocking(move || {
            staging.folder("result/local")?;
            open(ARCHIVE).unpack(staging.folder("result/system")?).map_err(Error::io("unpack the fonts"))?;
            let result = staging.folder("result")?;
            staging.publish(&result)
        })
        .await?;
    }
    for (folder, guest_path) in MOUNTS {
        if call.files.host_path(guest_path).is_none_or(|granted| !granted.exists()) {
            call.files.mount_read_only(&cached.join(folder), guest_path)?;
        }
    }
    Ok(())
}

/// The folder of the fonts that [`mount`] has given `call`, unless it sees others.
pub(in crate::languages::python) fn if_only_ours(context: &Context, call: &Call) -> Option<PathBuf> {
    let cached = folder(context).canonicalize().ok()?;
    let is_ours =
        |(_, guest_path): &(&str, &str)| call.files.host_path(guest_path).is_none_or(|it| it.starts_with(&cached));
    MOUNTS.iter().all(is_ours).then_some(cached)
}

fn folder(context: &Context) -> PathBuf {
    context.shared.cache_dir.join("python/fonts").join(&blake3::hash(ending(ARCHIVE)).to_hex()[..24])
}
