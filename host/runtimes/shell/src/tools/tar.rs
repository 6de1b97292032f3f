//! `tar`. The one in bashkit silently cuts names off at 100 bytes.

use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use bashkit::clap::{self, ArgGroup, Parser};
use bashkit::{CommandContext, FileType, async_trait};
use tar::{Archive, Builder, EntryType, Header};

use super::{Failures, Stop, Tool, failed, matches_any, read, resolve, write};

const TROUBLE: i32 = 2;

/// Creates, lists or extracts a tar archive.
#[derive(Parser)]
#[command(name = "tar", version = "1 (wasm-skill)", args_override_self = true)]
#[command(group = ArgGroup::new("action").required(true))]
pub struct Tar {
    members: Vec<String>,
    #[arg(short, long, group = "action")]
    create: bool,
    #[arg(short = 't', long, group = "action")]
    list: bool,
    #[arg(short = 'x', long, group = "action")]
    extract: bool,
    #[arg(short, long, default_value = "-")]
    file: String,
    #[arg(short = 'C', long, default_value = ".")]
    directory: String,
    #[arg(short = 'z', long)]
    gzip: bool,
    #[arg(short = 'j', long)]
    bzip2: bool,
    #[arg(short = 'O', long)]
    to_stdout: bool,
    #[arg(long)]
    exclude: Vec<String>,
    #[arg(long, default_value_t = 0)]
    strip_components: usize,
    #[arg(short, long)]
    verbose: bool,
    #[arg(short = 'p', long = "no-same-owner", alias = "wildcards", hide = true)]
    _ignored: bool,
}

/// One member of an archive that is being read.
struct Member {
    path: PathBuf,
    link: Option<PathBuf>,
    header: Header,
    content: Vec<u8>,
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self(TROUBLE, error.to_string())
    }
}

#[async_trait]
impl Tool for Tar {
    /// In `tar czf x.tgz`, the first word holds options without a dash, and their values follow in turn.
    fn respell(args: &[String]) -> Vec<String> {
        let Some(letters) = args.first().filter(|first| !first.starts_with('-')) else { return args.to_vec() };
        let (mut rest, mut respelled) = (args[1..].iter().cloned(), Vec::new());
        for letter in letters.chars() {
            respelled.push(format!("-{letter}"));
            respelled.extend(rest.by_ref().take("fC".contains(letter).into()));
        }
        respelled.into_iter().chain(rest).collect()
    }

    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        if self.create {
            let mut failures = Failures::default();
            let packed = self.pack(ctx, &mut failures).await?;
            return write(ctx, &self.file, &packed, TROUBLE).await.map(|()| failures.status);
        }
        let mut members = unpack(&read(ctx, &self.file, TROUBLE).await?)?;
        let names = |path: &Path, wanted: &String| {
            path.starts_with(wanted) || matches_any(std::slice::from_ref(wanted), &path.to_string_lossy())
        };
        if let Some(missing) = self.members.iter().find(|wanted| !members.iter().any(|it| names(&it.path, wanted))) {
            return Err(Stop(TROUBLE, format!("{missing}: Not found in archive")));
        }
        members.retain(|it| self.members.is_empty() || self.members.iter().any(|wanted| names(&it.path, wanted)));
        let mut failures = Failures::default();
        for member in members.iter().filter(|member| !self.excludes(&member.path)) {
            if self.list || self.verbose && !self.to_stdout {
                ctx.stdout.write_all(format!("{}\n", member.path.display()).as_bytes()).await?;
            }
            if self.to_stdout {
                ctx.stdout.write_all(&member.content).await?;
            } else if self.extract {
                failures.note(ctx, self.restore(ctx, member).await).await?;
            }
        }
        Ok(failures.status)
    }
}

impl Tar {
    /// A pattern may match any run of a path's names.
    fn excludes(&self, path: &Path) -> bool {
        let tails =
            |path: &Path| (0..path.iter().count()).map(|n| path.iter().skip(n).collect()).collect::<Vec<PathBuf>>();
        !self.exclude.is_empty()
            && path.ancestors().flat_map(tails).any(|it| matches_any(&self.exclude, &it.to_string_lossy()))
    }

    async fn pack(&self, ctx: &CommandContext<'_>, failures: &mut Failures) -> Result<Vec<u8>, Stop> {
        let mut builder = Builder::new(Vec::new());
        let mut waiting: Vec<String> = self.members.iter().rev().cloned().collect();
        while let Some(file) = waiting.pop() {
            let path = bashkit::normalize_path(&resolve(ctx, &self.directory).join(&file));
            if self.excludes(Path::new(&file)) || path == resolve(ctx, &self.file) {
                continue;
            }
            let metadata = ctx.fs.lstat(&path).await.map_err(failed(&file, TROUBLE));
            let Some(metadata) = failures.note(ctx, metadata).await? else { continue };
            let mut name = file.rsplit("../").next().unwrap_or_default().trim_matches('/').to_owned();
            let mut header = Header::new_gnu();
            header.set_mode(metadata.mode);
            header.set_mtime(metadata.modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs());
            header.set_uid(0);
            header.set_gid(0);
            header.set_size(0);
            if metadata.file_type == FileType::Symlink {
                header.set_entry_type(EntryType::Symlink);
                builder.append_link(&mut header, &name, ctx.fs.read_link(&path).await?)?;
            } else if metadata.file_type.is_dir() {
                name.push('/');
                header.set_entry_type(EntryType::Directory);
                builder.append_data(&mut header, &name, io::empty())?;
                let children = ctx.fs.read_dir(&path).await.map_err(failed(&file, TROUBLE));
                let mut children = failures.note(ctx, children).await?.unwrap_or_default();
                children.sort_by(|a, b| b.name.cmp(&a.name));
                waiting.extend(children.iter().map(|child| format!("{}/{}", file.trim_end_matches('/'), child.name)));
            } else {
                let content = ctx.fs.read_file(&path).await.map_err(failed(&file, TROUBLE));
                let Some(content) = failures.note(ctx, content).await? else { continue };
                header.set_entry_type(EntryType::Regular);
                header.set_size(content.len() as u64);
                builder.append_data(&mut header, &name, content.as_slice())?;
            }
            if self.verbose && self.file != "-" {
                ctx.stdout.write_all(format!("{name}\n").as_bytes()).await?;
            }
        }
        let (plain, mut packed) = (builder.into_inner()?, Vec::new());
        match (self.gzip, self.bzip2) {
            (true, _) => flate2::read::GzEncoder::new(&*plain, Default::default()).read_to_end(&mut packed)?,
            (_, true) => bzip2::read::BzEncoder::new(&*plain, Default::default()).read_to_end(&mut packed)?,
            _ => return Ok(plain),
        };
        Ok(packed)
    }

    async fn restore(&self, ctx: &CommandContext<'_>, member: &Member) -> Result<(), Stop> {
        let Some(path) = self.destination(ctx, &member.path)? else { return Ok(()) };
        let (fs, header) = (&ctx.fs, &member.header);
        let original = match &member.link {
            Some(link) if header.entry_type().is_hard_link() => self.destination(ctx, link)?,
            _ => None,
        };
        let restored = async {
            if header.entry_type().is_dir() {
                return fs.mkdir(&path, true).await;
            }
            fs.mkdir(path.parent().unwrap_or(&path), true).await?;
            if fs.lstat(&path).await.is_ok() {
                fs.remove(&path, false).await?;
            }
            match (&original, &member.link) {
                (Some(original), _) => fs.copy(original, &path).await,
                (None, Some(target)) => fs.symlink(target, &path).await,
                (None, None) => {
                    fs.write_file(&path, &member.content).await?;
                    fs.set_modified_time(&path, UNIX_EPOCH + Duration::from_secs(header.mtime()? & 0xf_ffff_ffff))
                        .await?;
                    fs.chmod(&path, header.mode()? & 0o755).await
                }
            }
        };
        restored.await.map_err(failed(&member.path.to_string_lossy(), TROUBLE))
    }

    /// Where a member goes, unless `--strip-components` leaves nothing of its name.
    fn destination(&self, ctx: &CommandContext<'_>, name: &Path) -> Result<Option<PathBuf>, Stop> {
        let folder = resolve(ctx, &self.directory);
        let kept: PathBuf =
            name.components().filter(|it| *it != Component::RootDir).skip(self.strip_components).collect();
        let is_link = |part: &Path| !part.as_os_str().is_empty() && folder.join(part).is_symlink();
        if kept.components().any(|it| it == Component::ParentDir) || kept.ancestors().skip(1).any(is_link) {
            return Err(Stop(TROUBLE, format!("{} could land outside the destination", name.display())));
        }
        Ok(kept.iter().next().map(|_| folder.join(&kept)))
    }
}

fn unpack(bytes: &[u8]) -> io::Result<Vec<Member>> {
    let plain: Box<dyn Read> = match bytes {
        [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(bytes)),
        [b'B', b'Z', b'h', ..] => Box::new(bzip2::read::MultiBzDecoder::new(bytes)),
        _ => Box::new(bytes),
    };
    let mut members = Vec::new();
    for entry in Archive::new(plain).entries()? {
        let (mut entry, mut content) = (entry?, Vec::new());
        entry.read_to_end(&mut content)?;
        if !entry.header().entry_type().is_pax_global_extensions() {
            let (path, link) = (entry.path()?.into(), entry.link_name()?.map(Into::into));
            members.push(Member { path, link, header: entry.header().clone(), content });
        }
    }
    Ok(members)
}
