//! npm packages: `marked` from the user's registry, and our own from one on loopback.

use std::process::Command;

use axum::extract::Path;
use axum::http::StatusCode;
use serde_json::{Value, json};

use super::{command, script};
use crate::support::{Output, World};

/// Serves packages that each export their own name.
struct Registry {
    world: World,
    url: String,
    /// Part of each version, so that the shared cache has not seen it.
    version: String,
    _runtime: tokio::runtime::Runtime,
}

impl Registry {
    fn start() -> Self {
        let (world, runtime) = (World::new(), tokio::runtime::Runtime::new().unwrap());
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let folder = world.path("registry");
        let serve = move |Path(name): Path<String>| async move {
            std::fs::read(folder.join(name)).map_err(|_| StatusCode::NOT_FOUND)
        };
        runtime.spawn(
            axum::serve(listener, axum::Router::new().route("/{name}", axum::routing::get(serve))).into_future(),
        );
        Self { world, url, version: format!("1.0.{}", getrandom::u32().unwrap()), _runtime: runtime }
    }

    fn publish(&self, name: &str, manifest: Value) {
        self.publish_version(name, &self.version, manifest, &format!("module.exports = {name:?}"));
    }

    /// It becomes the latest, beside those that were published before.
    fn publish_version(&self, name: &str, version: &str, mut manifest: Value, source: &str) {
        let (world, listing) = (&self.world, format!("registry/{name}"));
        (manifest["name"], manifest["version"]) = (json!(name), json!(version));
        manifest["dist"] = json!({"tarball": format!("{}/{name}-{version}.tgz", self.url)});
        world.write("package/package.json", manifest.to_string()).write("package/index.js", source);
        let mut index = if world.has(&listing) {
            serde_json::from_str(&world.read(&listing)).unwrap()
        } else {
            json!({"name": name})
        };
        index["dist-tags"]["latest"] = json!(version);
        index["versions"][version] = manifest;
        world.write(&listing, index.to_string());
        let mut tar = Command::new("tar");
        tar.args(["-czf", &format!("registry/{name}-{version}.tgz"), "package"]).current_dir(world.path(""));
        Output::from(tar.output().unwrap()).ok();
    }

    fn run(&self, command: &mut Command) -> Output {
        command.env_remove("NPM_CONFIG_REGISTRY").env("npm_config_registry", &self.url);
        command.env("npm_config_cache", self.world.path("npm")).output().unwrap().into()
    }

    /// Runs a script that prints the package `name`, which the skill declares as `wanted`.
    fn import(&self, name: &str, wanted: &str, flags: &str) -> Output {
        let source = format!("console.error('started'); console.log(require({name:?}))");
        let manifest = json!({"dependencies": {name: wanted}}).to_string();
        self.world.skill("js", &[("a.js", &source), ("package.json", &manifest)]);
        self.run(&mut command(&self.world, flags, "a.js")).says("started")
    }
}

#[test]
fn marked_works_with_no_declaration() {
    let source = "import { marked } from 'marked'; console.log(marked.parse('# Hi\\n\\n*there* & `x`').trim())";
    script(&World::new(), "", source).ok().prints("<h1>Hi</h1>\n<p><em>there</em> &amp; <code>x</code></p>\n");
}

#[test]
fn another_package_needs_a_grant_and_a_download_needs_the_network() {
    let registry = Registry::start();
    registry.publish("ours", json!({}));
    let import = |flags| registry.import("ours", &registry.version, flags);
    import("").exits(1).says("--with npm:ours");
    import("--with npm:ours --offline").exits(1).says("--offline forbids");
    import("--with npm:ours").ok().prints("ours\n");
    import("--with npm:ours --offline").ok().prints("ours\n");
    import("").exits(1).says("--with npm:ours");
}

#[test]
fn declared_granted_and_named_versions_bind_for_dependencies_too() {
    let registry = Registry::start();
    // New names, so that the shared cache has not seen them.
    let [outer, inner] = ["outer", "inner"].map(|name| format!("{name}-{}", registry.version));
    for version in ["1.0.0", "1.1.0", "1.2.0"] {
        registry.publish_version(&inner, version, json!({}), &format!("module.exports = {version:?}"));
    }
    let source = format!("module.exports = require({inner:?})");
    registry.publish_version(&outer, "1.0.0", json!({"dependencies": {&inner: "^1"}}), &source);
    let manifest = json!({"dependencies": {&outer: "1", &inner: "1.0.0", "never-published": "1"}}).to_string();
    let both = format!("console.log(require({outer:?}), require({inner:?}))");
    let world = registry.world.skill("js", &[("a.js", &both), ("package.json", &manifest)]);
    for (grant, printed) in [("", "1.0.0 1.0.0\n"), ("@1.1.0", "1.1.0 1.1.0\n")] {
        let flags = format!("--with npm:{outer} --with npm:{inner}{grant}");
        registry.run(&mut command(world, &flags, "a.js")).ok().prints(printed);
    }
    world.write("skills/js/b.js", format!("console.log(require({inner:?}))"));
    registry.run(&mut command(world, &format!("--with npm:{inner}@^1"), "b.js")).ok().prints("1.0.0\n");

    let line = format!("npm install {inner}@1.1.0 >/dev/null; node -p 'require({inner:?})'");
    registry.run(&mut world.command(&["sh", "--with", &inner, "-c", &line])).ok().prints("1.1.0\n");
}

#[test]
fn a_grant_for_python_is_none_for_npm() {
    let registry = Registry::start();
    registry.publish("ours", json!({}));
    let import = |flags| registry.import("ours", &registry.version, flags);
    import("--with pypi:ours").exits(1).says("--with npm:ours");
    import("--with ours").ok().prints("ours\n");
    registry.world.write("skills/js/requirements.txt", "ours");
    import("--with ours").exits(1).says("--with npm:ours");
}

#[test]
fn nothing_of_a_package_or_of_the_workspace_runs_natively() {
    let registry = Registry::start();
    let (world, touch) = (&registry.world, format!("touch {}", registry.world.at("ran")));
    world.write("work/.npmrc", "ignore-scripts=false\nregistry=http://127.0.0.1:1\n");
    registry.publish("eager", json!({"scripts": {"preinstall": touch, "postinstall": touch}}));
    registry.import("eager", &registry.version, "--with npm:eager").ok().prints("eager\n");

    let repository = format!("git+file://{}", world.at("repository"));
    registry.publish("indirect", json!({"dependencies": {"other": repository}}));
    registry.import("indirect", &registry.version, "--with npm:indirect").exits(1).says("cannot install indirect");
    registry.import("eager", &repository, "--with npm:eager").exits(1).says("only from the user's registry");
    assert!(!world.has("ran"));
}
