//! Activities as spans of the `tracing` crate.

use std::cell::RefCell;

use tracing::span::EnteredSpan;
use tracing::{Level, field};

use super::{Activity, Kind, Observer};
use crate::Error;

/// An observer that enters a [`tracing`] span for each activity. It needs the feature `tracing`.
///
/// A span has the target `einkorn`, the name of its [`Kind`], and the fields `label`, `space`, `bytes` and, after a
/// failure, `error`. Regions, launches and external work are at the level `INFO`, and the rest at `DEBUG`. On a
/// device a span ends when the work is queued.
///
/// ```
/// let _subscription = einkorn::observe::subscribe(std::sync::Arc::new(einkorn::observe::Tracing));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Tracing;

thread_local! {
    /// The spans that this thread is in, with their activities' ids.
    static ENTERED: RefCell<Vec<(u64, EnteredSpan)>> = const { RefCell::new(Vec::new()) };
}

impl Observer for Tracing {
    fn begin(&self, Activity { id, kind, label, space, bytes, .. }: &Activity) {
        // A span's name and level are constants.
        macro_rules! spans {
            ($($kind:ident $name:literal $level:ident),*) => {
                match kind {
                    $(Kind::$kind => tracing::span!(target: "einkorn", Level::$level, $name, label, space, bytes, error = field::Empty),)*
                }
            };
        }
        let span = spans!(
            Region "region" INFO, For "for" INFO, Reduce "reduce" INFO, Scan "scan" INFO, External "external" INFO,
            Copy "copy" DEBUG, Fill "fill" DEBUG, Allocate "allocate" DEBUG, Free "free" DEBUG, Fence "fence" DEBUG,
            Compile "compile" DEBUG, Check "check" DEBUG
        );
        let span = span.entered();
        let _ = ENTERED.try_with(|entered| entered.borrow_mut().push((*id, span)));
    }

    fn end(&self, activity: &Activity, error: Option<&Error>) {
        let own = ENTERED
            .try_with(|entered| entered.borrow_mut().extract_if(.., |(id, _)| *id == activity.id).next());
        if let (Ok(Some((_, span))), Some(error)) = (own, error) {
            span.record("error", field::display(error));
        }
    }
}
