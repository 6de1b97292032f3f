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

    fn publish(&self, name: &str, mut manifest: Value) {
        let world = &self.world;
        (manifest["name"], manifest["version"]) = (json!(name), json!(self.version));
        manifest["dist"] = json!({"tarball": format!("{}/{name}.tgz", self.url)});
        world.write("package/package.json", manifest.to_string());
        world.write("package/index.js", format!("module.exports = {name:?}"));
        let index = json!({"name": name, "dist-tags": {"latest": self.version}, "versions": {&self.version: manifest}});
        world.write(&format!("registry/{name}"), index.to_string());
        let mut tar = Command::new("tar");
        tar.args(["-czf", &format!("registry/{name}.tgz"), "package"]).current_dir(world.path(""));
        Output::from(tar.output().unwrap()).ok();
    }

    /// Runs a script that prints the package `name`, which the skill declares as `wanted`.
    fn import(&self, name: &str, wanted: &str, flags: &str) -> Output {
        let source = format!("console.error('started'); console.log(require({name:?}))");
        let manifest = json!({"dependencies": {name: wanted}}).to_string();
        self.world.skill("js", &[("a.js", &source), ("package.json", &manifest)]);
        let mut command = command(&self.world, flags, "a.js");
        command.env_remove("NPM_CONFIG_REGISTRY").env("npm_config_registry", &self.url);
        Output::from(command.env("npm_config_cache", self.world.path("npm")).output().unwrap()).says("started")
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
