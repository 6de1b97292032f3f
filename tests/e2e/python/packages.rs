//! Which packages are installed, from where, and on whose word.

use std::os::unix::fs::PermissionsExt;

use futures::future::BoxFuture;
use wasm_skill::{ApprovalRequest, Approver, Decision, Grants, Io};

use super::index::{cached, script, source_package, use_index, wheel, world};
use super::running;
use crate::support::{Output, World};

const USE_TOOL: &str = "import tool; print(tool.VERSION)";

#[test]
fn a_declared_package_needs_a_grant_wherever_it_is_declared() {
    let world = world();
    wheel(&world, "tool", "1.0", "tool", &[]);
    wheel(&world, "tool", "2.0", "tool", &[]);
    for (file, text) in [
        ("requirements.txt", "\u{feff}unused\r\ntool<2\r\n"),
        ("pyproject.toml", "[project]\ndependencies = ['tool<2']"),
        ("skill.toml", "packages = ['tool<2']"),
    ] {
        world.skill("py", &[(file, text)]);
        let refused = script(&world, "", USE_TOOL).prints("").says("--with");
        assert_ne!(refused.code, Some(0));
        script(&world, "--with tool<2", USE_TOOL).ok().prints("1.0\n");
        std::fs::remove_file(world.path("skills/py").join(file)).unwrap();
    }
    let header = format!("# /// script\n# dependencies = ['tool<2']\n# ///\n{USE_TOOL}");
    script(&world, "", &header).exits(126).says("--with pypi:tool");
    script(&world, "--with tool", &header).ok().prints("1.0\n");
}

#[test]
fn only_well_known_imports_become_package_names() {
    let world = world();
    wheel(&world, "tool", "1.0", "tool", &[]);
    wheel(&world, "pyyaml", "9.0", "yaml", &["inner"]);
    wheel(&world, "inner", "3.0", "inner", &[]);
    script(&world, "", USE_TOOL).exits(1).says("No module named 'tool'").says("--with");
    assert!(cached(&world, "python/packages").is_empty());

    world.write("skills/py/scripts/yaml/data.txt", "A mere folder hides no package.");
    let source = "import yaml, inner; print(yaml.VERSION, inner.VERSION)";
    script(&world, "--offline", source).exits(1).says("--offline forbids downloads");
    script(&world, "", source).ok().prints("9.0 3.0\n").says("installing the Python package pyyaml");
    script(&world, "--offline", source).ok().never_shows("installing");
    script(&world, "", "import yaml; open(yaml.__file__, 'a')").exits(1);
    script(&world, "", source).ok().prints("9.0 3.0\n");
}

#[test]
fn pip_and_uv_follow_the_same_rules() {
    let world = world();
    wheel(&world, "some_kit", "1.0", "tool", &[]);
    let pip = format!("import subprocess\nsubprocess.check_call(['pip', 'install', '-q', 'some-kit'])\n{USE_TOOL}");
    let uv = running(&["uv", "run", "--with", "some-kit", "python", "-c", USE_TOOL]);
    for source in [&pip, &uv] {
        script(&world, "", source).prints("").says("--with pypi:some-kit");
    }
    for source in [&pip, &uv, USE_TOOL] {
        script(&world, "--with some-kit", source).ok().prints("1.0\n");
    }
}

#[test]
fn a_skill_cannot_choose_where_packages_come_from() {
    let world = world();
    wheel(&world, "tool", "1.0", "tool", &[]);
    let url = format!("tool @ file://{}", world.at("index/tool-1.0-py3-none-any.whl"));
    let header = format!("# /// script\n# dependencies = [{url:?}]\n# ///\n");
    script(&world, "--with tool", &header).exits(126).says("URLs, paths and installer options are refused");
    script(&world, "--with tool", &running(&["pip", "install", &url])).exits(126);
    script(&world, "--with tool", &running(&["pip", "install", "--find-links", ".", "tool"])).exits(126);
    world.skill("py", &[("requirements.txt", "--find-links .")]);
    script(&world, "", USE_TOOL).exits(1).says("installer options are refused");
    assert!(cached(&world, "python/packages").is_empty());
}

#[test]
fn no_packages_code_runs_on_the_host() {
    let world = world();
    source_package(&world, "raw");
    wheel(&world, "tool", "1.0", "tool", &[&format!("raw @ file://{}", world.at("index/raw-1.0.zip"))]);
    script(&world, "--with raw", "import raw").exits(1).says("only wheels are taken");
    script(&world, "--with tool", USE_TOOL).exits(1).says("only wheels are taken");
    assert!(!world.has("built") && cached(&world, "python/packages").is_empty());
}

#[test]
fn nothing_in_the_workspace_steers_the_installer() {
    let world = world();
    wheel(&world, "tool", "1.0", "tool", &[]);
    let marker = world.at("steered");
    world.write("work/.venv/bin/python3", format!("#!/bin/sh\ntouch {marker}"));
    std::fs::set_permissions(world.path("work/.venv/bin/python3"), PermissionsExt::from_mode(0o755)).unwrap();
    world.write("work/pip/__init__.py", format!("open({marker:?}, 'w')")).write("work/.python-version", "0.0");
    world.write("work/uv.toml", "not toml").write("work/.venv/pip.conf", "not a setting");
    let mut command = super::command(&world, "--with tool", USE_TOOL);
    command.env("PATH", format!("{}:{}", world.at("work/.venv/bin"), std::env::var("PATH").unwrap()));
    command.env("PYTHONPATH", world.path("work")).env("VIRTUAL_ENV", world.path("work/.venv"));
    Output::from(use_index(&world, &mut command).output().unwrap()).ok().prints("1.0\n");
    assert!(!world.has("steered"));
}

struct Answers(Decision);

impl Approver for Answers {
    fn approve(&self, request: ApprovalRequest) -> BoxFuture<'_, Decision> {
        assert_eq!((request.skill.as_deref(), request.grants), (Some("py"), Grants::new().allow_package("tool")));
        Box::pin(std::future::ready(self.0))
    }
}

#[tokio::test]
async fn a_yes_at_the_prompt_is_a_grant() {
    let world = world();
    wheel(&world, "tool", "1.0", "tool", &[]);
    world.skill("py", &[("requirements.txt", "tool")]);
    // This fills the cache from the test's index, which grants nothing to later sessions.
    script(&world, "--with tool", USE_TOOL).ok();
    for (decision, stdout) in [(Decision::Deny, ""), (Decision::Allow, "1.0\n")] {
        let session = world.host().session(world.policy().offline(true)).approver(Answers(decision)).build().unwrap();
        let outcome = session.exec(&session.skill("py").unwrap(), "scripts/main.py", &[], Io::capture()).await.unwrap();
        assert_eq!(outcome.stdout, stdout.as_bytes(), "{outcome:?}");
    }
}

#[test]
fn bytecode_is_cached_by_content_and_checked() {
    let world = world();
    let source = |word: &str| format!("print({word:?})\n# {}", "x".repeat(500));
    let entries = || walkdir::WalkDir::new(world.path("cache/python/bytecode")).min_depth(2).into_iter();
    script(&world, "", &source("first")).ok().prints("first\n");
    let entry = entries().next().unwrap().unwrap().into_path();
    let good = std::fs::read(&entry).unwrap();

    let forge = format!("open({:?}, 'w')", entry.to_str().unwrap());
    script(&world, "--allow-write ..", &forge).exits(1);
    let at = good.windows(5).position(|bytes| bytes == b"first").unwrap();
    std::fs::write(&entry, [&good[..at], b"wrong", &good[at + 5..]].concat()).unwrap();
    script(&world, "", &source("first")).ok().prints("first\n");
    assert_eq!(std::fs::read(&entry).unwrap(), good);

    script(&world, "", &source("other")).ok().prints("other\n");
    assert_eq!(entries().count(), 2);
}

#[test]
fn pypdf_works_with_no_declaration() {
    let source = "from pypdf import PdfReader, PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject as Name
writer = PdfWriter()
font = DictionaryObject({Name('/Subtype'): Name('/Type1'), Name('/BaseFont'): Name('/Helvetica')})
for word in (b'first', b'second'):
    page, text = writer.add_blank_page(200, 200), ContentStream(None, None)
    page[Name('/Resources')] = DictionaryObject({Name('/Font'): DictionaryObject({Name('/F'): font})})
    text.set_data(b'BT /F 12 Tf 20 100 Td (%s) Tj ET' % word)
    page.replace_contents(text)
    page.compress_content_streams()
writer.write('two.pdf')
merged = PdfWriter()
merged.append('two.pdf', pages=[1, 0])
merged.write('merged.pdf')
print([page.extract_text() for page in PdfReader('merged.pdf').pages])";
    super::script(&World::new(), "--timeout 10m", source).ok().prints("['second', 'first']\n");
}

#[test]
fn dateutil_finds_its_own_time_zones() {
    let source =
        "import datetime, dateutil.tz\nprint(datetime.datetime(2020, 1, 1, tzinfo=dateutil.tz.gettz('Asia/Tokyo')))";
    super::script(&World::new(), "--timeout 10m", source).ok().prints("2020-01-01 00:00:00+09:00\n");
}

#[test]
fn openpyxl_works_with_no_declaration() {
    let world = World::new();
    let source = "import datetime, openpyxl
book = openpyxl.Workbook()
book.active.append(['café', 1.5, '=B1*2', datetime.date(2024, 2, 29)])
book.active['A1'].font = openpyxl.styles.Font(bold=True)
book.save('book.xlsx')
sheet = openpyxl.load_workbook('book.xlsx').active
print(*next(sheet.values), sheet['A1'].font.bold)";
    super::script(&world, "--timeout 10m", source).ok().prints("café 1.5 =B1*2 2024-02-29 00:00:00 True\n");
    assert!(world.has("work/book.xlsx"));
}
