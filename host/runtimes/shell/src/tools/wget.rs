//! `wget`: downloads single files.

use bashkit::clap::{self, Parser};
use bashkit::{CommandContext, async_trait};

use super::web::{get, remote_name, suggest};
use super::{Stop, Tool, failed, resolve, write};
use crate::wasm_skill::skill0_1_0::http;

/// Downloads a file over HTTP, within the sandbox's network grants.
#[derive(Parser)]
#[command(name = "wget", version = "1 (wasm-skill)", args_override_self = true)]
pub struct Wget {
    url: String,
    #[arg(short = 'O', long)]
    output_document: Option<String>,
    #[arg(short = 'P', long, default_value = ".")]
    directory_prefix: String,
    #[arg(long)]
    header: Vec<String>,
    #[arg(short = 'U', long, default_value = "Wget/1")]
    user_agent: String,
    #[arg(long)]
    post_data: Option<String>,
    #[arg(short = 'T', long)]
    timeout: Option<f64>,
    #[arg(long)]
    spider: bool,
    #[arg(short, long)]
    quiet: bool,
    /// Ignored, as are -c and --show-progress
    #[arg(short = 't', long = "tries")]
    _tries: Option<String>,
    #[arg(short = 'c', long = "continue", aliases = ["show-progress", "no-verbose", "no-check-certificate"], hide = true)]
    _transport: bool,
}

#[async_trait]
impl Tool for Wget {
    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        match download(ctx, self).await {
            Err(Stop(status, _)) if self.quiet => Ok(status),
            other => other.map(|()| 0),
        }
    }
}

async fn download(ctx: &CommandContext<'_>, options: &Wget) -> Result<(), Stop> {
    let mut request = get(&options.url, &options.header, options.timeout);
    request.follow_redirects = true;
    suggest(&mut request, "User-Agent", &options.user_agent);
    if let Some(data) = &options.post_data {
        (request.method, request.body) = ("POST".into(), data.as_bytes().into());
        suggest(&mut request, "Content-Type", "application/x-www-form-urlencoded");
    } else if options.spider {
        request.method = "HEAD".into();
    }
    let response = http::send(&request).map_err(|failure| Stop(4, failure.message().into()))?;
    if response.status >= 400 {
        return Err(Stop(8, format!("the server answered {}", response.status)));
    } else if options.spider {
        return Ok(());
    }
    let file = match &options.output_document {
        Some(file) => file.clone(),
        None => {
            let folder = &options.directory_prefix;
            ctx.fs.mkdir(&resolve(ctx, folder), true).await.map_err(failed(folder, 3))?;
            // Like wget, never replace a file that the user did not name.
            let name = format!("{folder}/{}", remote_name(&request.url).as_deref().unwrap_or("index.html"));
            let numbered = |number| if number == 0 { name.clone() } else { format!("{name}.{number}") };
            (0..u32::MAX).map(numbered).find(|name| !resolve(ctx, name).exists()).unwrap_or_default()
        }
    };
    write(ctx, &file, &response.body, 3).await
}
