//! Runs the steps in its arguments, separated by `;`, and stops at the first that fails unless it starts with `try`.

use std::error::Error;
use std::fs::{self, File};
use std::hint::black_box;
use std::io::{self, Seek, Write};
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

pub type Step = Result<(), Box<dyn Error>>;

pub fn run(step: fn(&[&str]) -> Step) -> ExitCode {
    eprintln!("probe started");
    let args: Vec<String> = std::env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    for words in args.split(|word| *word == ";") {
        match words {
            ["try", words @ ..] => drop(step(words)),
            _ => {
                if let Err(error) = step(words) {
                    eprintln!("probe failed: {}: {error}", words.join(" "));
                    return ExitCode::FAILURE;
                }
            }
        }
    }
    ExitCode::SUCCESS
}

/// The steps that need only the standard library.
pub fn step(words: &[&str]) -> Step {
    match *words {
        ["echo", ref rest @ ..] => println!("{}", rest.join(" ")),
        ["env", name] => println!("{}", std::env::var(name)?),
        ["cat"] => drop(io::copy(&mut io::stdin(), &mut io::stdout())?),
        ["line"] => println!("got {}", io::stdin().lines().next().ok_or("no input")??),
        ["read", path] => io::stdout().write_all(&fs::read(path)?)?,
        ["stat", path] => println!("{}", fs::metadata(path)?.len()),
        ["readlink", path] => println!("{}", fs::read_link(path)?.display()),
        ["list", path] => {
            for entry in fs::read_dir(path)? {
                println!("{}", entry?.file_name().display());
            }
        }
        ["write", path, text] => fs::write(path, text)?,
        ["append", path, text] => File::options().append(true).open(path)?.write_all(text.as_bytes())?,
        ["write-at", path, offset, text] => {
            let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
            file.seek(io::SeekFrom::Start(offset.parse()?))?;
            file.write_all(text.as_bytes())?;
        }
        ["write-moved", from, to, text] => {
            let mut file = File::options().write(true).open(from)?;
            fs::rename(from, to)?;
            file.write_all(text.as_bytes())?;
        }
        ["write-read-only", path] => File::open(path)?.write_all(b"changed")?,
        ["truncate", path, size] => File::options().write(true).open(path)?.set_len(size.parse()?)?,
        ["touch", path] => File::open(path)?.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1))?,
        ["mkdir", path] => fs::create_dir_all(path)?,
        ["rmdir", path] => fs::remove_dir(path)?,
        ["rm", path] => fs::remove_file(path)?,
        ["rm-r", path] => fs::remove_dir_all(path)?,
        ["mv", from, to] => fs::rename(from, to)?,
        ["link", from, to] => fs::hard_link(from, to)?,
        #[expect(deprecated, reason = "its replacement is not stable on WASI")]
        ["symlink", target, path] => fs::soft_link(target, path)?,
        // Run natively, it has these without the SDK.
        #[cfg(unix)]
        ["chmod", mode, path] => {
            fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(u32::from_str_radix(mode, 8)?))?
        }
        #[cfg(unix)]
        ["child", ref steps @ ..] => {
            match std::process::Command::new(std::env::current_exe()?).args(steps).status()?.code() {
                Some(0) => {}
                status => return Err(format!("the child exited with {}", status.unwrap_or(-1)).into()),
            }
        }
        ["connect", address] => drop(std::net::TcpStream::connect(address)?),
        ["sleep", ms] => std::thread::sleep(Duration::from_millis(ms.parse()?)),
        ["wait-for", path] => {
            while !fs::exists(path)? {
                std::thread::sleep(Duration::from_millis(10));
            }
        }
        ["spin"] => loop {
            black_box(());
        },
        ["allocate", mib] => drop(black_box(vec![1_u8; mib.parse::<usize>()? << 20])),
        ["print", kib] => (0..kib.parse()?).try_for_each(|_: u32| io::stdout().write_all(&[b'x'; 1024]))?,
        ["fill", path, kib] => {
            let mut file = File::create(path)?;
            (0..kib.parse()?).try_for_each(|_: u32| file.write_all(&[b'x'; 1024]))?;
        }
        ["create-many", count] => (0..count.parse()?).try_for_each(|n: u32| File::create(format!("f{n}")).map(drop))?,
        ["hold", path, count] => {
            drop((0..count.parse()?).map(|_: u32| File::open(path)).collect::<Result<Vec<_>, _>>()?)
        }
        ["reopen", path, count] => (0..count.parse()?).try_for_each(|_: u32| File::open(path).map(drop))?,
        ["trap"] => std::process::abort(),
        ["recurse"] => println!("{}", recurse(0)),
        _ => return Err("unknown step".into()),
    }
    Ok(())
}

fn recurse(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX { 0 } else { black_box(recurse(depth + 1)) + 1 }
}
