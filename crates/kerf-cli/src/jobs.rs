//! Takes threads from the jobserver of make or Cargo, so that a parallel build runs as many jobs as it was told to.

use std::num::NonZeroUsize;
use std::sync::OnceLock;

use jobserver::{Acquired, Client, FromEnvErrorKind};

/// The bytes of input that pay for one more thread.
const BYTES_PER_THREAD: usize = 64 << 10;

enum Server {
    Reached(Client),
    /// The build is parallel, but has kept its jobserver from this process, as make before 4.4 does for most recipes.
    Withheld,
}

static SERVER: OnceLock<Server> = OnceLock::new();

/// Finds the jobserver that the environment names. The process must not have opened a file yet.
#[expect(unsafe_code, reason = "it adopts inherited file descriptors")]
pub fn connect() {
    // SAFETY: this runs first in `main`, so the descriptors are inherited or closed, and nothing else owns them.
    match unsafe { Client::from_env_ext(true) }.client {
        Ok(client) => _ = SERVER.set(Server::Reached(client)),
        Err(error) if matches!(error.kind(), FromEnvErrorKind::NoEnvVar | FromEnvErrorKind::NoJobserver) => {}
        Err(_) => _ = SERVER.set(Server::Withheld),
    }
}

/// The right to run some threads, until it is dropped.
pub struct Share {
    /// One for each thread but the first. Without a jobserver there is no limit.
    tokens: Option<Vec<Acquired>>,
}

impl Share {
    /// Takes as many idle jobs as an input of this size can use. It never waits for one.
    pub fn take(input_bytes: usize) -> Self {
        let idle = |server: &Server| match server {
            Server::Reached(client) => {
                std::iter::from_fn(|| client.try_acquire().ok()?).take(input_bytes / BYTES_PER_THREAD).collect()
            }
            Server::Withheld => Vec::new(),
        };
        Self { tokens: SERVER.get().map(idle) }
    }

    /// The most threads that may run, if there is a limit.
    pub fn threads(&self) -> Option<NonZeroUsize> {
        self.tokens.as_ref().map(|tokens| NonZeroUsize::MIN.saturating_add(tokens.len()))
    }
}
