//! Names that differ in nothing that a model can see, such as the narrow space in a screenshot's name on a Mac.

use unicode_normalization::UnicodeNormalization;

use crate::files::{Files, path};

/// The existing paths that look like `given`, which does not exist.
pub(super) fn find(files: &Files, given: &str) -> Vec<String> {
    let mut found = vec![if given.starts_with('/') { "/".to_owned() } else { ".".to_owned() }];
    for name in path::names(given) {
        let (wanted, folders) = (appearance(name), std::mem::take(&mut found));
        for folder in folders.iter().take(4) {
            if files.stat(&path::join(folder, name), false).is_ok() {
                found.push(path::join(folder, name));
                continue;
            }
            let names = files.list(folder).unwrap_or_default().into_iter().map(|(name, _)| name);
            found.extend(names.filter(|name| appearance(name) == wanted).map(|name| path::join(folder, &name)));
        }
    }
    found.into_iter().map(|path| path.trim_start_matches("./").into()).collect()
}

/// With all that is not ASCII spelled out, so that a model can tell the paths apart and write one.
pub(super) fn spelled(paths: &[String]) -> String {
    let spell = |path: &String| {
        let json = serde_json::Value::from(&**path).to_string();
        let unit = |unit: u16| if unit < 128 { char::from(unit as u8).into() } else { format!("\\u{unit:04x}") };
        json.encode_utf16().map(unit).collect::<String>()
    };
    paths.iter().take(4).map(spell).collect::<Vec<_>>().join(" or ")
}

fn appearance(name: &str) -> String {
    let plain = |c: char| match c {
        '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{feff}' => None,
        '‘' | '’' => Some('\''),
        c if c.is_whitespace() => Some(' '),
        c => Some(c),
    };
    name.nfkc().filter_map(plain).collect()
}
