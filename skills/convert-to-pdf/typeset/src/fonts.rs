//! Finds a glyph for each character, and remembers which were used.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::PathBuf;

use skrifa::instance::{LocationRef, Size};
use skrifa::{FontRef, MetadataProvider};

use crate::Error;

/// A folder of TrueType fonts. Each is read when a character first needs it.
pub struct Fonts {
    folder: PathBuf,
    fallbacks: &'static [&'static str],
    pub(crate) loaded: Vec<Font>,
    pub(crate) missing: BTreeSet<char>,
    found: BTreeMap<(char, &'static str), Glyph>,
}

pub(crate) struct Font {
    pub name: &'static str,
    pub data: Vec<u8>,
    /// Indexed by the codes that pages use. Codes stand for characters rather than glyphs, so that copied text is
    /// right even where two characters share a glyph. PDF reserves code 0 for the font's "undefined" glyph.
    pub used: Vec<Used>,
}

pub(crate) struct Used {
    pub character: char,
    pub glyph_id: u16,
    /// In ems.
    pub advance: f32,
}

#[derive(Clone, Copy)]
pub(crate) struct Glyph {
    /// An index into `Fonts::loaded`.
    pub font: usize,
    pub code: u16,
    /// In ems.
    pub advance: f32,
    pub is_fallback: bool,
}

impl Fonts {
    /// `fallbacks` are tried in order for a character that a style's own font lacks.
    pub fn new(folder: PathBuf, fallbacks: &'static [&'static str]) -> Self {
        Self { folder, fallbacks, loaded: Vec::new(), missing: BTreeSet::new(), found: BTreeMap::new() }
    }

    /// The glyph of `character`. One that cannot be shown is noted, and gets a visible stand-in.
    pub(crate) fn glyph(&mut self, character: char, font: &'static str) -> Result<Glyph, Error> {
        if let Some(glyph) = self.found.get(&(character, font)) {
            return Ok(*glyph);
        }
        let glyph = match self.search(character, font)? {
            Some(glyph) => glyph,
            None if character == char::REPLACEMENT_CHARACTER => return Err(unusable(font, "no font has U+FFFD")),
            None => {
                self.missing.insert(character);
                self.glyph(char::REPLACEMENT_CHARACTER, font)?
            }
        };
        self.found.insert((character, font), glyph);
        Ok(glyph)
    }

    fn search(&mut self, character: char, preferred: &'static str) -> Result<Option<Glyph>, Error> {
        // Some fonts have Hebrew or Arabic letters, but we would draw their words backwards.
        let right_to_left = matches!(character, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}');
        if right_to_left || character.is_control() {
            return Ok(None);
        }
        for &name in [preferred].iter().chain(self.fallbacks) {
            let font = self.load(name)?;
            if let Some((code, advance)) = self.loaded[font].take(character)? {
                return Ok(Some(Glyph { font, code, advance, is_fallback: name != preferred }));
            }
        }
        Ok(None)
    }

    fn load(&mut self, name: &'static str) -> Result<usize, Error> {
        if let Some(index) = self.loaded.iter().position(|font| font.name == name) {
            return Ok(index);
        }
        let data = std::fs::read(self.folder.join(format!("{name}.ttf"))).map_err(|cause| unusable(name, cause))?;
        let undefined = Used { character: char::REPLACEMENT_CHARACTER, glyph_id: 0, advance: 0.0 };
        self.loaded.push(Font { name, data, used: vec![undefined] });
        Ok(self.loaded.len() - 1)
    }
}

impl Font {
    pub fn parse(&self) -> Result<FontRef<'_>, Error> {
        FontRef::new(&self.data).map_err(|cause| unusable(self.name, cause))
    }

    /// Gives `character` a code, if the font has it, and returns that with its advance.
    fn take(&mut self, character: char) -> Result<Option<(u16, f32)>, Error> {
        let font = self.parse()?;
        let Some(id) = font.charmap().map(character) else { return Ok(None) };
        let units = font.glyph_metrics(Size::unscaled(), LocationRef::default()).advance_width(id).unwrap_or(0.0);
        let advance = units / f32::from(font.metrics(Size::unscaled(), LocationRef::default()).units_per_em);
        let (Ok(code), Ok(glyph_id)) = (u16::try_from(self.used.len()), u16::try_from(id.to_u32())) else {
            return Err(unusable(self.name, "it has too many glyphs"));
        };
        self.used.push(Used { character, glyph_id, advance });
        Ok(Some((code, advance)))
    }
}

pub(crate) fn unusable(name: &'static str, cause: impl Display) -> Error {
    Error::Font { name, cause: cause.to_string() }
}
