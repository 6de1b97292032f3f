//! Stacks strips down a page, and starts another when it is full.

use pdf_writer::{Content, Rect};

use crate::strip::total_height;
use crate::{Error, LinkId, MAX_PAGES, Page, Strip, draw};

pub(crate) struct Pages {
    pub page: Page,
    pub contents: Vec<Content>,
    /// For each page.
    pub links: Vec<Vec<(LinkId, Rect)>>,
    /// The height that is left on the last page. None when the next strip must start a page.
    room: Option<f32>,
    /// Strips that wait for the one that they are to stay with.
    waiting: Vec<Strip>,
}

impl Pages {
    pub fn new(page: Page) -> Self {
        Self { page, contents: Vec::new(), links: Vec::new(), room: None, waiting: Vec::new() }
    }

    pub fn place(&mut self, strip: Strip) -> Result<(), Error> {
        let waits = strip.keep_with_next || (strip.is_gap && !self.waiting.is_empty());
        self.waiting.push(strip);
        if waits { Ok(()) } else { self.place_waiting() }
    }

    pub fn end_page(&mut self) -> Result<(), Error> {
        self.place_waiting()?;
        self.room = None;
        Ok(())
    }

    /// Returns the height between the margins.
    pub fn start_page(&mut self) -> Result<f32, Error> {
        if self.contents.len() == MAX_PAGES {
            return Err(Error::TooManyPages);
        }
        self.contents.push(Content::new());
        self.links.push(Vec::new());
        Ok(self.page.text_height())
    }

    fn place_waiting(&mut self) -> Result<(), Error> {
        let group = std::mem::take(&mut self.waiting);
        let height = total_height(&group);
        let shows = group.iter().any(|strip| !strip.marks.is_empty());
        if shows && height <= self.page.text_height() {
            self.room = self.room.filter(|&room| room >= height);
        }
        group.iter().try_for_each(|strip| self.place_now(strip))
    }

    fn place_now(&mut self, strip: &Strip) -> Result<(), Error> {
        let room = match self.room {
            Some(room) if room >= strip.height || strip.is_gap => room,
            // A blank line at the foot of a page needs no page of its own.
            Some(_) if strip.marks.is_empty() => return Ok(()),
            None if strip.is_gap => return Ok(()),
            _ if strip.height > self.page.text_height() => return Err(Error::NoRoom),
            _ => {
                let room = self.start_page()?;
                let heading = strip.heading.as_deref().filter(|heading| heading.height + strip.height <= room);
                heading.map_or(room, |heading| self.draw(heading, room))
            }
        };
        self.room = Some(self.draw(strip, room));
        Ok(())
    }

    /// Returns the room that is left.
    fn draw(&mut self, strip: &Strip, room: f32) -> f32 {
        let last = self.contents.len() - 1;
        let (left, top) = (self.page.margins.left, self.page.margins.bottom + room);
        draw::strip(&mut self.contents[last], strip, left, top);
        self.links[last].extend(draw::links(strip, left, top));
        room - strip.height
    }
}
