//! The commands that installed packages provide.

use std::fs;
use std::path::Path;

use super::STARTED_WITH;
use super::packages::Request;
use super::wish::Wish;
use crate::Error;
use crate::languages::Context;
use crate::packages::pypi::Pypi;
use crate::sandbox::{Call, Process};

/// The interpreter's command line for the command `process.args[0]`.
pub(super) async fn find(context: &Context, call: &Call, process: &Process) -> Result<Option<Vec<String>>, Error> {
    let variable = |name: &str| process.env.iter().find(|(it, _)| it == name).map(|(_, value)| value.clone());
    let wish = Wish {
        started_with: variable(STARTED_WITH).unwrap_or_default(),
        pip: Wish::pip_record(call, &variable("HOME").unwrap_or_default()),
        ..Wish::default()
    };
    let name = &process.args[0];
    let request = Request::new(context.supply(&Pypi, call).await?, context, call, wish);
    for (requirements, installed) in request.with_commands(name).await? {
        let Some(program) = program(&installed.dir, name, variable(STARTED_WITH).is_some()) else { continue };
        let with = requirements.iter().map(|requirement| format!("-Xwith={requirement}"));
        return Ok(Some(
            ["python3".into(), "-P".into()].into_iter().chain(with).chain(["-c".into(), program]).collect(),
        ));
    }
    Ok(None)
}

/// What an installer would have written for the command `name`. `is_named` if its package was named with it.
fn program(set: &Path, name: &str, is_named: bool) -> Option<String> {
    let tables = fs::read_dir(set)
        .ok()?
        .filter_map(|entry| fs::read_to_string(entry.ok()?.path().join("entry_points.txt")).ok());
    let Some((module, function)) = tables.filter_map(|table| entry(&table, name)).min() else {
        // A package whose command is a native launcher often does the same as a module.
        let is_module = name.chars().all(|c| c.is_ascii_alphanumeric()) && set.join(name).join("__main__.py").is_file();
        return (is_module && is_named)
            .then(|| format!("import runpy, {name}; runpy.run_module('{name}', None, '__main__', True)"));
    };
    let name = serde_json::Value::from(name);
    Some(format!("import sys, {module}; sys.argv[0] = {name}; sys.exit(sys.modules['{module}'].{function}())"))
}

/// The module and the function, which are nothing but names.
fn entry(table: &str, name: &str) -> Option<(String, String)> {
    let lines = table.lines().map(str::trim).skip_while(|line| *line != "[console_scripts]").skip(1);
    let mut entries = lines.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('='));
    let (_, target) = entries.find(|(command, _)| command.trim() == name)?;
    let (module, function) = target.split('[').next()?.split_once(':')?;
    let dotted = |text: &str| {
        let is_name = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        text.trim().split('.').all(is_name).then(|| text.trim().to_owned())
    };
    Some((dotted(module)?, dotted(function)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_console_script_of_plain_names_is_a_command() {
        let table =
            "[plugins]\nx = no:no\n\n[console_scripts]\nx = a.b:C.main [extra]\nbad = os; y:z\n[gui]\ny = a:b\n";
        assert_eq!(entry(table, "x"), Some(("a.b".into(), "C.main".into())));
        assert_eq!((entry(table, "bad"), entry(table, "y")), (None, None));
    }
}
