//! One launch with its types erased: all that a backend needs to run it.

use std::ops::Range;

use crate::ir::{Constant, Guard, Offset, Program, Type};
use crate::memory::DeviceBuffer;
use crate::policy::Indices;
use crate::{DeviceInfo, Error, Layout, Result};

/// The most axes that a range policy can have.
pub const MAX_RANGE_RANK: usize = 6;

/// The most threads that a team can have on any space.
pub const MAX_TEAM_SIZE: usize = 1024;

/// A box of indices. Axes past `rank` are `0..1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Domain {
    /// The number of axes.
    pub rank: usize,
    /// The first index on each axis.
    pub start: [usize; MAX_RANGE_RANK],
    /// One past the last index on each axis.
    pub end: [usize; MAX_RANGE_RANK],
}

impl Domain {
    /// The length of one axis.
    #[inline]
    pub fn extent(&self, axis: usize) -> usize {
        self.end[axis] - self.start[axis]
    }
}

/// How a policy asks for its indices to be run. Only `unchecked` can change what a kernel does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Schedule {
    /// The threads in a team, from 1 to the device's limit.
    pub team_size: Option<usize>,
    /// The extents, each at least 1, of the boxes whose indices should run together.
    pub tile: Option<[usize; MAX_RANGE_RANK]>,
    /// `Left` if the first axis should vary fastest, and `Right` if the last.
    pub order: Option<Layout>,
    /// Whether the host's threads should take a few indices at a time.
    pub dynamic: bool,
    /// Whether the user vouches that every subscript is in bounds.
    pub unchecked: bool,
}

/// A captured view.
#[derive(Clone, Copy)]
pub struct ViewArgument<'a> {
    /// The name that errors use.
    pub label: &'a str,
    /// The device allocation, or `None` in host memory.
    pub buffer: Option<&'a DeviceBuffer>,
    /// Bytes from the start of `buffer` to the element at index zero.
    pub offset: usize,
    /// The length of each axis.
    pub extents: &'a [usize],
    /// The stride of each axis, in elements.
    pub strides: &'a [usize],
}

impl ViewArgument<'_> {
    /// The error for a use by a space that cannot reach this view.
    #[cold]
    pub fn unreachable(&self, user: &str) -> Error {
        let memory = self.buffer.map_or("host", |buffer| &buffer.queue().info().backend);
        Error::Unreachable { label: self.label.to_owned(), memory: memory.to_owned(), user: user.to_owned() }
    }
}

/// The value of one capture.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    /// The address of a value of the capture's type. Its padding is uninitialised.
    Data(*const u8),
    /// Plain data that a device lays out in its own way.
    Converted(&'a dyn Convert),
    /// A view or an atomic handle.
    View(ViewArgument<'a>),
}

/// Plain data with its type erased.
pub trait Convert {
    /// The value as a device has it.
    fn constant(&self) -> Constant;
}

/// The values of a program's captures.
pub trait Arguments {
    /// The value of `Program::captures[capture]`.
    fn get(&self, capture: usize) -> Argument<'_>;
}

/// A checked request to run a program.
pub struct Launch<'a> {
    /// The user's name for the launch.
    pub label: &'a str,
    /// The kernel and its reducer.
    pub program: &'static Program,
    /// The values of the captures.
    pub arguments: &'a dyn Arguments,
    /// The indices to run. A league starts at 0, a signed index has its top bit flipped, and lanes count in vectors.
    pub domain: Domain,
    /// The number of indices, which may be 0.
    pub points: usize,
    /// The part of `domain`, perhaps empty, where checks with [`Proof::Launch`](crate::ir::Proof) cannot fail.
    pub interior: Domain,
    /// For a kernel that takes lanes, the policy's own range on the last axis.
    pub lanes: Range<usize>,
    /// What else the policy asks for.
    pub schedule: Schedule,
    /// A device view of rank 0 that takes the total of a reduction or a scan, which then does not wait.
    pub destination: Option<ViewArgument<'a>>,
}

impl<'a> Launch<'a> {
    pub(crate) fn new(
        label: &'a str,
        program: &'static Program,
        arguments: &'a dyn Arguments,
        domain: Domain,
        schedule: Schedule,
        max_team_size: usize,
    ) -> Result<Self> {
        let refuse = |reason| Error::Launch { kernel: label.to_owned(), reason };
        let points = count(&domain).map_err(refuse)?;
        if let Some(size) = schedule.team_size.filter(|size| !(1..=max_team_size).contains(size)) {
            return Err(refuse(format!("a team here has 1 to {max_team_size} threads, not {size}")));
        }
        let mut launch = Self {
            label,
            program,
            arguments,
            domain,
            points,
            interior: domain,
            lanes: 0..0,
            schedule,
            destination: None,
        };
        for guard in &program.guards {
            launch.narrow(guard);
        }
        Ok(launch)
    }

    /// Shrinks the interior to where the guard's subscript is in bounds.
    fn narrow(&mut self, guard: &Guard) {
        let extent = match (self.arguments.get(guard.capture), &self.program.captures[guard.capture].ty) {
            (Argument::View(view), _) => view.extents[guard.axis],
            (_, Type::Array(_, length)) => *length,
            _ => 0,
        };
        let distance = match guard.offset {
            Offset::Literal(distance) => distance,
            Offset::Capture(capture) => match self.arguments.get(capture) {
                // SAFETY: the capture is added to a `usize` index, so it is a `usize`.
                Argument::Data(value) => unsafe { value.cast::<usize>().read() },
                _ => usize::MAX,
            },
        };
        let (low, high) = valid_indices(extent, distance, guard.subtracted);
        let (start, end) = (&mut self.interior.start[guard.index], &mut self.interior.end[guard.index]);
        *start = low.clamp(*start, *end);
        *end = high.clamp(*start, *end);
    }

    /// The captured views, with their place among the captures.
    pub fn views(&self) -> impl Iterator<Item = (usize, ViewArgument<'a>)> {
        let arguments = self.arguments;
        let captures = self.program.captures.iter().enumerate();
        captures.filter(|(_, capture)| matches!(capture.ty, Type::View { .. })).filter_map(move |(k, _)| {
            match arguments.get(k) {
                Argument::View(view) => Some((k, view)),
                _ => None,
            }
        })
    }
}

/// Checks what a pattern was given.
#[inline]
pub(crate) fn prepare<'a>(
    info: &DeviceInfo,
    label: &'a str,
    program: Result<&'static Program, &'static str>,
    arguments: &'a dyn Arguments,
    policy: impl Indices,
) -> Result<Launch<'a>> {
    let program = program.map_err(|reason| Error::Launch { kernel: label.into(), reason: reason.into() })?;
    let (domain, team_size) = policy.indices();
    let schedule = Schedule { team_size, ..Default::default() };
    Launch::new(label, program, arguments, domain, schedule, info.max_team_size)
}

/// The half-open range of `i` for which `i + distance`, or `i - distance`, is below `extent`.
#[inline(always)]
pub(crate) fn valid_indices(extent: usize, distance: usize, subtracted: bool) -> (usize, usize) {
    if subtracted {
        (distance, extent.saturating_add(distance))
    } else {
        (0, extent.saturating_sub(distance))
    }
}

fn count(domain: &Domain) -> Result<usize, String> {
    let axes = 0..domain.rank;
    if let Some(axis) = axes.clone().find(|&axis| domain.start[axis] > domain.end[axis]) {
        let place = if domain.rank > 1 { format!(" on axis {axis}") } else { String::new() };
        return Err(format!(
            "the range {}..{}{place} begins above its end",
            domain.start[axis], domain.end[axis]
        ));
    }
    if axes.clone().any(|axis| domain.extent(axis) == 0) {
        return Ok(0);
    }
    // The limit leaves backends room to round a count up to whole blocks.
    axes.into_iter()
        .try_fold(1_usize, |points, axis| points.checked_mul(domain.extent(axis)))
        .filter(|&points| points <= 1 << 62)
        .ok_or_else(|| "the policy has more than 2^62 indices".to_owned())
}
