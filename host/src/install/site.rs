//! Websites as sources: those that list skills under `.well-known`.

use std::io::{self, Cursor, Read};
use std::time::Duration;

use bytes::Bytes;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use url::Url;

use super::Cancel;
use super::lock::folder_name;
use super::tree::{Content, Entry, Kind, Listing, Tree, refused, relative};
use crate::Error;

/// The present place of the index, and the earlier one.
const PLACES: [&str; 2] = [".well-known/agent-skills/", ".well-known/skills/"];
/// Of all that is downloaded and unpacked from one site, which is held in memory.
const MAX_BYTES: u64 = 128 << 20;
const MAX_REQUESTS: usize = 5_000;
const PATIENCE: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Deserialize)]
struct Index {
    skills: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
    #[serde(rename = "type")]
    kind: Option<String>,
    url: Option<String>,
    digest: Option<String>,
    /// The earlier form has these in place of the three above.
    #[serde(default)]
    files: Vec<String>,
}

/// Each skill lies in a folder of its name. Only those that are `wanted` are fetched, or with none all.
pub fn open(address: &str, wanted: &[String], cancel: &Cancel) -> Result<Tree, Error> {
    let client = crate::tls::client_builder().connect_timeout(PATIENCE).read_timeout(PATIENCE);
    let client = client.https_only(address.starts_with("https:")).build();
    let client = client.map_err(|error| Error::Host(format!("cannot make an HTTP client: {error}")))?;
    let mut site =
        Site { client, cancel, listing: Listing::default(), files: Vec::new(), room: MAX_BYTES, requests: 0 };
    let (location, index) = site.index(address)?;
    let is_wanted =
        |skill: &&Listed| wanted.is_empty() || wanted.iter().any(|it| folder_name(it) == folder_name(&skill.name));
    for skill in index.skills.iter().filter(is_wanted) {
        site.add_skill(&location, skill)?;
    }
    Ok(Tree::new(site.listing, site.files, None))
}

struct Site<'a> {
    client: reqwest::Client,
    cancel: &'a Cancel,
    listing: Listing,
    files: Vec<Bytes>,
    room: u64,
    requests: usize,
}

impl Site<'_> {
    fn index(&mut self, address: &str) -> Result<(Url, Index), Error> {
        for place in PLACES {
            let url = link(None, &format!("{}/{place}index.json", address.trim_end_matches('/')))?;
            // Many sites answer every address with their front page.
            match self.get(&url).map(|bytes| serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)) {
                Ok(Ok(index)) => return Ok((url, index)),
                Ok(Err(_)) | Err(Error::NotFound(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Err(Error::NotFound(format!("{address} lists no skills in {}index.json; check the address", PLACES[0])))
    }

    fn add_skill(&mut self, index: &Url, skill: &Listed) -> Result<(), Error> {
        let folder = folder_name(&skill.name);
        let Some(url) = &skill.url else {
            for file in &skill.files {
                let (file, mut url) = (relative(file)?, index.clone());
                if let Ok(mut path) = url.path_segments_mut() {
                    path.pop().push(&skill.name).extend(file.split('/'));
                }
                let bytes = self.get(&url)?;
                let kind = if bytes.starts_with(b"#!") { Kind::Executable } else { Kind::File };
                self.add(&folder, &file, kind, bytes)?;
            }
            return Ok(());
        };
        let url = link(Some(index), url)?;
        let bytes = self.get(&url)?;
        let digest: String = Sha256::digest(&bytes).iter().map(|byte| format!("{byte:02x}")).collect();
        if !skill.digest.as_ref().is_some_and(|listed| listed.eq_ignore_ascii_case(&format!("sha256:{digest}"))) {
            return Err(refused(format!("{url} does not have the digest that its index gives; tell the site's owner")));
        }
        match skill.kind.as_deref() {
            Some("skill-md") => self.add(&folder, "SKILL.md", Kind::File, bytes),
            Some("archive") if bytes.starts_with(b"PK") => self.add_zip(&folder, bytes),
            Some("archive") => self.add_tar(&folder, &bytes),
            _ => Err(refused(format!("its skill {folder} is of an unknown type; pick others with --skill"))),
        }
    }

    fn add_zip(&mut self, folder: &str, bytes: Bytes) -> Result<(), Error> {
        let damaged = |error| refused(format!("the archive of {folder} is damaged: {error}"));
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        for id in 0..archive.len() {
            let file = archive.by_index(id).map_err(damaged)?;
            if file.is_file() {
                let (name, mode) = (file.name().map_err(damaged)?.into_owned(), file.unix_mode().unwrap_or(0));
                self.add_packed(folder, &name, mode, file)?;
            }
        }
        Ok(())
    }

    fn add_tar(&mut self, folder: &str, bytes: &[u8]) -> Result<(), Error> {
        let damaged = |error| refused(format!("the archive of {folder} is damaged or too large: {error}"));
        let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(bytes).take(MAX_BYTES));
        for file in archive.entries().map_err(damaged)? {
            let file = file.map_err(damaged)?;
            if file.header().entry_type().is_file() {
                let name = String::from_utf8_lossy(&file.path_bytes()).into_owned();
                self.add_packed(folder, &name, file.header().mode().unwrap_or(0), file)?;
            }
        }
        Ok(())
    }

    fn add_packed(&mut self, folder: &str, name: &str, mode: u32, content: impl Read) -> Result<(), Error> {
        self.cancel.check()?;
        let mut bytes = Vec::new();
        content.take(self.room + 1).read_to_end(&mut bytes).map_err(Error::io(format_args!("unpack {name:?}")))?;
        self.room = self.room.checked_sub(bytes.len() as u64).ok_or_else(too_large)?;
        self.add(folder, &relative(name)?, if mode & 0o100 == 0 { Kind::File } else { Kind::Executable }, bytes.into())
    }

    fn add(&mut self, folder: &str, file: &str, kind: Kind, bytes: Bytes) -> Result<(), Error> {
        let entry = Entry { kind, size: bytes.len() as u64, id: self.files.len() };
        self.files.push(bytes);
        self.listing.add(&format!("{folder}/{file}"), entry).map(drop)
    }

    fn get(&mut self, url: &Url) -> Result<Bytes, Error> {
        self.requests += 1;
        if self.requests > MAX_REQUESTS {
            return Err(refused(format!("it lists more than {MAX_REQUESTS} files; pick fewer skills with --skill")));
        }
        let failed = |error: reqwest::Error| Error::network(format_args!("fetch {url}"), error.without_url());
        let download = async {
            let response = self.client.get(url.clone()).send().await.map_err(failed)?;
            if response.status().is_client_error() {
                return Err(Error::NotFound(format!("cannot fetch {url}: {}", response.status())));
            }
            let (mut response, mut bytes) = (response.error_for_status().map_err(failed)?, Vec::new());
            while let Some(piece) = response.chunk().await.map_err(failed)? {
                self.room = self.room.checked_sub(piece.len() as u64).ok_or_else(too_large)?;
                bytes.extend(piece);
            }
            Ok(bytes.into())
        };
        tokio::runtime::Handle::current().block_on(async {
            let mut download = std::pin::pin!(download);
            loop {
                self.cancel.check()?;
                if let Ok(result) = tokio::time::timeout(POLL_INTERVAL, &mut download).await {
                    return result;
                }
            }
        })
    }
}

impl Content for Vec<Bytes> {
    fn open(&mut self, id: usize) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(&self[id][..]))
    }
}

fn link(base: Option<&Url>, target: &str) -> Result<Url, Error> {
    let url = Url::options().base_url(base).parse(target).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| refused(format!("{target:?} is not a web address")))
}

fn too_large() -> Error {
    refused(format!("it sends more than {} MiB; pick fewer skills with --skill", MAX_BYTES >> 20))
}
