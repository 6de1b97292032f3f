//! Pictures, in a form and size that every provider takes.

use std::fmt;
use std::io::Cursor;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Rgb, RgbImage};
use serde::{Deserialize, Serialize};

use crate::Error;

/// In pixels. Providers scale a larger picture down themselves, or refuse it.
const MAX_SIDE: u32 = 1568;
const MAX_BYTES: usize = 1 << 20;
/// Of a picture that is decoded at all.
const MAX_MEGAPIXELS: u64 = 50;
const JPEG_QUALITIES: [u8; 3] = [85, 60, 30];

/// A picture for a model: a PNG or a JPEG of at most 1,568 pixels a side and 1 MiB. Cloning is cheap.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Picture {
    media_type: String,
    width: u32,
    height: u32,
    data: Arc<str>,
}

impl Picture {
    /// From the content of a PNG, JPEG, GIF, WebP or BMP file, turned upright and scaled down if need be. Of an animation
    /// it has the first frame. This may take a second.
    ///
    /// # Errors
    /// [`Error::Invalid`] if it is none of those, is damaged, or has more than 50 megapixels.
    pub fn new(file: &[u8]) -> Result<Self, Error> {
        Ok(Self::charged(file, |_| Ok(()))?.0)
    }

    /// `image/png` or `image/jpeg`.
    pub fn media_type(&self) -> &str {
        &self.media_type
    }

    /// Its width and height in pixels.
    pub fn size(&self) -> (u32, u32) {
        (self.width, self.height)
    }

    /// The file, in base64.
    pub fn base64(&self) -> &str {
        &self.data
    }

    /// Whether a file that starts so is meant to be one. Text can start with `BM`, but has no zero byte.
    pub(crate) fn is_one(start: &[u8]) -> bool {
        let is_known = |format: ImageFormat| format.reading_enabled();
        image::guess_format(start).is_ok_and(is_known)
            && (!(start.starts_with(b"BM") || start.starts_with(b"GIF")) || start.contains(&0))
    }

    /// Also gives the file's own size. `hold` is told the memory that decoding will take, and may refuse.
    pub(crate) fn charged<T>(
        file: &[u8],
        hold: impl FnOnce(usize) -> Result<T, Error>,
    ) -> Result<(Self, (u32, u32)), Error> {
        let format = image::guess_format(file).ok().filter(|_| Self::is_one(file));
        let format = format.ok_or_else(|| Error::Invalid("it is not a PNG, JPEG, GIF, WebP or BMP picture".into()))?;
        let mut decoder = ImageReader::with_format(Cursor::new(file), format).into_decoder().map_err(unreadable)?;
        let (width, height) = decoder.dimensions();
        if !(1..=MAX_MEGAPIXELS * 1_000_000).contains(&(u64::from(width) * u64::from(height))) {
            return Err(Error::Invalid(format!(
                "it has {width} by {height} pixels, and the limit is {MAX_MEGAPIXELS} megapixels; make a smaller one"
            )));
        }
        // Decoders keep about as much again.
        let _held = hold(2 * decoder.total_bytes() as usize)?;
        let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
        let mut pixels = DynamicImage::from_decoder(decoder).map_err(unreadable)?;

        let is_large = width.max(height) > MAX_SIDE;
        // Providers refuse a JPEG that is cut off, and a PNG that is animated.
        let is_usual = match format {
            ImageFormat::Jpeg => file.ends_with(b"\xff\xd9"),
            ImageFormat::Png => !file.windows(4).take(MAX_BYTES).any(|chunk| chunk == b"acTL"),
            _ => false,
        };
        if is_usual && orientation == Orientation::NoTransforms && !is_large && file.len() <= MAX_BYTES {
            return Ok((Self::of(format, &pixels, file), (width, height)));
        } else if is_large {
            pixels = pixels.thumbnail(MAX_SIDE, MAX_SIDE);
        }
        pixels.apply_orientation(orientation);
        let is_turned = (pixels.width() > pixels.height()) != (width > height);
        Ok((
            Self::encode(&on_white(&pixels), format).map_err(unreadable)?,
            if is_turned { (height, width) } else { (width, height) },
        ))
    }

    /// Charts and pages stay sharp as PNG, and only photographs are too large for it.
    fn encode(pixels: &DynamicImage, source: ImageFormat) -> Result<Self, ImageError> {
        let mut file = Vec::new();
        if source != ImageFormat::Jpeg {
            pixels.write_to(Cursor::new(&mut file), ImageFormat::Png)?;
            if file.len() <= MAX_BYTES {
                return Ok(Self::of(ImageFormat::Png, pixels, &file));
            }
        }
        for quality in JPEG_QUALITIES {
            file.clear();
            pixels.write_with_encoder(JpegEncoder::new_with_quality(&mut file, quality))?;
            if file.len() <= MAX_BYTES {
                return Ok(Self::of(ImageFormat::Jpeg, pixels, &file));
            }
        }
        Self::encode(&pixels.thumbnail(pixels.width() / 2 + 1, pixels.height() / 2 + 1), ImageFormat::Jpeg)
    }

    fn of(format: ImageFormat, pixels: &DynamicImage, file: &[u8]) -> Self {
        let (media_type, data) = (format.to_mime_type().into(), BASE64_STANDARD.encode(file).into());
        Self { media_type, width: pixels.width(), height: pixels.height(), data }
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Picture({}, {} by {})", self.media_type, self.width, self.height)
    }
}

/// Without its transparency, black text on nothing would be black on black.
fn on_white(pixels: &DynamicImage) -> DynamicImage {
    let pixels = pixels.to_rgba8();
    let blend = |x, y| {
        let [red, green, blue, alpha] = pixels.get_pixel(x, y).0.map(u32::from);
        Rgb([red, green, blue].map(|channel| (255 - (255 - channel) * alpha / 255) as u8))
    };
    RgbImage::from_fn(pixels.width(), pixels.height(), blend).into()
}

fn unreadable(error: ImageError) -> Error {
    Error::Invalid(match error {
        ImageError::Limits(_) => format!("it is too large to decode; keep it under {MAX_MEGAPIXELS} megapixels"),
        error => format!("it is a damaged picture ({error}); make it again"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(pixels: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
        let mut file = Vec::new();
        pixels.into().write_to(Cursor::new(&mut file), format).unwrap();
        file
    }

    #[test]
    fn a_small_picture_stays_as_it_is_and_others_are_made_to_fit() {
        let small = file(RgbImage::new(30, 20), ImageFormat::Png);
        assert_eq!(Picture::new(&small).unwrap().base64(), BASE64_STANDARD.encode(&small));
        for format in [ImageFormat::Gif, ImageFormat::WebP, ImageFormat::Bmp] {
            assert_eq!(Picture::new(&file(RgbImage::new(30, 20), format)).unwrap().media_type(), "image/png");
        }
        assert_eq!(Picture::new(&file(RgbImage::new(9000, 1), ImageFormat::Png)).unwrap().size(), (MAX_SIDE, 1));

        let mut random = fastrand::Rng::with_seed(1);
        let noise = RgbImage::from_fn(700, 700, |_, _| Rgb([(); 3].map(|()| random.u8(..))));
        let photo = Picture::new(&file(noise, ImageFormat::Png)).unwrap();
        assert!(photo.media_type() == "image/jpeg" && photo.base64().len() <= MAX_BYTES.div_ceil(3) * 4);
    }

    #[test]
    fn a_bomb_is_refused_before_it_is_decoded() {
        let mut bomb = file(RgbImage::new(1, 1), ImageFormat::Bmp);
        bomb[18..26].copy_from_slice(&[20_000u32.to_le_bytes(); 2].concat());
        let refusal = Picture::charged(&bomb, |_| -> Result<(), _> { panic!("it got this far") }).unwrap_err();
        assert!(refusal.to_string().contains("20000 by 20000"), "{refusal}");
    }

    #[test]
    fn damaged_files_never_panic() {
        let mut random = fastrand::Rng::with_seed(2);
        for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Gif, ImageFormat::WebP, ImageFormat::Bmp] {
            let whole = file(RgbImage::from_fn(9, 7, |x, y| Rgb([x as u8 * 20, y as u8 * 30, 0])), format);
            for _ in 0..200 {
                let mut damaged = whole[..random.usize(whole.len() / 2..=whole.len())].to_vec();
                let at = random.usize(..damaged.len());
                damaged[at] = random.u8(..);
                let small = |bytes| if bytes < 1 << 20 { Ok(()) } else { Err(Error::Invalid("large".into())) };
                assert!(Picture::charged(&damaged, small).map_or(true, |(picture, _)| picture.width <= MAX_SIDE));
            }
        }
    }
}
