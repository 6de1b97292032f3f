//! The numbers by which the kernel knows the names that it has looked up.

use std::collections::HashMap;

use fuser::{Errno, FileType};

pub(super) const ROOT: u64 = 1;
/// Where a file's own number is taken, it gets one from here on.
const FIRST_MADE_UP: u64 = 1 << 62;
/// Deeper than any path that a guest can name.
const MAX_DEPTH: usize = 256;

/// A name in the folder with this number.
pub(super) type Name = (u64, String);

struct Node {
    /// `None` once it has been deleted or replaced.
    name: Option<Name>,
    kind: FileType,
    /// The real file's.
    inode: u64,
    lookups: u64,
}

impl Node {
    fn is(&self, kind: FileType, inode: u64) -> bool {
        self.kind == kind && (kind != FileType::RegularFile || self.inode == inode)
    }
}

#[derive(Default)]
pub(super) struct Nodes {
    by_number: HashMap<u64, Node>,
    by_name: HashMap<Name, u64>,
    made_up: u64,
}

impl Nodes {
    pub fn count(&self) -> usize {
        self.by_number.len()
    }

    pub fn path(&self, mut number: u64) -> Result<String, Errno> {
        let mut names = Vec::new();
        while number != ROOT && names.len() < MAX_DEPTH {
            let (parent, name) =
                self.by_number.get(&number).and_then(|node| node.name.as_ref()).ok_or(Errno::ENOENT)?;
            names.push(name.as_str());
            number = *parent;
        }
        names.reverse();
        if number == ROOT { Ok(format!("/{}", names.join("/"))) } else { Err(Errno::ENAMETOOLONG) }
    }

    /// Counts one lookup. A file gets its real `inode` as its number if it can, since git's index remembers that.
    pub fn look_up(&mut self, name: Name, kind: FileType, inode: u64) -> u64 {
        if let Some(&number) = self.by_name.get(&name)
            && let Some(node) = self.by_number.get_mut(&number).filter(|node| node.is(kind, inode))
        {
            node.lookups += 1;
            return number;
        }
        self.remove(&name);
        let is_free = (ROOT + 1..FIRST_MADE_UP).contains(&inode) && !self.by_number.contains_key(&inode);
        self.made_up += 1;
        let number = if is_free { inode } else { FIRST_MADE_UP + self.made_up };
        self.by_name.insert(name.clone(), number);
        self.by_number.insert(number, Node { name: Some(name), kind, inode, lookups: 1 });
        number
    }

    /// Notes that the program's own change may have given a file a copy of its own. Returns whether it did.
    pub fn follow(&mut self, number: u64, inode: u64) -> bool {
        self.by_number.get_mut(&number).is_some_and(|node| std::mem::replace(&mut node.inode, inode) != inode)
    }

    pub fn forget(&mut self, number: u64, lookups: u64) {
        let Some(node) = self.by_number.get_mut(&number) else { return };
        node.lookups = node.lookups.saturating_sub(lookups);
        if node.lookups == 0
            && let Some(Node { name: Some(name), .. }) = self.by_number.remove(&number)
        {
            self.by_name.remove(&name);
        }
    }

    pub fn remove(&mut self, name: &Name) {
        if let Some(node) = self.by_name.remove(name).and_then(|number| self.by_number.get_mut(&number)) {
            node.name = None;
        }
    }

    pub fn rename(&mut self, from: &Name, to: Name) {
        let moved = self.by_name.remove(from);
        self.remove(&to);
        if let Some((number, node)) = moved.and_then(|number| Some((number, self.by_number.get_mut(&number)?))) {
            node.name = Some(to.clone());
            self.by_name.insert(to, number);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_moves_with_its_folder_and_a_number_in_use_is_never_given_again() {
        let mut nodes = Nodes::default();
        let folder = nodes.look_up((ROOT, "a".into()), FileType::Directory, 7);
        let file = nodes.look_up((folder, "b".into()), FileType::RegularFile, 8);
        nodes.rename(&(ROOT, "a".into()), (ROOT, "c".into()));
        assert_eq!(nodes.path(file).unwrap(), "/c/b");

        nodes.remove(&(folder, "b".into()));
        let successor = nodes.look_up((folder, "b".into()), FileType::RegularFile, 8);
        assert!(successor != file && nodes.path(file).is_err());
        nodes.forget(file, 1);
        assert_eq!((nodes.path(successor).unwrap().as_str(), nodes.count()), ("/c/b", 2));
    }
}
