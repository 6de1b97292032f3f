//! PNG and JPEG pictures.

use docx::{Node, Word};
use typeset::{Image, Picture};

use crate::properties::number;
use crate::render::Renderer;

const EMU_PER_POINT: f32 = 12_700.0;
const UNREADABLE: &str = "a picture is left out: it must be a JPEG in RGB or grey, or a PNG of at most 25 megapixels";

impl<'a> Renderer<'a> {
    /// Shrinks it if it is wider than `width` or too high for a page.
    pub fn picture(&mut self, drawing: Node<'a, 'a>, width: f32) -> Option<Picture> {
        let is_picture =
            drawing.find("graphicData").and_then(|data| data.get("uri")).is_some_and(|uri| uri.ends_with("/picture"));
        let extent = |axis| number(drawing.find("extent")?.get(axis)?).map(|emu| (emu / EMU_PER_POINT).max(0.1));
        let (true, Some(own_width), Some(own_height)) = (is_picture, extent("cx"), extent("cy")) else {
            self.beyond.content(drawing);
            return None;
        };
        if drawing.find("anchor").is_some() {
            self.beyond.note("floating pictures are set in the line of text");
        }
        let is_set = |name| drawing.find(name).is_some_and(|node| node.attributes().any(|each| each.value() != "0"));
        if is_set("srcRect") || is_set("xfrm") {
            self.beyond.note("pictures are not cropped, turned or flipped");
        }

        let part = drawing.find("blip").and_then(|blip| self.links.get(blip.get("embed")?));
        let image = part.and_then(|part| {
            let add = || Some(self.document.add_image(&Image::decode(self.package.bytes(part)?)?));
            *self.images.entry(part.clone()).or_insert_with(add)
        });
        if image.is_none() {
            self.beyond.note(UNREADABLE);
        }
        let scale = (width / own_width).min(self.most_height / own_height).min(1.0);
        Some(Picture { image: image?, width: own_width * scale, height: own_height * scale })
    }
}
