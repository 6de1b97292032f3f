//! A server's life: starting, accepting connections, tidying up, draining and stopping.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::OptionFuture;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::Http;
use super::clients::Clients;
use super::site::{Phase, Port, Site};
use crate::Error;
use crate::mcp::server::stored;
use crate::sandbox::blocking;
use crate::storage::create_private_dir;

const TIDY_EVERY: Duration = Duration::from_secs(2);
const END_OLD_EVERY: Duration = Duration::from_secs(30 * 60);

impl Http {
    /// Serves until `shutdown` is ready. It then [drains](Http::drain), gives calls their [grace](Http::grace) to
    /// finish, and cancels the rest.
    pub async fn serve(self, listener: std::net::TcpListener, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
        let Self { mut server, source, issuer, guard, bounds, is_replica, metrics, drain, grace } = self;
        let (listener, metrics) = (adopt(listener)?, metrics.map(adopt).transpose()?);
        server.serve_clients(is_replica, source.is_one_token() && issuer.is_none());
        let running = server.start().await?;
        if is_replica {
            let state = running.host().state_dir();
            let tried = create_private_dir(state).and_then(|()| tempfile::tempfile_in(state)?.lock());
            tried.map_err(Error::io(format_args!("write and lock a file in the state folder {}", state.display())))?;
        }
        let site = Arc::new(Site {
            clients: Clients::new(source, issuer, running.clone(), bounds)?,
            running: running.clone(),
            guard,
            connections: Arc::default(),
            phase: (if is_replica { Phase::Starting } else { Phase::Ready }).into(),
            closing: CancellationToken::new(),
        });

        let (talks, cut_off) = (TaskTracker::new(), CancellationToken::new());
        let _cut_off_if_dropped = cut_off.clone().drop_guard();
        {
            let work = async {
                let metrics = metrics.map(|listener| site.accept(listener, Port::Metrics, &talks, &cut_off));
                let keys = site.clients.issuer.as_ref().map(async |issuer| {
                    loop {
                        tokio::time::sleep(TIDY_EVERY).await;
                        issuer.refresh_if_old().await;
                    }
                });
                let mcp = site.accept(listener, Port::Mcp, &talks, &cut_off);
                let (metrics, keys) = (OptionFuture::from(metrics), OptionFuture::<_>::from(keys));
                tokio::join!(mcp, metrics, keys, site.warm_up(), site.tidy(is_replica))
            };
            let drained = async {
                shutdown.await;
                *site.phase.lock() = Phase::Draining;
                tracing::info!("draining");
                tokio::time::sleep(drain).await;
            };
            futures::future::select(pin!(work), pin!(drained)).await;
        }
        site.closing.cancel();
        talks.close();
        let _ = tokio::time::timeout(grace, talks.wait()).await;
        cut_off.cancel();
        talks.wait().await;
        drop(site);
        running.stop().await;
        Ok(())
    }
}

impl Site {
    async fn accept(self: &Arc<Self>, listener: TcpListener, port: Port, talks: &TaskTracker, end: &CancellationToken) {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => {
                    self.connections.make_room().await;
                    let talk = self.clone().talk(stream, port, self.connections.open(&self.closing));
                    talks.spawn(end.clone().run_until_cancelled_owned(talk));
                }
                // Out of file descriptors, most likely.
                Err(_) => {
                    self.connections.close_one();
                    tokio::time::sleep(Duration::from_millis(5)).await;
                }
            }
        }
    }

    /// What cannot be had now is tried again by the first call that needs it.
    async fn warm_up(&self) {
        if *self.phase.lock() != Phase::Starting {
            return;
        }
        if let Err(error) = self.running.warm_up().await {
            tracing::warn!("ready without all interpreters: {error}");
        }
        let mut phase = self.phase.lock();
        if *phase == Phase::Starting {
            *phase = Phase::Ready;
            tracing::info!("ready");
        }
    }

    async fn tidy(&self, is_replica: bool) {
        let mut last_ended: Option<Instant> = None;
        loop {
            if is_replica {
                let (host, ends_old) =
                    (self.running.host().clone(), last_ended.is_none_or(|at| at.elapsed() > END_OLD_EVERY));
                last_ended = if ends_old { Some(Instant::now()) } else { last_ended };
                let tidy = move || {
                    host.roll_back_unfinished();
                    ends_old.then(|| stored::end_old(host.state_dir()));
                    Ok(())
                };
                let _ = blocking(tidy).await;
            }
            self.clients.forget_idle().await;
            tokio::time::sleep(TIDY_EVERY).await;
        }
    }
}

fn adopt(listener: std::net::TcpListener) -> Result<TcpListener, Error> {
    // The standard library's queue of 128 is too short for a crowd that comes at once.
    #[cfg(target_os = "linux")]
    let _ = rustix::net::listen(&listener, 4096);
    listener.set_nonblocking(true).and_then(|()| TcpListener::from_std(listener)).map_err(Error::io("listen"))
}
