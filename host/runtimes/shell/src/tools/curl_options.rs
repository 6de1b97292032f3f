//! The options of `curl` that scripts use.

use bashkit::clap::{self, Parser};

/// Transfers data over HTTP, within the sandbox's network grants.
#[derive(Parser)]
#[command(name = "curl", version = "8 (wasm-skill)", args_override_self = true)]
pub struct Curl {
    #[arg(required_unless_present = "url")]
    pub urls: Vec<String>,
    #[arg(long)]
    pub url: Vec<String>,
    #[arg(short = 'X', long)]
    pub request: Option<String>,
    #[arg(short = 'H', long)]
    pub header: Vec<String>,
    #[arg(short = 'A', long, default_value = "curl/8")]
    pub user_agent: String,
    #[arg(short = 'e', long)]
    pub referer: Option<String>,
    #[arg(short = 'b', long)]
    pub cookie: Option<String>,
    #[arg(short, long)]
    pub user: Option<String>,
    #[arg(short, long, alias = "data-ascii", allow_hyphen_values = true)]
    pub data: Vec<String>,
    #[arg(long, allow_hyphen_values = true)]
    pub data_raw: Vec<String>,
    #[arg(long, allow_hyphen_values = true)]
    pub data_binary: Vec<String>,
    #[arg(long, allow_hyphen_values = true)]
    pub data_urlencode: Vec<String>,
    #[arg(long)]
    pub json: Vec<String>,
    #[arg(short = 'F', long)]
    pub form: Vec<String>,
    #[arg(short = 'T', long)]
    pub upload_file: Option<String>,
    #[arg(short = 'G', long)]
    pub get: bool,
    #[arg(short = 'I', long)]
    pub head: bool,
    #[arg(short = 'L', long)]
    pub location: bool,
    #[arg(short, long)]
    pub max_time: Option<f64>,
    #[arg(long, default_value_t = 0)]
    pub retry: u32,
    #[arg(long, default_value_t = 1)]
    pub retry_delay: u64,
    #[arg(short, long)]
    pub output: Vec<String>,
    #[arg(short = 'O', long)]
    pub remote_name: bool,
    #[arg(long)]
    pub create_dirs: bool,
    #[arg(short = 'D', long)]
    pub dump_header: Option<String>,
    #[arg(short, long)]
    pub include: bool,
    #[arg(short, long, allow_hyphen_values = true)]
    pub write_out: Option<String>,
    #[arg(short, long)]
    pub fail: bool,
    #[arg(long)]
    pub fail_with_body: bool,
    #[arg(short, long)]
    pub silent: bool,
    #[arg(short = 'S', long)]
    pub show_error: bool,
    /// Ignored, as are -k, -v, -g, -N, -4, -#, --compressed and the like: the host manages connections
    #[arg(long = "connect-timeout", aliases = ["max-redirs", "proto", "retry-max-time", "noproxy"])]
    _connection: Option<String>,
    #[arg(
        short = 'k',
        short_aliases = ['v', 'g', 'N', '4', '#', 'q'],
        long = "insecure",
        aliases = [
            "verbose", "globoff", "no-buffer", "progress-bar", "no-progress-meter", "compressed", "http1.1", "http2",
            "tlsv1.2", "retry-connrefused", "retry-all-errors",
        ],
        hide = true
    )]
    _transport: bool,
}
