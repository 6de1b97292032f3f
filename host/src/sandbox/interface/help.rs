//! A function's help: types are written as the JSON that they take, which costs far fewer tokens than a schema.

use super::function::Signature;
use super::types::{Member, Named, Type};

pub(super) fn render(function: &Signature) -> String {
    let mut help = Help::default();
    let params: Vec<_> = function.params.iter().map(|param| help.field(param)).collect();
    let mut lines = vec![format!("{}({}){}", function.name, params.join(", "), help.returns(function.result.as_ref()))];
    lines.extend(function.docs.lines().map(|line| format!("  {line}").trim_end().to_owned()));
    lines.extend(member_docs(&function.params, "  "));
    // Defining one type may mention more.
    let mut next = 0;
    while let Some(&ty) = help.mentioned.get(next) {
        lines.extend(help.definition(ty));
        next += 1;
    }
    lines.join("\n")
}

#[derive(Default)]
struct Help<'a> {
    /// The named types, in order of first mention.
    mentioned: Vec<&'a Type>,
}

impl<'a> Help<'a> {
    fn returns(&mut self, result: Option<&'a Type>) -> String {
        let (ok, err) = match result {
            Some(Type::Result(ok, err)) => (ok.as_deref(), err.as_deref()),
            other => (other, None),
        };
        let ok = ok.map(|ty| format!(" -> {}", self.shape(ty))).unwrap_or_default();
        ok + &err.map(|ty| format!(", or fails with {}", self.shape(ty))).unwrap_or_default()
    }

    fn field(&mut self, field: &'a Member<Type>) -> String {
        match &field.ty {
            Type::Option(inner) if !inner.is_option() => format!("{}?: {}", field.name, self.shape(inner)),
            ty => format!("{}{}: {}", field.name, if ty.is_option() { "?" } else { "" }, self.shape(ty)),
        }
    }

    fn tagged(&mut self, tag: &str, ty: Option<&'a Type>) -> String {
        format!("{{\"{tag}\": {}}}", ty.map_or_else(|| "null".to_owned(), |ty| self.shape(ty)))
    }

    fn shape(&mut self, ty: &'a Type) -> String {
        match ty {
            Type::Bytes => "base64-string".to_owned(),
            Type::List(item) => format!("[{}, ...]", self.shape(item)),
            Type::Map(key, value) => format!("{{[{key}]: {}, ...}}", self.shape(value)),
            Type::Tuple(items) => format!("[{}]", items.iter().map(|ty| self.shape(ty)).collect::<Vec<_>>().join(", ")),
            Type::Option(inner) if inner.is_option() => format!("{} | null", self.tagged("some", Some(inner))),
            Type::Option(inner) => format!("{} | null", self.shape(inner)),
            Type::Result(ok, err) => {
                format!("{} | {}", self.tagged("ok", ok.as_deref()), self.tagged("err", err.as_deref()))
            }
            Type::Record(_) | Type::Variant(_) | Type::Enum(_) | Type::Flags(_) if !self.mentioned.contains(&ty) => {
                self.mentioned.push(ty);
                ty.to_string()
            }
            _ => ty.to_string(),
        }
    }

    fn definition(&mut self, ty: &'a Type) -> Vec<String> {
        let choice = |cases: &Named<()>| {
            cases.members.iter().map(|case| format!("\"{}\"", case.name)).collect::<Vec<_>>().join(" | ")
        };
        match ty {
            Type::Record(record) => {
                let fields: Vec<_> = record.members.iter().map(|field| self.field(field)).collect();
                definition(record, format!("{{{}}}", fields.join(", ")))
            }
            Type::Variant(variant) => {
                let cases = variant.members.iter().map(|case| match &case.ty {
                    Some(ty) => self.tagged(&case.name, Some(ty)),
                    None => format!("\"{}\"", case.name),
                });
                definition(variant, cases.collect::<Vec<_>>().join(" | "))
            }
            Type::Enum(cases) => definition(cases, choice(cases)),
            Type::Flags(flags) => definition(flags, format!("[{}, ...]", choice(flags))),
            _ => Vec::new(),
        }
    }
}

fn definition<T>(ty: &Named<T>, shape: String) -> Vec<String> {
    let mut lines = vec![format!("  type {} = {shape}", ty.name)];
    lines.extend((!ty.docs.is_empty()).then(|| format!("    {}", ty.docs.replace('\n', " "))));
    lines.extend(member_docs(&ty.members, "    "));
    lines
}

fn member_docs<T>(members: &[Member<T>], indent: &str) -> impl Iterator<Item = String> {
    let documented = members.iter().filter(|member| !member.docs.is_empty());
    documented.map(move |member| format!("{indent}- {}: {}", member.name, member.docs.replace('\n', " ")))
}
