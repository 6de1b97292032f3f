//! The flags for how much a server takes on, and each client's share of that.

use bytesize::ByteSize;
use wasm_skill::{HostBuilder, Shares};

/// Most of them wait for a model or a server, and take no core.
const PLACES: u32 = 128;

#[derive(clap::Args)]
#[command(next_help_heading = "Shares, with --listen")]
#[group(multiple = true, requires = "listen")]
pub struct Capacity {
    /// Calls that run at once [default: 128]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..=256))]
    total_calls: Option<u32>,
    /// Those of one client [default: 8]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..))]
    client_calls: Option<u32>,
    /// Memory and output of all calls together [default: 4GiB]
    #[arg(long, value_name = "SIZE")]
    total_memory: Option<ByteSize>,
    /// Those of one client, but at least --max-memory and --max-output together [default: 1GiB]
    #[arg(long, value_name = "SIZE")]
    client_memory: Option<ByteSize>,
    /// Long results that are kept for one client [default: 64MiB]
    #[arg(long, value_name = "SIZE")]
    client_results: Option<ByteSize>,
    /// One client's workspace and private folders [default: 4GiB]
    #[arg(long, value_name = "SIZE")]
    client_disk: Option<ByteSize>,
    /// Clients' writes fail while the disk has less free than this [default: 128MiB]
    #[arg(long, value_name = "SIZE")]
    keep_free: Option<ByteSize>,
    /// The undo history of one workspace [default: 2GiB]
    #[arg(long, value_name = "SIZE")]
    client_undo: Option<ByteSize>,
    /// That of all workspaces [default: 64GiB]
    #[arg(long, value_name = "SIZE")]
    total_undo: Option<ByteSize>,
}

impl Capacity {
    /// `requests` is how many one client may have under way, each of which may have to wait.
    pub fn apply(&self, builder: HostBuilder, has_clients: bool, requests: Option<u16>) -> HostBuilder {
        let mut shares = Shares::default();
        shares.calls = self.client_calls.unwrap_or(shares.calls);
        shares.waiting = requests.map_or(shares.waiting, u32::from);
        for (share, given) in [
            (&mut shares.total_memory, self.total_memory),
            (&mut shares.memory, self.client_memory),
            (&mut shares.results, self.client_results),
            (&mut shares.disk, self.client_disk),
            (&mut shares.keep_free, self.keep_free),
            (&mut shares.undo, self.client_undo),
            (&mut shares.total_undo, self.total_undo),
        ] {
            *share = given.map_or(*share, |size| size.0);
        }
        let places = self.total_calls.or(has_clients.then_some(PLACES));
        places.into_iter().fold(builder.shares(shares), HostBuilder::concurrent_calls)
    }

    /// Whether any of these flags would do nothing for a server with one token.
    pub fn is_for_several_clients(&self) -> bool {
        let sizes = [self.total_memory, self.client_memory, self.client_disk];
        self.client_calls.is_some() || sizes.iter().any(Option::is_some)
    }
}
