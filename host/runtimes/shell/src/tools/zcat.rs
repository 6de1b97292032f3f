//! `zcat`.

use std::io::Read;

use bashkit::clap::{self, Parser};
use bashkit::{CommandContext, async_trait};

use super::{Stop, Tool, read};

/// Prints gzip files.
#[derive(Parser)]
#[command(name = "zcat")]
pub struct Zcat {
    #[arg(default_value = "-")]
    files: Vec<String>,
}

#[async_trait]
impl Tool for Zcat {
    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        for file in &self.files {
            let mut plain = Vec::new();
            flate2::read::MultiGzDecoder::new(&*read(ctx, file, 1).await?).read_to_end(&mut plain)?;
            ctx.stdout.write_all(&plain).await?;
        }
        Ok(0)
    }
}
