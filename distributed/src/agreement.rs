//! How the ranks find out that they disagree, or that one has failed.
//!
//! Each collective call begins with the same small reduction, and so does the end of a rank's work. So whatever two
//! ranks are doing, their reductions match, and none waits for data that will not come.

use std::fmt::Display;
use std::hash::Hash;
use std::time::Duration;

use einkorn_core::{Error, Result};

use crate::communicator::Channel;
use crate::identify::fingerprint;
use crate::transport::{Bytes, Limits};
use crate::{Communicator, refusal};

/// How long a rank that has failed waits for the others before it ends the job.
const TIMEOUT: Duration = Duration::from_secs(3);
/// The most characters of a message that go to the other ranks.
const LONGEST: usize = 4096;

/// One rank's side of a collective call.
struct Call<'a> {
    key: u64,
    /// What it is doing, to follow "rank 2".
    doing: &'a dyn Fn() -> String,
    failure: Option<String>,
    finishing: bool,
}

/// What the others learn of that, if something is wrong.
#[derive(Clone, Copy)]
struct Report {
    key: u64,
    failed: bool,
    finishing: bool,
    text: usize,
}

impl Communicator {
    /// Turns an error on any rank into an error on all of them. It is collective.
    ///
    /// A rank that had no error gets an [`Error::Rank`] with the message of the lowest rank that failed.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// # let world = &einkorn::distributed::Communicator::solo();
    /// let allocated = View::<f64, 1, _>::zeros(&space, "x", [world.share(8).len()]);
    /// let x = world.agree(allocated)?; // Either every rank goes on, or none does.
    /// assert_eq!(world.reduce(x.len(), Sum)?, 8);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn agree<T, E: From<Error> + Display>(&self, outcome: Result<T, E>) -> Result<T, E> {
        self.begin_collective("agree", &|| "calls `agree`".to_owned(), outcome)
    }

    /// Returns an error on all ranks unless they all have the same value. It is collective.
    ///
    /// Use it to check their settings, or the input that they have read.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let world = &einkorn::distributed::Communicator::solo();
    /// assert!(world.require_same("the number of steps", &100).is_ok());
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn require_same(&self, name: &str, value: &impl Hash) -> Result<()> {
        let digest = if self.size() > 1 { fingerprint(value) } else { 0 };
        self.begin_collective(
            ("same", name, digest),
            &|| format!("has {name} with the digest {digest:016x}"),
            Ok(()),
        )
    }

    /// Waits until every rank has called it, like `MPI_Barrier`. It is collective.
    pub fn barrier(&self) -> Result<()> {
        self.begin_collective("barrier", &|| "is at a barrier".to_owned(), Ok(()))
    }

    /// Ends this rank's use of the communicator, with the outcome of its work. [`run`](crate::run) does this for you.
    ///
    /// An error comes out of the others' next collective call, or of their own `finish`. If they have not all made one
    /// within 3 seconds, as when one waits for a message from this rank, the error is printed and the job is aborted.
    pub fn finish<T, E: From<Error> + Display>(&self, outcome: Result<T, E>) -> Result<T, E> {
        let failure = outcome.as_ref().err().map(|error| format!("{error:#}"));
        let call = Call { key: 0, doing: &|| "has finished".to_owned(), failure, finishing: true };
        let status = self.compare_calls(&call);
        self.0.ended.get_or_init(|| refusal("the ranks have finished with this communicator"));
        outcome.and_then(|value| Ok(status.map(|()| value)?))
    }

    /// Begins a collective call. If it succeeds, every rank has the same key and is ready.
    pub(crate) fn begin_collective<T, E: From<Error> + Display>(
        &self,
        key: impl Hash,
        doing: &dyn Fn() -> String,
        ready: Result<T, E>,
    ) -> Result<T, E> {
        let failure = ready.as_ref().err().map(|error| format!("{error:#}"));
        let status = self.compare_calls(&Call { key: fingerprint(key), doing, failure, finishing: false });
        ready.and_then(|value| Ok(status.map(|()| value)?))
    }

    fn compare_calls(&self, call: &Call<'_>) -> Result<()> {
        let channel = self.channel()?;
        let rank = self.rank();
        let abort_message = &|blocked: Option<usize>| match (&call.failure, blocked) {
            (None, Some(other)) => format!(
                "rank {rank} {}, but rank {other} waits for a message from it or to it",
                (call.doing)()
            ),
            (failure, _) => format!("rank {rank}: {}", failure.as_deref().unwrap_or_default()),
        };
        // Where several have failed, rank 0 times out first, and prints its error.
        let timeout =
            (call.finishing && call.failure.is_some()).then(|| TIMEOUT + TIMEOUT / 3 * u32::from(rank > 0));
        let words = [call.key as i64, !call.key as i64, i64::from(call.failure.is_some())];
        match channel.all_reduce_max(words, Limits { timeout, abort_message })? {
            [highest, not_lowest, 0] if highest == !not_lowest => Ok(()),
            _ => Err(self.diagnose(channel, call)?),
        }
    }

    #[cold]
    fn diagnose(&self, channel: Channel<'_>, call: &Call<'_>) -> Result<Error> {
        let text: String = call.failure.clone().unwrap_or_else(call.doing).chars().take(LONGEST).collect();
        let own = Report {
            key: call.key,
            failed: call.failure.is_some(),
            finishing: call.finishing,
            text: text.len(),
        };
        // SAFETY: every rank is here, since all had the same words.
        let reports = unsafe { channel.all_values(own) }?;
        let lens: Vec<_> = reports.iter().map(|report| report.text).collect();
        let mut texts = vec![0_u8; lens.iter().sum()];
        // SAFETY: the lengths are those that the ranks have just given.
        unsafe { channel.all_gather(Bytes::of(text.as_bytes()), Bytes::of_mut(&mut texts), &lens) }?;
        let text = |rank: usize| {
            String::from_utf8_lossy(&texts[lens[..rank].iter().sum()..][..lens[rank]]).into_owned()
        };

        let error = match reports.iter().position(|report| report.failed) {
            Some(rank) => Error::Rank { rank, message: text(rank) },
            None => {
                let other = reports.iter().position(|report| report.key != reports[0].key).unwrap_or(0);
                refusal(format!("the ranks disagree: rank 0 {}, but rank {other} {}", text(0), text(other)))
            }
        };
        if reports.iter().any(|report| report.finishing) {
            self.0.ended.get_or_init(|| error.clone());
        }
        Ok(error)
    }
}
