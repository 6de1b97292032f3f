//! Puts images into a PDF.

use pdf_writer::{Chunk, Filter, Ref};

use crate::embed::compress;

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
