//! Fills in contract templates.

mod date;
mod decimal;
mod mapping;
mod media;
mod placeholders;
mod prices;
mod questions;
mod values;
mod words;

use std::path::{Path, PathBuf};

use docx::Package;
use wasm_skill_sdk::{Result, bail, files, report};

use crate::mapping::Mapping;
use crate::media::Media;
use crate::placeholders::Part;
use crate::questions::Questions;
use crate::values::{Content, Values};

wasm_skill_sdk::skill!(ContractGenerator);

const BUNDLED: [&str; 2] = ["sales-contract", "service-agreement"];
/// The parts beside the body that hold text.
const TEXT_PARTS: [&str; 4] = ["header", "footer", "footnotes", "endnotes"];

#[wasm_skill_sdk::functions]
impl Guest for ContractGenerator {
    fn fields(template: Template) -> Result<Form> {
        let Opened { questions, warnings, .. } = Opened::new(&template)?;
        let (mut required, mut optional) = (Vec::new(), Vec::new());
        for definition in &questions.fields {
            let field = definition.describe(questions.language);
            if field.default.is_some() { optional.push(field) } else { required.push(field) }
        }
        Ok(Form { required, optional, needs_items: questions.needs_items, warnings })
    }

    fn fill(template: Template, values: Vec<Entry>, items: Option<Vec<Item>>, output: String) -> Result<Contract> {
        let Opened { path: source, mut package, parts, questions, mut warnings } = Opened::new(&template)?;
        let path = destination(output, &source)?;
        let values = Values::check(&questions, &values, &items.unwrap_or_default())?;

        let mut media = Media::default();
        for (done, part) in (1..).zip(&parts) {
            let xml = part.fill(values.item_count(), &mut |placeholder, item| {
                Ok(match values.content(questions.meaning(placeholder), item) {
                    Content::Text(text) => part.text(text),
                    Content::Image(image) => part.element(&media.drawing(&mut package, part, image)?),
                })
            })?;
            package.set(&part.name, xml);
            report::progress(done, Some(parts.len() as u64), &part.name);
        }
        docx::write_file(&path, &package.pack()?)?;

        warnings.extend(values.warnings());
        Ok(Contract { path: path.display().to_string(), total: values.total(), warnings })
    }
}

/// A template that has been read.
struct Opened {
    path: PathBuf,
    package: Package,
    parts: Vec<Part>,
    questions: Questions,
    warnings: Vec<String>,
}

impl Opened {
    fn new(template: &Template) -> Result<Self> {
        let language = template.language.unwrap_or(Language::En);
        let path = locate(&template.name, language)?;
        let package = Package::open(&path)?;
        let main = package.main_part()?;
        let links = package.relationships(&main)?.into_iter().filter(|link| TEXT_PARTS.contains(&&*link.kind));
        let mut warnings = Vec::new();
        let parts = std::iter::once(main)
            .chain(links.map(|link| link.part))
            .map(|name| Part::scan(&name, package.text(&name)?, &mut warnings))
            .collect::<Result<Vec<_>>>()?;
        if parts.iter().flat_map(Part::placeholders).next().is_none() {
            bail!("{} has no placeholders: write them as {{{{buyer_name}}}}", path.display());
        }

        let mut mapping = Mapping::default();
        mapping.read(&files::skill_dir()?.join("references/field-mapping.csv"), None, &mut warnings)?;
        if let Some(own) = &template.mapping {
            mapping.read(Path::new(own), template.mapping_encoding.as_deref(), &mut warnings)?;
        }
        let questions = Questions::new(parts.iter().flat_map(Part::placeholders), mapping, language)?;
        Ok(Self { path, package, parts, questions, warnings })
    }
}

fn locate(name: &str, language: Language) -> Result<PathBuf> {
    if BUNDLED.contains(&name) {
        let code = if language == Language::Zh { "zh" } else { "en" };
        return Ok(files::skill_dir()?.join(format!("assets/{name}.{code}.docx")));
    }
    if !name.contains('.') {
        bail!("there is no template called {name:?}: give {}, or the path of a .docx file", BUNDLED.join(", "));
    }
    Ok(name.into())
}

fn destination(mut output: String, template: &Path) -> Result<PathBuf> {
    if matches!(output.trim().rsplit('/').next(), Some("" | "." | "..")) {
        bail!("output {output:?} names no file: give one such as \"contract.docx\"");
    }
    if !output.to_ascii_lowercase().ends_with(".docx") {
        output.push_str(".docx");
    }
    let path = std::path::absolute(output)?;
    if path.canonicalize().is_ok_and(|real| template.canonicalize().is_ok_and(|template| template == real)) {
        bail!("{} is the template itself: give the contract another name", path.display());
    }
    Ok(path)
}
