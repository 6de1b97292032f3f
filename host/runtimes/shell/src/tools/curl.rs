//! `curl`: sends each request and delivers its response.

use std::time::{Duration, Instant};

use bashkit::{CommandContext, async_trait};

use super::curl_options::Curl;
use super::web::remote_name;
use super::{Stop, Tool, curl_request, failed, resolve, write};
use crate::wasm_skill::skill0_1_0::http::{self, Request, Response};
use crate::wasm_skill::skill0_1_0::types::Failure;

const WRITE_ERROR: i32 = 23;

#[async_trait]
impl Tool for Curl {
    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let mut status = 0;
        for (index, url) in self.url.iter().chain(&self.urls).enumerate() {
            let started = Instant::now();
            let mut response = Response { status: 0, url: url.clone(), headers: Vec::new(), body: Vec::new() };
            if let Err(Stop(code, message)) = transfer(ctx, self, self.output.get(index), &mut response).await {
                status = code;
                if (!self.silent || self.show_error) && !message.is_empty() {
                    ctx.stderr.write_all(format!("curl: ({code}) {message}\n").as_bytes()).await?;
                }
            }
            if let Some(format) = &self.write_out {
                ctx.stdout.write_all(write_out(format, &response, started.elapsed()).as_bytes()).await?;
            }
        }
        Ok(status)
    }
}

/// Fetches `response.url`. The response is filled in even on failure, for `--write-out`.
async fn transfer(
    ctx: &CommandContext<'_>,
    options: &Curl,
    output: Option<&String>,
    response: &mut Response,
) -> Result<(), Stop> {
    let request = curl_request::build(ctx, options, &response.url).await?;
    let output = match output {
        Some(name) => name.clone(),
        None if options.remote_name => {
            remote_name(&request.url).ok_or(Stop(WRITE_ERROR, "the URL names no file".into()))?
        }
        None => "-".into(),
    };
    *response = send(&request, options).await?;

    let lines: String = response.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let head = format!("HTTP/1.1 {} \r\n{lines}\r\n", response.status);
    if let Some(file) = &options.dump_header {
        write(ctx, file, head.as_bytes(), WRITE_ERROR).await?;
    }
    let rejected = response.status >= 400 && (options.fail || options.fail_with_body);
    if !rejected || options.fail_with_body {
        if let Some(folder) = resolve(ctx, &output).parent().filter(|_| options.create_dirs) {
            ctx.fs.mkdir(folder, true).await.map_err(failed(&output, WRITE_ERROR))?;
        }
        let shown = if options.include || options.head { head.as_bytes() } else { b"" };
        write(ctx, &output, &[shown, &response.body].concat(), WRITE_ERROR).await?;
    }
    if rejected { Err(Stop(22, format!("The requested URL returned error: {}", response.status))) } else { Ok(()) }
}

async fn send(request: &Request, options: &Curl) -> Result<Response, Stop> {
    let mut answer = http::send(request);
    for _ in 0..options.retry {
        if !matches!(answer, Ok(Response { status: 408 | 429 | 500 | 502..=504, .. }) | Err(Failure::Failed(_))) {
            break;
        }
        bashkit::time::sleep(Duration::from_secs(options.retry_delay)).await;
        answer = http::send(request);
    }
    answer.map_err(|failure| match failure {
        Failure::NotFound(message) => Stop(6, message),
        Failure::Failed(message) if message.ends_with("timed out") => Stop(28, message),
        Failure::Failed(message) | Failure::Refused(message) => Stop(7, message),
    })
}

fn write_out(format: &str, response: &Response, elapsed: Duration) -> String {
    let content_type = response.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("content-type"));
    let variables = [
        ("%{http_code}", format!("{:03}", response.status)),
        ("%{response_code}", format!("{:03}", response.status)),
        ("%{size_download}", response.body.len().to_string()),
        ("%{time_total}", format!("{:.6}", elapsed.as_secs_f64())),
        ("%{url_effective}", response.url.clone()),
        ("%{content_type}", content_type.map(|(_, value)| value.clone()).unwrap_or_default()),
    ];
    let format = format.replace("\\n", "\n").replace("\\r", "\r").replace("\\t", "\t");
    variables.iter().fold(format, |text, (name, value)| text.replace(name, value))
}
