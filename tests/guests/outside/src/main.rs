//! The probe, with steps for HTTP and for programs. `$KEY` in a word stands for that environment variable.

mod wasi;

use std::io::{self, Write};
use std::time::Duration;

use guest_probe::Step;
use wasm_skill_sdk::http::Request;
use wasm_skill_sdk::process::{self, Command};

#[wasm_skill_sdk::main]
fn main() -> std::process::ExitCode {
    guest_probe::run(step)
}

/// What follows a request's URL: `body=TEXT`, `timeout=MS`, `stay` to follow no redirect, or a header `NAME:VALUE`.
#[derive(Default)]
struct Options<'a> {
    body: &'a str,
    timeout: Option<Duration>,
    stay: bool,
    headers: Vec<(&'a str, &'a str)>,
}

impl<'a> Options<'a> {
    fn read(words: &[&'a str]) -> Self {
        let mut options = Self::default();
        for word in words {
            match (word.split_once('='), word.split_once(':')) {
                (Some(("body", text)), _) => options.body = text,
                (Some(("timeout", ms)), _) => options.timeout = ms.parse().ok().map(Duration::from_millis),
                (_, Some(header)) => options.headers.push(header),
                _ => options.stay = *word == "stay",
            }
        }
        options
    }
}

fn step(words: &[&str]) -> Step {
    let key = std::env::var("KEY").unwrap_or_default();
    let words: Vec<String> = words.iter().map(|word| word.replace("$KEY", &key)).collect();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["sdk", method, url, ref options @ ..] => request(method, url, &Options::read(options)),
        ["wasi", method, url, ref options @ ..] => wasi::request(method, url, &Options::read(options)),
        ["wasi-many", count, url] => wasi::many(count.parse()?, url),
        ["which", name] => Ok(writeln!(io::stdout(), "{}", process::which(name).ok_or("not found")?.display())?),
        ["cd", folder] => Ok(std::env::set_current_dir(folder)?),
        ["run", program, ref args @ ..] => {
            match Command::new(program).args(args).env("FROM_GUEST", "1").inherit_stdin().status()? {
                0 => Ok(()),
                status => Err(format!("it exited with {status}").into()),
            }
        }
        ref words => guest_probe::step(words),
    }
}

fn request(method: &str, url: &str, options: &Options) -> Step {
    let mut request = Request::new(method, url).body(options.body).follow_redirects(!options.stay);
    request = options.headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let response = options.timeout.into_iter().fold(request, Request::timeout).send()?;
    println!("status {}\nfrom {}", response.status, response.url);
    response.headers.iter().for_each(|(name, value)| println!("< {name}: {value}"));
    Ok(io::stdout().write_all(&response.body)?)
}
