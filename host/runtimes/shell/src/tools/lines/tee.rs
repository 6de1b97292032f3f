//! `tee` and `yes`.

use bashkit::clap::{self, Parser};
use bashkit::{CommandContext, OpenMode, async_trait, text};

use super::{Input, open};
use crate::tools::{Failures, Stop, Tool, failed};

/// Copies stdin to stdout and to files.
#[derive(Parser)]
#[command(name = "tee", args_override_self = true)]
pub struct Tee {
    files: Vec<String>,
    #[arg(short, long)]
    append: bool,
    #[arg(short = 'i', long = "ignore-interrupts", hide = true)]
    _ignore_interrupts: bool,
}

#[async_trait]
impl Tool for Tee {
    const USAGE_STATUS: i32 = 1;

    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let (input, mut files, mut failures) = (Input::open(ctx, "-")?, Vec::new(), Failures::default());
        for name in &self.files {
            let opened = open(ctx, name, if self.append { OpenMode::Append } else { OpenMode::Replace });
            files.extend(failures.note(ctx, opened).await?.map(|file| (name, file)));
        }
        while let Some(bytes) = input.next().await? {
            for (name, file) in &files {
                file.write_all(&bytes).await.map_err(|error| failed(name, 1)(error.into()))?;
            }
            ctx.stdout.write_all(&bytes).await?;
        }
        Ok(failures.status)
    }
}

/// Prints a line until nobody reads it.
#[derive(Parser)]
#[command(name = "yes")]
pub struct Yes {
    #[arg(default_value = "y")]
    words: Vec<String>,
}

#[async_trait]
impl Tool for Yes {
    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let line = self.words.join(" ") + "\n";
        let block = text::encode(&line).repeat((16 << 10) / line.len() + 1);
        loop {
            ctx.stdout.write_all(&block).await?;
        }
    }
}
