//! Work on bytes that would be slow in JavaScript: UTF-8, hashes and compression.

use std::cell::RefCell;
use std::io::Read;

use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder, GzEncoder, MultiGzDecoder, ZlibDecoder, ZlibEncoder};
use rquickjs::{Ctx, Function, Object, Result};
use sha2::Digest;

use crate::{Bytes, define, throw};

pub fn add_to(native: &Object<'_>) -> Result<()> {
    define!(native, {
        "encode": |text: String| Bytes(text.into_bytes()),
        "decode": |Bytes(bytes): Bytes| String::from_utf8_lossy(&bytes).into_owned(),
        "isUtf8": |Bytes(bytes): Bytes| std::str::from_utf8(&bytes).is_ok(),
        "random": |length: u32| Bytes(wasip2::random::random::get_random_bytes(length.into())),
        "hasher": hasher,
        "compress": compress,
    });
    Ok(())
}

fn hasher(ctx: Ctx<'_>, algorithm: String) -> Result<Option<Object<'_>>> {
    match algorithm.as_str() {
        "md5" => wrap(ctx, md5::Md5::new()),
        "sha1" => wrap(ctx, sha1::Sha1::new()),
        "sha224" => wrap(ctx, sha2::Sha224::new()),
        "sha256" => wrap(ctx, sha2::Sha256::new()),
        "sha384" => wrap(ctx, sha2::Sha384::new()),
        "sha512" => wrap(ctx, sha2::Sha512::new()),
        _ => return Ok(None),
    }
    .map(Some)
}

fn wrap<'js, D: Digest + Clone + 'static>(ctx: Ctx<'js>, state: D) -> Result<Object<'js>> {
    let state = std::rc::Rc::new(RefCell::new(state));
    let (updated, finished) = (state.clone(), state.clone());
    let hasher = Object::new(ctx.clone())?;
    define!(hasher, {
        "update": move |Bytes(bytes): Bytes| updated.borrow_mut().update(bytes),
        "digest": move || Bytes(finished.borrow().clone().finalize().to_vec()),
    });
    hasher.set("copy", Function::new(ctx, move |ctx: Ctx<'js>| wrap(ctx, state.borrow().clone()))?)?;
    Ok(hasher)
}

fn compress(ctx: Ctx<'_>, method: String, Bytes(input): Bytes, level: u32) -> Result<Bytes> {
    let (input, level) = (input.as_slice(), Compression::new(level.min(9)));
    let mut reader: Box<dyn Read> = match method.as_str() {
        "gzip" => Box::new(GzEncoder::new(input, level)),
        "gunzip" => Box::new(MultiGzDecoder::new(input)),
        "deflate" => Box::new(ZlibEncoder::new(input, level)),
        "inflate" => Box::new(ZlibDecoder::new(input)),
        "deflateRaw" => Box::new(DeflateEncoder::new(input, level)),
        "inflateRaw" => Box::new(DeflateDecoder::new(input)),
        _ => return Err(throw(&ctx, "unknown method")),
    };
    let mut output = Vec::new();
    reader.read_to_end(&mut output).map_err(|error| throw(&ctx, &error.to_string()))?;
    Ok(Bytes(output))
}
