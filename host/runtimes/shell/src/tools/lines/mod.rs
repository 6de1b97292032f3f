//! Tools that read and write as they go, and treat their input as bytes.

pub mod cut;
pub mod ends;
pub mod fold;
pub mod tee;
pub mod tr;
pub mod wc;

use bashkit::{CommandContext, Fd, OpenMode};

use super::{Stop, failed, resolve};

/// One file, or stdin.
struct Input<'a> {
    name: &'a str,
    fd: Fd,
    /// The start of a line whose end has not come yet.
    rest: Vec<u8>,
}

/// With no operand a tool reads stdin.
fn operands(files: &[String]) -> Vec<&str> {
    if files.is_empty() { vec!["-"] } else { files.iter().map(String::as_str).collect() }
}

fn open(ctx: &CommandContext<'_>, name: &str, mode: OpenMode) -> Result<Fd, Stop> {
    let path = resolve(ctx, if name == "-" && mode == OpenMode::Read { "/dev/stdin" } else { name });
    crate::programs::streams(ctx).open(&path, mode).map_err(|error| failed(name, 1)(error.into()))
}

impl<'a> Input<'a> {
    fn open(ctx: &CommandContext<'_>, name: &'a str) -> Result<Self, Stop> {
        Ok(Self { name, fd: open(ctx, name, OpenMode::Read)?, rest: Vec::new() })
    }

    /// See [`bashkit::Descriptor::poll_read`].
    async fn read(&self, most: u64, until: Option<u8>) -> Result<Vec<u8>, Stop> {
        self.fd.read(most.min(1 << 16) as usize, until).await.map_err(|error| failed(self.name, 1)(error.into()))
    }

    async fn next(&self) -> Result<Option<Vec<u8>>, Stop> {
        Ok(Some(self.read(u64::MAX, None).await?).filter(|bytes| !bytes.is_empty()))
    }

    /// Some whole lines. Only the input's last may lack its `end`.
    async fn lines(&mut self, end: u8) -> Result<Option<Vec<u8>>, Stop> {
        while let Some(more) = self.next().await? {
            let whole = memchr::memrchr(end, &more).map_or(0, |at| at + 1);
            if whole > 0 {
                let mut lines = std::mem::replace(&mut self.rest, more[whole..].to_vec());
                lines.extend_from_slice(&more[..whole]);
                return Ok(Some(lines));
            }
            self.rest.extend_from_slice(&more);
        }
        Ok(Some(std::mem::take(&mut self.rest)).filter(|bytes| !bytes.is_empty()))
    }
}

fn line_end(is_zero: bool) -> u8 {
    if is_zero { 0 } else { b'\n' }
}
