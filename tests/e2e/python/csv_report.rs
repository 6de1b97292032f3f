//! The bundled skill `csv-report`.

use serde_json::json;

use crate::support::{Output, World, repository};

fn report(content: impl AsRef<[u8]>, options: &[&str]) -> Output {
    let (world, skill) = (World::new(), repository().join("skills/csv-report"));
    world.write("work/data.csv", content);
    world.run(&[&["exec", skill.to_str().unwrap(), "scripts/report.py", "data.csv"], options].concat())
}

const CLEAN: &str = "Region,Amount,Day\nNorth,0.1,2024-01-31\nSouth,1200,2024-02-13\nNorth,0.2,\n";

#[test]
fn sums_are_exact_and_grouped() {
    let found = report(CLEAN, &["--json", "--group-by", "region"]).ok().json();
    assert_eq!(found["groups"][0], json!({ "value": "North", "rows": 2, "sums": { "Amount": 0.3 } }));
    assert_eq!(found["columns"][1]["sum"], 1200.3);
    assert_eq!((&found["columns"][2]["max"], &found["columns"][2]["empty"]), (&json!("2024-02-13"), &json!(1)));
}

#[test]
fn a_spreadsheets_export_gives_the_same_figures() {
    let export = "\u{feff}Sales;;\r\n;;\r\nRegion;Amount;Day\r\nNorth;0,10 €;31.01.2024\r\n\
                  South;1.200,00 €;13.02.2024\r\nNorth;0,20 €;\r\nTotal;1.200,30 €;\r\n";
    let found = report(export, &["--json"]).ok().json();
    assert_eq!(found["columns"], report(CLEAN, &["--json"]).ok().json()["columns"]);
    assert_eq!(found["notes"].as_array().unwrap().len(), 2);
}

#[test]
fn what_is_unclear_names_the_option_that_settles_it() {
    assert!(report("Day,N\n01/02/2024,1\n", &[]).ok().stdout.contains("--date-order dmy or --date-order mdy"));
    report(b"Name\ncaf\xe9\n", &[]).exits(1).says("--encoding");
    assert!(report(b"Name\ncaf\xe9\n", &["--encoding", "cp1252"]).ok().stdout.contains("café"));
}

#[test]
fn cells_do_not_become_markup() {
    assert!(report("A,B\n<b>|\u{1b}[x],1\n", &[]).ok().stdout.contains(r"\<b\>\| \[x\]"));
}
