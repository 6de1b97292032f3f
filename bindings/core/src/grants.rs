//! Grants and needs as the bindings write them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use wasm_skill::{Error, Grants, Need};

/// With the keys of `skill.toml`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GrantSettings {
    read: Vec<PathBuf>,
    write: Vec<PathBuf>,
    hosts: Vec<String>,
    env: Vec<String>,
    variables: BTreeMap<String, String>,
    secrets: Vec<Secret>,
    packages: Vec<String>,
    programs: Vec<String>,
    /// As a refusal or a request for approval gave them.
    needs: Vec<NamedNeed>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Secret {
    name: String,
    host: String,
    value: Option<String>,
}

#[derive(Deserialize)]
struct NamedNeed {
    kind: String,
    value: String,
}

impl GrantSettings {
    pub fn has_secret_value(&self) -> bool {
        self.secrets.iter().any(|secret| secret.value.is_some())
    }

    pub fn build(self) -> Result<Grants, Error> {
        let mut grants = self.read.into_iter().fold(Grants::new(), Grants::allow_read);
        grants = self.write.into_iter().fold(grants, Grants::allow_write);
        grants = self.env.into_iter().fold(grants, Grants::allow_env);
        grants = self.variables.into_iter().fold(grants, |grants, (name, value)| grants.env(name, value));
        grants = self.packages.into_iter().fold(grants, Grants::allow_package);
        grants = self.hosts.iter().try_fold(grants, |grants, host| grants.allow_net(host))?;
        grants = self.programs.iter().try_fold(grants, |grants, program| grants.allow_run(program))?;
        for Secret { name, host, value } in self.secrets {
            grants = match value {
                Some(value) => grants.secret_value(&name, &host, &value)?,
                None => grants.secret(&name, &host)?,
            };
        }
        self.needs.into_iter().try_fold(grants, allow)
    }
}

fn allow(grants: Grants, NamedNeed { kind, value }: NamedNeed) -> Result<Grants, Error> {
    let unknown = || Error::Invalid(format!("{kind} {value:?} cannot be granted; pass a need as the host gave it"));
    let number = || value.parse::<u64>().map_err(|_| unknown());
    let need = match kind.as_str() {
        "package" => return Ok(grants.allow_package(value)),
        "read" => Need::Read(value.into()),
        "write" => Need::Write(value.into()),
        "host" => Need::Host(value.parse()?),
        "secret" => Need::Secret(value.parse()?),
        "env" => Need::HostVariable(value),
        "variable" => {
            let (name, value) = value.split_once('=').ok_or_else(unknown)?;
            Need::Variable { name: name.into(), value: value.into() }
        }
        "program" => Need::Program(value),
        "confined" => Need::Confined(value),
        "time" => Need::Time(Duration::from_millis(number()?)),
        "memory" => Need::Memory(number()?),
        "output" => Need::Output(number()?),
        "written" => Need::Written(number()?),
        "files" => Need::OpenFiles(number()?),
        "depth" => Need::Depth(number()?),
        _ => return Err(unknown()),
    };
    grants.allow(need)
}

pub fn view(need: &Need) -> Value {
    let (kind, value) = match need {
        Need::Read(path) => ("read", path.display().to_string()),
        Need::Write(path) => ("write", path.display().to_string()),
        Need::Host(host) => ("host", host.to_string()),
        Need::Secret(secret) => ("secret", secret.to_string()),
        Need::HostVariable(name) => ("env", name.clone()),
        Need::Variable { name, value } => ("variable", format!("{name}={value}")),
        Need::Package(package) => ("package", package.to_string()),
        Need::Program(name) => ("program", name.clone()),
        Need::Confined(name) => ("confined", name.clone()),
        Need::Time(time) => ("time", time.as_millis().to_string()),
        Need::Memory(bytes) => ("memory", bytes.to_string()),
        Need::Output(bytes) => ("output", bytes.to_string()),
        Need::Written(bytes) => ("written", bytes.to_string()),
        Need::OpenFiles(count) => ("files", count.to_string()),
        Need::Depth(depth) => ("depth", depth.to_string()),
        _ => ("other", String::new()),
    };
    json!({"kind": kind, "value": value, "description": need.describe()})
}

#[cfg(test)]
mod tests {
    use wasm_skill::{Ecosystem, PackageGrant};

    use super::*;

    #[test]
    fn a_need_that_was_shown_is_granted_as_it_was() {
        let needs = [
            Need::Read("/a b".into()),
            Need::Write("/c".into()),
            Need::Host("*.example.com:443".parse().unwrap()),
            Need::Secret("KEY@example.com".parse().unwrap()),
            Need::HostVariable("REGION".into()),
            Need::Variable { name: "MODE".into(), value: "a=b".into() },
            Need::Package(PackageGrant::new(Ecosystem::Npm, "marked")),
            Need::Program("git".into()),
            Need::Confined("git".into()),
            Need::Time(Duration::from_millis(90_500)),
            Need::Memory(1 << 30),
            Need::Output(1 << 31),
            Need::Written(1 << 32),
            Need::OpenFiles(300),
            Need::Depth(20),
        ];
        let shown = json!({"needs": needs.iter().map(view).collect::<Vec<_>>()});
        assert_eq!(serde_json::from_value::<GrantSettings>(shown).unwrap().build().unwrap().needs(), needs);
    }
}
