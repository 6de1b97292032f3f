//! The bundled skill `contract-generator`, beyond its own cases.

use std::fs::File;
use std::io::Write;
use std::process::Command;

use serde_json::{Value, json};

use crate::agent::server::Server;
use crate::agent::turns::Protocol::Chat;
use crate::agent::with_model;
use crate::support::{Output, World, repository};

fn skill() -> String {
    repository().join("skills/contract-generator").to_str().unwrap().into()
}

fn values(pairs: &[(&str, &str)]) -> Value {
    pairs.iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
}

/// With each run of white space as one space.
fn pdf_text(world: &World, path: &str) -> String {
    let output = Command::new("pdftotext").arg("-layout").arg(world.path(path)).arg("-").output().unwrap();
    Output::from(output).ok().stdout.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn sale(language: &str, buyer: &str, currency: &str) -> Value {
    let values = values(&[
        ("contract_number", "SC-7"),
        ("date", "2027-03-01"),
        ("seller_name", "Example Works"),
        ("seller_address", "1 Example Road"),
        ("buyer_name", buyer),
        ("buyer_address", "2 Sample Street"),
        ("delivery_place", "2 Sample Street"),
        ("delivery_date", "2027-04-15"),
        ("currency", currency),
        ("tax_rate", "10"),
        ("governing_law", "England"),
        ("additional_terms", "A deposit of 30% is due on signing."),
    ]);
    let items = json!([{"description": "Desk", "quantity": "3", "unit-price": "333.35"}]);
    let template = json!({"name": "sales-contract", "language": language});
    json!({"template": template, "values": values, "items": items, "output": "contract.docx"})
}

fn fill_and_export(world: &World, input: &Value) -> String {
    world.run(&["exec", &skill(), "fill", "--input", &input.to_string()]).ok();
    world.run(&["exec", &skill(), "scripts/export-pdf.sh", "contract.docx"]).ok();
    pdf_text(world, "work/contract.pdf")
}

#[test]
fn an_agent_drafts_a_contract_and_reads_only_the_reference_that_it_needs() {
    let call = |function, arguments| {
        Chat.call(&[("call", json!({"skill": "contract-generator", "function": function, "arguments": arguments}))])
    };
    let server = Server::play([
        Chat.call(&[("activate_skill", json!({"name": "contract-generator"}))]),
        call("fields", json!({"template": {"name": "sales-contract"}})),
        Chat.call(&[("read", json!({"path": format!("{}/references/clauses.md", skill())}))]),
        call("fill", sale("en", "A & B <Ltd>", "GBP")),
        Chat.call(&[("bash", json!({"command": "bash scripts/export-pdf.sh contract.docx"}))]),
        Chat.say("Drafted."),
    ]);
    let world = World::new();
    let mut run = with_model(&world, &server, &["--skills", &skill(), "run", "draft a sales contract with a deposit"]);
    Output::from(run.output().unwrap()).ok().prints("Drafted.\n").never_shows("failed");

    let text = pdf_text(&world, "work/contract.pdf");
    for part in ["A & B <Ltd>", "1,000.05", "1,100.06", "deposit of 30%", "lawyer"] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
    assert!(world.has("work/contract.docx") && !text.contains("{{"));
    let sent = server.body(5).to_string();
    let was_sent = |file: &&str| {
        let text = std::fs::read_to_string(format!("{}/references/{file}", skill())).unwrap();
        sent.contains(text.lines().filter(|line| !line.contains('"')).max_by_key(|line| line.len()).unwrap())
    };
    let references = ["clauses.md", "field-mapping.csv", "glossary.md", "templates.md"];
    assert_eq!(references.into_iter().filter(was_sent).collect::<Vec<_>>(), ["clauses.md"]);
}

#[test]
fn what_cannot_be_meant_is_refused_or_doubted() {
    let fill = |from, to| {
        World::new().run(&["exec", &skill(), "fill", "--input", &sale("en", "B", "USD").to_string().replace(from, to)])
    };
    fill("\"10\"", "\"1900\"").exits(1).says("from 0 to 100");
    fill("2027-04-15", "2020-04-15").ok().shows("delivery_date is before date").shows("the logo is a sample");
}

#[test]
fn a_chinese_contract_has_its_total_in_capitals() {
    let text = fill_and_export(&World::new(), &sale("zh", "示例贸易有限公司", "CNY")).replace(' ', "");
    assert!(text.contains("示例贸易有限公司") && text.contains("人民币壹仟壹佰元零陆分"), "{text}");
}

#[test]
fn a_user_s_template_works_with_split_placeholders_and_a_mapping_from_excel() {
    let world = World::new();
    let body = "<w:p><w:r><w:t>For {</w:t></w:r><w:proofErr/><w:r><w:rPr><w:b/></w:rPr><w:t>{cli</w:t></w:r>\
                <w:r><w:t>ent}} in {{city}}.</w:t></w:r><w:r><w:footnoteReference w:id='1'/></w:r></w:p>";
    let namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
    let mut bundled = zip::ZipArchive::new(File::open(skill() + "/assets/sales-contract.en.docx").unwrap()).unwrap();
    let mut own = zip::ZipWriter::new(File::create(world.path("work/own.docx")).unwrap());
    for name in ["[Content_Types].xml", "_rels/.rels"] {
        own.raw_copy_file(bundled.by_name(name).unwrap()).unwrap();
    }
    own.start_file("word/document.xml", zip::write::SimpleFileOptions::default()).unwrap();
    write!(own, "<w:document xmlns:w='{namespace}'><w:body>{body}</w:body></w:document>").unwrap();
    own.finish().unwrap();
    world.write("work/map.csv", "\u{feff}Field;Label;Default\r\ncity;\"City; or town\";Köln\r\n;;\r\n");

    let template = json!({"name": "own.docx", "mapping": "map.csv"});
    let input = json!({"template": template, "values": values(&[("client", "{{city}} & Co")]), "output": "contract"});
    assert_eq!(fill_and_export(&world, &input), "For {{city}} & Co in Köln.");
    world.run(&["exec", &skill(), "scripts/export-pdf.sh", "contract.docx"]).says("warning:").says("footnote");
}
