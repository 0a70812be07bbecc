//! Turns what a kernel leaves in the mailbox into an error that names the launch and the view.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use einkorn_core::internal::Launch;
use einkorn_core::ir::Program;
use einkorn_core::{Error, FaultKind};

/// The twin of `EK_OWN_EXTENTS`.
const OWN_EXTENTS: usize = 1 << 24;

/// The twin of `ek_mailbox`. A result follows it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Report {
    /// From 1, or 0 when nothing has faulted.
    pub(super) site: usize,
    launch: usize,
    /// The number from 1 of a capture, or after those of some scratch. 0 for a fault that concerns no view.
    view: usize,
    index: [usize; 9],
    extents: [usize; 8],
}

struct LoggedLaunch {
    program: &'static Program,
    label: Range<usize>,
    views: Range<usize>,
}

struct LoggedView {
    capture: usize,
    label: Range<usize>,
    extents: Range<usize>,
}

/// The launches since the last wait. Their labels and views may be gone before a fault is seen, so
/// what an error needs is copied here, into room that is allocated once.
pub(super) struct Log {
    launches: Vec<LoggedLaunch>,
    views: Vec<LoggedView>,
    labels: String,
    extents: Vec<usize>,
}

impl Log {
    pub(super) fn new() -> Self {
        Self {
            launches: Vec::with_capacity(1 << 10),
            views: Vec::with_capacity(1 << 13),
            labels: String::with_capacity(1 << 17),
            extents: Vec::with_capacity(1 << 14),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.launches.is_empty()
    }

    pub(super) fn clear(&mut self) {
        self.launches.clear();
        self.views.clear();
        self.labels.clear();
        self.extents.clear();
    }

    pub(super) fn has_room(&self, launch: &Launch<'_>) -> bool {
        let (mut views, mut labels, mut extents) = (self.views.len(), self.labels.len(), self.extents.len());
        for (_, view) in launch.views() {
            views += 1;
            labels += view.label.len();
            extents += view.extents.len();
        }
        self.launches.len() < self.launches.capacity()
            && views <= self.views.capacity()
            && labels + launch.label.len() <= self.labels.capacity()
            && extents <= self.extents.capacity()
    }

    /// Returns the number under which the launch reports a fault.
    pub(super) fn push(&mut self, launch: &Launch<'_>) -> u32 {
        let first = self.views.len();
        for (capture, view) in launch.views() {
            let (label, start) = (self.keep(view.label), self.extents.len());
            self.extents.extend_from_slice(view.extents);
            self.views.push(LoggedView { capture, label, extents: start..self.extents.len() });
        }
        let label = self.keep(launch.label);
        self.launches.push(LoggedLaunch { program: launch.program, label, views: first..self.views.len() });
        self.launches.len() as u32 - 1
    }

    fn keep(&mut self, label: &str) -> Range<usize> {
        self.labels.push_str(label);
        self.labels.len() - label.len()..self.labels.len()
    }

    /// The program of the launch with this number.
    pub(super) fn program(&self, launch: u32) -> Option<&'static Program> {
        Some(self.launches.get(launch as usize)?.program)
    }

    /// The error, or `None` if the report fits no logged launch.
    pub(super) fn explain(&self, report: &Report) -> Option<Error> {
        let launch = self.launches.get(report.launch)?;
        let site = launch.program.sites.get(report.site.checked_sub(1)?)?;
        let mut kind = site.kind.clone();
        if let FaultKind::OutOfBounds { view, index, extents } = &mut kind {
            let Program { captures, scratch, .. } = launch.program;
            match (report.view % OWN_EXTENTS).checked_sub(1) {
                Some(origin) if origin >= captures.len() => {
                    scratch.get(origin - captures.len())?.name.clone_into(view);
                }
                Some(capture) => {
                    let logged =
                        self.views[launch.views.clone()].iter().find(|view| view.capture == capture)?;
                    self.labels[logged.label.clone()].clone_into(view);
                    self.extents[logged.extents.clone()].clone_into(extents);
                }
                None => {}
            }
            if report.view >= OWN_EXTENTS {
                report.extents.get(..report.view / OWN_EXTENTS)?.clone_into(extents);
            }
            report.index.get(..extents.len())?.clone_into(index);
        }
        Some(kind.into_error(&self.labels[launch.label.clone()], site.file, site.line))
    }
}
