//! Grants in words, and as flags.

use std::fmt::Display;

use super::{Access, Grants, flag};

/// One thing that is granted.
struct Item {
    words: String,
    flag: Option<String>,
}

impl Grants {
    /// One line for each thing that these grants allow, to show to whoever decides. A skill may have chosen the names
    /// in them, so control characters are spelled out.
    pub fn describe(&self) -> Vec<String> {
        let spell = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
        self.items().into_iter().map(|item| item.words.chars().map(spell).collect()).collect()
    }

    /// The command-line flags that give these grants.
    pub(crate) fn flags(&self) -> String {
        self.items().into_iter().filter_map(|item| item.flag).collect::<Vec<_>>().join(" ")
    }

    fn items(&self) -> Vec<Item> {
        let mut items = Vec::new();
        let mut add =
            |words, name: &str, value: &dyn Display| items.push(Item { words, flag: Some(flag(name, value)) });
        for path in self.read.iter().map(|path| path.display()) {
            add(format!("read {path}"), "--allow-read", &path);
        }
        for path in self.write.iter().map(|path| path.display()) {
            add(format!("read, change and delete {path}"), "--allow-write", &path);
        }
        for host in &self.net {
            let scope = if host.is_open_ended() { ", whoever owns them" } else { "" };
            add(format!("send requests, and with them whatever it can read, to {host}{scope}"), "--allow-net", host);
        }
        for secret in &self.secrets {
            let words = format!("use your secret {} in requests to {}, without seeing it", secret.name, secret.host);
            add(words, "--secret", secret);
        }
        for name in &self.host_env {
            add(format!("see your environment variable {name}"), "--allow-env", name);
        }
        for (name, value) in &self.env {
            add(format!("have the variable {name}={value}"), "--env", &format_args!("{name}={value}"));
        }
        for package in self.packages.iter() {
            add(package.describe(), "--with", package);
        }
        for program in &self.programs {
            let warning = "it leaves the sandbox with all your rights, and undo does not cover it";
            add(format!("run your program {program}: {warning}"), "--allow-run", program);
        }
        for (name, value) in self.limits.flags() {
            add(format!("raise its {} to {value}", &name[2..]), name, &value);
        }
        for (at, (path, access)) in &self.mounts {
            let verb = if *access == Access::Write { "read, change and delete" } else { "read" };
            items.push(Item { words: format!("{verb} {}, at {at}", path.display()), flag: None });
        }
        items
    }
}
