//! The pictures that a document names. Each is read once.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use typeset::{Document, Image, Picture};

/// As on a screen, 96 to the inch.
const POINTS_PER_PIXEL: f32 = 0.75;
const MAX_FILE_MIB: u64 = 32;

pub(super) struct Pictures<'a> {
    folder: &'a Path,
    /// At their own sizes.
    known: BTreeMap<String, Result<Picture, String>>,
}

impl<'a> Pictures<'a> {
    pub fn new(folder: &'a Path) -> Self {
        Self { folder, known: BTreeMap::new() }
    }

    /// Shrunk, if need be, to a width and a height. The error says why it is left out.
    pub fn get(
        &mut self,
        address: &str,
        (width, height): (f32, f32),
        document: &mut Document,
    ) -> Result<Picture, String> {
        let add = || {
            let image = load(address, self.folder)?;
            let [width, height] = [image.width, image.height].map(|pixels| pixels as f32 * POINTS_PER_PIXEL);
            Ok(Picture { image: document.add_image(&image), width, height })
        };
        let own = self.known.entry(address.into()).or_insert_with(add).clone()?;
        let scale = (width / own.width).min(height / own.height).min(1.0);
        Ok(Picture { width: own.width * scale, height: own.height * scale, ..own })
    }
}

fn load(address: &str, folder: &Path) -> Result<Image, String> {
    let address = address.strip_prefix("file://").unwrap_or(address);
    if address.contains("://") || address.starts_with("data:") {
        return Err("only files are shown, so save it as one".into());
    }
    let decoded = percent_encoding::percent_decode_str(address).decode_utf8_lossy();
    let paths = [Path::new(address).into(), Path::new(&*decoded).into(), folder.join(&*decoded)];
    let path = paths.iter().find(|path| path.is_file()).ok_or("the workspace has no such file")?;
    let mut file = Vec::new();
    let read = std::fs::File::open(path).and_then(|it| it.take((MAX_FILE_MIB << 20) + 1).read_to_end(&mut file));
    if read.map_err(|error| error.to_string())? as u64 > MAX_FILE_MIB << 20 {
        return Err(format!("it is larger than {MAX_FILE_MIB} MiB"));
    }
    Image::decode(&file).ok_or_else(|| format!("it is damaged, or is not {}", Image::READABLE))
}
