//! What a document uses beyond the subset. Whatever is not known to be rendered or harmless is named.

use std::collections::BTreeSet;

use docx::{Node, Word};

/// Elements that leave no mark on the page.
const INVISIBLE: &str = "bookmarkStart bookmarkEnd proofErr permStart permEnd lastRenderedPageBreak softHyphen \
    commentRangeStart commentRangeEnd moveFromRangeStart moveFromRangeEnd moveToRangeStart moveToRangeEnd \
    pPr rPr tcPr trPr tblPr tblPrEx tblGrid sdtPr sdtEndPr smartTagPr customXmlPr sectPr";
const RENDERED_PROPERTIES: &str = "pStyle rStyle keepNext keepLines pageBreakBefore numPr pBdr spacing ind jc \
    contextualSpacing rPr rFonts b i u strike caps color sz vanish tblStyle tblW tblInd tblBorders tblCellMar \
    trHeight tblHeader gridBefore tcW gridSpan tcBorders tcMar vAlign pgSz pgMar headerReference footerReference";
/// Those that change nothing, or no more than where a line or a page breaks.
const HARMLESS_PROPERTIES: &str = "widowControl outlineLvl suppressAutoHyphens suppressLineNumbers kinsoku wordWrap \
    overflowPunct autoSpaceDE autoSpaceDN adjustRightInd snapToGrid textAlignment cnfStyle divId lang noProof kern \
    bCs iCs szCs webHidden tblLayout tblLook tblCaption tblDescription cantSplit noWrap hideMark gridAfter wBefore \
    wAfter docGrid formProt type";

#[derive(Default)]
pub struct Beyond(BTreeSet<String>);

impl Beyond {
    pub fn note(&mut self, difference: impl Into<String>) {
        self.0.insert(difference.into());
    }

    /// For content that is not drawn.
    pub fn content(&mut self, node: Node) {
        let name = node.tag_name().name();
        if !node.is_element() || is_in(INVISIBLE, name) {
            return;
        }
        self.note(match name {
            "footnoteReference" | "endnoteReference" => "footnotes and endnotes are left out".into(),
            "commentReference" => "comments are left out".into(),
            "oMath" | "oMathPara" => "equations are left out".into(),
            "drawing" | "pict" | "object" | "AlternateContent" => {
                "text boxes, shapes, charts, watermarks and embedded objects are left out".into()
            }
            other => format!("content of the kind <{other}> is left out"),
        });
    }

    /// For the children of a `pPr` or its kin.
    pub fn properties<'a>(&mut self, properties: Node<'a, 'a>) {
        for node in properties.children() {
            let name = node.name();
            let is_off = matches!(node.get("val"), Some("0" | "false" | "off" | "none" | "nil" | "baseline" | "lrTb"));
            if name.is_empty() || is_off || is_in(RENDERED_PROPERTIES, name) || is_in(HARMLESS_PROPERTIES, name) {
                continue;
            }
            self.note(match name {
                "shd" if properties.name() == "tcPr" || matches!(node.get("fill"), None | Some("auto" | "FFFFFF")) => {
                    continue;
                }
                "cols" if matches!(node.get("num"), None | Some("1")) => continue,
                "pgNumType"
                    if matches!((node.get("fmt"), node.get("start")), (None | Some("decimal"), None | Some("1"))) =>
                {
                    continue;
                }
                "shd" | "highlight" => "backgrounds are drawn only for table cells".into(),
                "cols" => "columns are set as one".into(),
                "tabs" => "custom tab stops are replaced by regular ones".into(),
                "vertAlign" => "superscripts and subscripts stand on the line".into(),
                "vMerge" => "cells that are merged downwards are drawn apart".into(),
                "titlePg" => "the first page has the same header and footer as the others".into(),
                "sectPr" => "all sections have the paper, header and footer of the last".into(),
                _ if name.ends_with("Change") || matches!(name, "ins" | "del") => TRACKED_CHANGES.into(),
                other => format!("the formatting <{other}> is ignored"),
            });
        }
    }

    pub fn warnings(self) -> impl Iterator<Item = String> {
        self.0.into_iter().map(|difference| format!("the PDF differs from the document: {difference}"))
    }
}

pub const TRACKED_CHANGES: &str = "tracked changes are shown as accepted";

fn is_in(list: &str, name: &str) -> bool {
    list.split(' ').any(|each| each == name)
}
