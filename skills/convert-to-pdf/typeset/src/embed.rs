//! Puts the used glyphs of a font into a PDF, so that every viewer draws the same page.

use std::hash::{DefaultHasher, Hash, Hasher};

use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Chunk, Filter, Name, Rect, Ref, Str, Stream};
use skrifa::MetadataProvider;
use skrifa::instance::{LocationRef, Size};
use subsetter::GlyphRemapper;

use crate::Error;
use crate::fonts::{Font, unusable};

const IDENTITY: SystemInfo = SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };
/// PDF measures glyphs in thousandths of an em.
const EM: f32 = 1000.0;

/// Writes the font and returns the reference that pages use. `next` is the first free one.
pub(crate) fn font(pdf: &mut Chunk, next: &mut Ref, font: &Font) -> Result<Ref, Error> {
    let [root, descendant, descriptor, file, to_glyph, to_unicode] = [(); 6].map(|()| next.bump());

    let mut remapper = GlyphRemapper::new();
    let glyph_ids: Vec<u8> = font.used.iter().flat_map(|used| remapper.remap(used.glyph_id).to_be_bytes()).collect();
    let subset = subsetter::subset(&font.data, 0, &remapper).map_err(|cause| unusable(font.name, cause))?;
    stream(pdf, to_glyph, &glyph_ids, |_| {});
    stream(pdf, file, &subset, |stream| {
        stream.pair(Name(b"Length1"), subset.len() as i32);
    });

    let mut characters = UnicodeCmap::<u16>::new(Name(b"Custom"), IDENTITY);
    for (code, used) in (0..=u16::MAX).zip(&font.used).skip(1) {
        characters.pair(code, used.character);
    }
    stream(pdf, to_unicode, &characters.finish(), |_| {});

    let name = format!("{}+{}", subset_tag(&subset), font.name);
    let name = Name(name.as_bytes());
    pdf.type0_font(root)
        .base_font(name)
        .encoding_predefined(Name(b"Identity-H"))
        .descendant_font(descendant)
        .to_unicode(to_unicode);
    pdf.cid_font(descendant)
        .subtype(CidFontType::Type2)
        .base_font(name)
        .system_info(IDENTITY)
        .font_descriptor(descriptor)
        .cid_to_gid_map_stream(to_glyph)
        .widths()
        .consecutive(0, font.used.iter().map(|used| used.advance * EM));

    let metrics = font.parse()?.metrics(Size::new(EM), LocationRef::default());
    let bounds = metrics.bounds.unwrap_or_default();
    pdf.font_descriptor(descriptor)
        .name(name)
        .flags(FontFlags::SYMBOLIC)
        .bbox(Rect::new(bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max))
        .italic_angle(metrics.italic_angle)
        .ascent(metrics.ascent)
        .descent(metrics.descent)
        .cap_height(metrics.cap_height.unwrap_or(metrics.ascent))
        // Required, but only used to imitate a font that is not embedded.
        .stem_v(80.0)
        .font_file2(file);
    Ok(root)
}

/// Writes a compressed stream. `describe` may add to its dictionary.
pub(crate) fn stream(pdf: &mut Chunk, id: Ref, bytes: &[u8], describe: impl FnOnce(&mut Stream)) {
    describe(pdf.stream(id, &compress(bytes)).filter(Filter::FlateDecode));
}

pub(crate) fn compress(bytes: &[u8]) -> Vec<u8> {
    miniz_oxide::deflate::compress_to_vec_zlib(bytes, 6)
}

/// Six capitals that tell subsets of one font apart when documents are merged.
fn subset_tag(subset: &[u8]) -> String {
    let mut hasher = DefaultHasher::new();
    subset.hash(&mut hasher);
    hasher.finish().to_le_bytes()[..6].iter().map(|byte| char::from(b'A' + byte % 26)).collect()
}
