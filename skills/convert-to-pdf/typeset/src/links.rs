//! Places on a page that open an address.

use pdf_writer::types::{ActionType, AnnotationType};
use pdf_writer::{Chunk, Rect, Ref, Str};

/// Others could open a file or a program on the reader's machine.
const SCHEMES: [&str; 3] = ["http://", "https://", "mailto:"];

/// An address that a document holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinkId(usize);

#[derive(Default)]
pub(crate) struct Links(Vec<String>);

impl Links {
    pub fn add(&mut self, address: &str) -> Option<LinkId> {
        SCHEMES.iter().find(|scheme| address.get(..scheme.len()).is_some_and(|it| it.eq_ignore_ascii_case(scheme)))?;
        let ascii = |byte: u8| if byte.is_ascii_graphic() { char::from(byte).into() } else { format!("%{byte:02X}") };
        self.0.push(address.bytes().map(ascii).collect::<String>());
        Some(LinkId(self.0.len() - 1))
    }

    pub fn annotate(&self, pdf: &mut Chunk, id: Ref, (link, area): (LinkId, Rect)) -> Ref {
        let mut annotation = pdf.annotation(id);
        annotation.subtype(AnnotationType::Link).rect(area).border(0.0, 0.0, 0.0, None);
        annotation.action().action_type(ActionType::Uri).uri(Str(self.0[link.0].as_bytes()));
        id
    }
}
