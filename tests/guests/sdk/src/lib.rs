//! Typed functions, each over one part of the SDK.

use std::time::Duration;

use wasm_skill_sdk::locks::{self, Mode};
use wasm_skill_sdk::{Context, Result, files, http::Request, modes, process::Command, report};

wasm_skill_sdk::skill!(Tour);

#[wasm_skill_sdk::functions]
impl Guest for Tour {
    fn read(path: String) -> Result<String> {
        std::fs::read_to_string(&path).context(format!("cannot read {path}"))
    }

    fn read_own(path: String) -> Result<String> {
        files::read_to_string(path)
    }

    fn make_executable(path: String) -> Result<u32> {
        modes::set(&path, modes::get(&path)? | 0o100)?;
        Ok(modes::get(&path)?)
    }

    fn lock(path: String) -> Result<String> {
        let file = std::fs::File::options().write(true).open(path)?;
        let whole = locks::lock(&file, Mode::Exclusive, Some(Duration::ZERO))?;
        let range = locks::lock_range(&file, Mode::Exclusive, 0, 3, Some(Duration::from_millis(30)))?;
        let other = locks::test_range(&file, Mode::Exclusive, 0, 0)?;
        Ok(format!("{whole} {range} {:?}", other.map(|other| (other.mode, other.start, other.length))))
    }

    fn post(url: String, body: String) -> Result<String> {
        let response = Request::post(url).header("x-guest", "tour").body(body).send()?.error_for_status()?;
        Ok(response.text()?.to_owned())
    }

    fn start(program: String, args: Vec<String>, folder: String) -> Result<String> {
        let command = Command::new(files::skill_dir()?.join(program)).args(args).current_dir(folder);
        let output = command.env("GREETING", "from env").stdin("from stdin").output()?.error_for_status()?;
        Ok(String::from_utf8(output.stdout)?)
    }

    fn converse() -> Result<String> {
        use std::io::{BufRead, BufReader, Write};
        let mut child = Command::new("sh").args(["-c", "read -r word; echo \"$word!\"; sleep 50"]).spawn()?;
        writeln!(child.stdin.as_mut().context("no stdin")?, "hello")?;
        let answer =
            BufReader::new(child.stdout.take().context("no stdout")?).lines().next().context("no answer")??;
        let early = child.wait_timeout(std::time::Duration::from_millis(10))?;
        child.kill();
        Ok(format!("{answer} {early:?} {:?}", child.wait()?))
    }

    fn chatter() {
        report::warn("ink is low");
        report::progress(1, Some(2), "first page");
    }

    fn crash(message: String) {
        panic!("{message}");
    }
}
