//! `tput`, for a terminal that has no colours and no cursor.

use bashkit::clap::{self, Parser};
use bashkit::{CommandContext, async_trait};

use super::{Stop, Tool};

/// Prints a size, and nothing for any other capability.
#[derive(Parser)]
#[command(name = "tput")]
pub struct Tput {
    #[arg(short = 'T')]
    _terminal: Option<String>,
    #[arg(required = true)]
    capability: Vec<String>,
}

#[async_trait]
impl Tool for Tput {
    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let answer = match self.capability[0].as_str() {
            "cols" => "80\n",
            "lines" => "24\n",
            "colors" => "-1\n",
            _ => "",
        };
        ctx.stdout.write_all(answer.as_bytes()).await?;
        Ok(0)
    }
}
