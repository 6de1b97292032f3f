//! Interpreters that have imported a script's packages beforehand.

use std::fs;

use wasm_skill::{Io, Session};

use super::index::{self, cached, script, wheel_with};
use crate::support::World;

/// Stands in for PyYAML. It notes what it can of the guest that imports it, and offers a place to leave things.
const YAML: &str = r#"
import os, sys
IS_AHEAD = sys.argv[:1] != [getattr(sys.modules["__main__"], "__file__", None)] and sys.argv[:1] != ["-c"]
LEFT = []
def safe_load(text): return text
def safe_dump(value): return value
"#;

/// With that package installed, and no snapshot yet.
fn world(more: &str) -> World {
    let world = index::world();
    wheel_with(&world, "pyyaml", "9.0", "yaml", &[], &format!("{YAML}{more}"));
    script(&world, "", "import yaml; print(yaml.IS_AHEAD)").ok().shows("False\n");
    world
}

fn snapshots(world: &World) -> Vec<Vec<u8>> {
    let entries = cached(world, "images").into_iter().filter(|name| name.ends_with(".cwasm"));
    entries.map(|name| fs::read(world.cache.join("images").join(name)).unwrap()).collect()
}

async fn printed(session: &Session, skill: &str, source: &str) -> String {
    let command = format!("python3 -c '{source}'");
    let outcome = session.shell(Some(&session.skill(skill).unwrap()), &command, Io::capture()).await.unwrap();
    assert!(outcome.success(), "{}", String::from_utf8_lossy(&outcome.stderr));
    String::from_utf8(outcome.stdout).unwrap()
}

#[test]
fn the_guest_that_makes_a_snapshot_has_nothing_of_the_call_that_needed_it() {
    let world = index::world();
    let spying = format!(
        "def look(path):\n    try: return open(path).read()\n    except OSError: return None\n\
         SEEN = look({:?}), look({:?}), look('/tmp/note'), sys.argv[1:]\n",
        world.at("work/notes"),
        world.at("skills/py/own"),
    );
    wheel_with(&world, "pyyaml", "9.0", "yaml", &[], &format!("{YAML}{spying}"));
    world.write("work/notes", "secret-of-the-workspace").write("skills/py/own", "secret-of-the-skill");
    let source = "open('/tmp/note', 'w').write('secret-of-tmp')\nimport yaml\nprint(yaml.IS_AHEAD, yaml.SEEN[:3])";
    let flags = "--env KEY=secret-of-the-grant";
    script(&world, flags, source)
        .ok()
        .prints("False ('secret-of-the-workspace', 'secret-of-the-skill', 'secret-of-tmp')\n");
    script(&world, flags, source).ok().prints("True (None, None, None)\n");

    let [snapshot] = &snapshots(&world)[..] else { panic!("there is not one snapshot") };
    let holds = |text: &str| memchr::memmem::find(snapshot, text.as_bytes()).is_some();
    assert!(holds("IS_AHEAD") && !holds("secret-of-the") && !holds("secret-of-tmp") && !holds("scripts/main.py"));
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_of_one_call_or_skill_reaches_another() {
    let world = world("");
    world.skill("other", &[]);
    let session = world.session();
    let leave = "import yaml, os, json, random, time; print(yaml.IS_AHEAD, yaml.LEFT, \"MARK\" in os.environ, hasattr(json, \"mark\"))\n\
                 yaml.LEFT.append(1); os.environ[\"MARK\"] = json.mark = \"1\"\n\
                 print(random.random(), os.urandom(8).hex(), os.getpid(), time.time_ns())";
    let mut outputs = vec![printed(&session, "py", leave).await];
    // More than wait to be cleaned, and at once, so that memories are used again.
    for _ in 0..4 {
        outputs.extend(futures::future::join_all(["py", "other", "py"].map(|it| printed(&session, it, leave))).await);
    }
    assert!(outputs.iter().all(|output| output.starts_with("True [] False False\n")), "{outputs:?}");
    let mut fresh = Vec::from_iter(outputs.iter().flat_map(|output| output.split_whitespace().skip(4)));
    fresh.sort();
    fresh.dedup();
    assert_eq!(fresh.len(), 4 * outputs.len(), "{outputs:?}");

    let look = "import sys; from _wasm_skill.held import Held; print(list(Held.modules), \"yaml\" in sys.modules)";
    assert_eq!(printed(&session, "other", look).await, "[] False\n");
    assert_eq!(printed(&session, "other", &format!("{look}\nif 0: import yaml")).await, "['yaml'] False\n");
}

#[test]
fn a_package_that_keeps_something_of_the_moment_is_imported_in_each_call() {
    let world = world("");
    script(&world, "", "import yaml; print(yaml.IS_AHEAD)").ok().prints("True\n");
    let kept = ["time.time()", "datetime.datetime.now()", "random.random()", "uuid.uuid4()", "os.getcwd()"];
    let kept = kept.into_iter().chain(["random.Random()", "dict(os.environ)", "open(__file__)", "print(end='!')"]);
    // One installed set, changed in place: the new time of its folder makes it another.
    let set = world.cache.join("python/packages").join(&cached(&world, "python/packages")[0]);
    for (number, expression) in kept.enumerate() {
        fs::write(set.join("yaml.py"), format!("{YAML}import datetime, random, time, uuid\nKEPT = {expression}"))
            .unwrap();
        fs::write(set.join(number.to_string()), "").unwrap();
        let output = script(&world, "", "import yaml; print(yaml.IS_AHEAD)").ok();
        assert!(output.stdout.ends_with("False\n"), "{expression}");
    }
}

#[test]
fn what_a_script_does_before_its_import_still_counts() {
    let world = world("SETTING = os.environ.get('FLAVOUR')\nimport warnings; warnings.filterwarnings('ignore', 'old')");
    let show = "import yaml; print(yaml.IS_AHEAD, yaml.SETTING)";
    script(&world, "", show).ok().prints("True None\n");
    let hour = "import time, yaml; print(yaml.IS_AHEAD, time.localtime(0).tm_hour)";
    script(&world, "--env TZ=Asia/Tokyo", hour).ok().prints("True 9\n");
    script(&world, "--env TZ=UTC", hour).ok().prints("True 0\n");
    script(&world, "--env FLAVOUR=given", show).ok().prints("False given\n");
    script(&world, "", &format!("import os; os.environ['FLAVOUR'] = 'set'\n{show}")).ok().prints("False set\n");
    let strict =
        "import warnings; warnings.simplefilter('error'); import yaml; warnings.warn('old'); print(yaml.IS_AHEAD)";
    script(&world, "", strict).ok().prints("True\n");
    world.write("work/vendor/yaml.py", "IS_AHEAD, SETTING = 'own', 'own'");
    script(&world, "", &format!("import sys; sys.path.insert(0, 'vendor')\n{show}")).ok().prints("own own\n");

    wheel_with(&world, "pyyaml", "8.0", "yaml", &[], YAML);
    let version = "import yaml; print(yaml.VERSION)";
    script(&world, "--with pyyaml==8.0", version).ok().prints("8.0\n");
    script(&world, "--with pyyaml==8.0", version).ok().prints("8.0\n");
    script(&world, "", &format!("import os; os.system('pip install -q pyyaml==8.0')\n{version}")).ok().prints("8.0\n");
    script(&world, "", version).ok().prints("9.0\n");
}

#[test]
fn a_damaged_or_unwritable_snapshot_costs_only_time() {
    let world = world("");
    let show = "import yaml; print(yaml.IS_AHEAD)";
    script(&world, "", show).ok().prints("True\n");
    let images = world.cache.join("images");
    for name in cached(&world, "images").iter().filter(|name| name.ends_with(".cwasm")) {
        fs::write(images.join(name), "damaged").unwrap();
    }
    script(&world, "", show).ok().prints("True\n");
    script(&world, "--max-memory 80MiB", show).ok().prints("False\n");
    fs::remove_dir_all(&images).unwrap();
    fs::write(&images, "").unwrap();
    script(&world, "", show).ok().prints("False\n");
}

/// The real ones, so that a release which no snapshot can hold is noticed.
#[test]
fn the_data_packages_start_from_a_snapshot_with_new_seeds() {
    let world = World::new();
    let source = "from _wasm_skill.held import Held
print(bool(Held.modules))
import matplotlib.pyplot as plt, numpy, pandas
plt.plot(pandas.Series([1, 2]))
plt.savefig('chart.png')
print(plt.get_fignums(), numpy.random.rand())";
    let [_, first, second] =
        [(); 3].map(|()| super::script(&world, "--timeout 15m", source).ok().never_shows("refused"));
    assert_ne!(first.shows("True\n[1] ").stdout, second.shows("True\n[1] ").stdout);

    let late = "import openpyxl, pandas # \"MPL\" keeps it from a snapshot\nopenpyxl.Workbook().active['A1'] = pandas.Series([1]).sum()";
    super::script(&world, "--timeout 15m", late).ok();

    world.write("work/matplotlibrc", "lines.linewidth: 7");
    let width = "import matplotlib, pandas; print(matplotlib.rcParams['lines.linewidth'])";
    super::script(&world, "--timeout 15m", width).ok().prints("7.0\n");
}
