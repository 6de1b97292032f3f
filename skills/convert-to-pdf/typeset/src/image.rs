//! Puts images into a PDF.

use std::io::Cursor;

use pdf_writer::{Chunk, Filter, Ref};

use crate::embed::compress;
use crate::{Format, ImageHeader};

const MAX_PNG_PIXELS: u64 = 25_000_000;

/// A raster image, with eight bits for each channel.
pub struct Image {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// Whether a pixel has one channel rather than red, green and blue.
    pub is_grey: bool,
    /// The pixels.
    pub pixels: Pixels,
}

/// The content of an [`Image`].
pub enum Pixels {
    /// A JPEG file, which a PDF holds as it is.
    Jpeg(Vec<u8>),
    /// Rows from top to bottom.
    Raw {
        /// The channels of each pixel.
        colors: Vec<u8>,
        /// The opacity of each pixel.
        alpha: Option<Vec<u8>>,
    },
}

/// An image that a document holds.
#[derive(Clone, Copy, Debug)]
pub struct ImageId(pub(crate) Ref);

/// An image at a size.
#[derive(Clone, Copy, Debug)]
pub struct Picture {
    /// What it shows.
    pub image: ImageId,
    /// In points.
    pub width: f32,
    /// In points.
    pub height: f32,
}

impl ImageId {
    /// The name by which pages know it.
    pub(crate) fn key(self) -> String {
        format!("I{}", self.0.get())
    }
}

impl Image {
    /// What [`Image::decode`] takes, for a message.
    pub const READABLE: &str = "a JPEG in RGB or grey, or a PNG of at most 25 megapixels";

    /// From the content of a file.
    pub fn decode(file: &[u8]) -> Option<Image> {
        let ImageHeader { format, width, height } = ImageHeader::read(file)?;
        let (is_grey, pixels) = match format {
            Format::Jpeg { channels: channels @ (1 | 3) } => (channels == 1, Pixels::Jpeg(file.into())),
            Format::Png if u64::from(width) * u64::from(height) <= MAX_PNG_PIXELS => decode_png(file)?,
            _ => return None,
        };
        Some(Image { width, height, is_grey, pixels })
    }

    /// `next` is the first free reference.
    pub(crate) fn embed(&self, pdf: &mut Chunk, next: &mut Ref) -> ImageId {
        let mut write = |data: &[u8], filter, is_grey, mask: Option<Ref>| {
            let id = next.bump();
            let mut object = pdf.image_xobject(id, data);
            object.width(self.width as i32).height(self.height as i32).bits_per_component(8).filter(filter);
            if is_grey {
                object.color_space().device_gray();
            } else {
                object.color_space().device_rgb();
            }
            if let Some(mask) = mask {
                object.s_mask(mask);
            }
            id
        };
        ImageId(match &self.pixels {
            Pixels::Jpeg(file) => write(file, Filter::DctDecode, self.is_grey, None),
            Pixels::Raw { colors, alpha } => {
                let mask = alpha.as_ref().map(|alpha| write(&compress(alpha), Filter::FlateDecode, true, None));
                write(&compress(colors), Filter::FlateDecode, self.is_grey, mask)
            }
        })
    }
}

fn decode_png(file: &[u8]) -> Option<(bool, Pixels)> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().ok()?;
    let mut samples = vec![0; reader.output_buffer_size()?];
    let channels = reader.next_frame(&mut samples).ok()?.color_type.samples();
    if channels % 2 == 1 {
        return Some((channels == 1, Pixels::Raw { colors: samples, alpha: None }));
    }
    let pixels = || samples.chunks_exact(channels);
    let colors = pixels().flat_map(|pixel| &pixel[..channels - 1]).copied().collect();
    Some((channels == 2, Pixels::Raw { colors, alpha: Some(pixels().map(|pixel| pixel[channels - 1]).collect()) }))
}
