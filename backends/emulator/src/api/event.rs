//! Events. Waiting for one runs its stream up to it and no further.

use std::ffi::c_uint;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use crate::context::Handles;
use crate::settings::SETTINGS;
use crate::status::{Result, Status};
use crate::stream::{Point, STREAMS, Work};

const UNTIMED: c_uint = 2;

static EVENTS: Handles<Event> = Handles::new("event");

struct Event {
    timed: bool,
    point: Mutex<Option<Arc<Point>>>,
}

impl Event {
    /// The vendors take an event that was never recorded as reached, which would hide a mistake.
    fn point(&self) -> Result<Arc<Point>> {
        self.point
            .lock()
            .unwrap()
            .clone()
            .ok_or_else(|| Status::InvalidHandle.because("the event was never recorded"))
    }

    fn time(&self) -> Result<Instant> {
        Status::InvalidHandle.unless(self.timed, "the event keeps no time")?;
        self.point()?
            .reached
            .get()
            .copied()
            .ok_or_else(|| Status::NotReady.because("the event is not reached"))
    }
}

export_both! {
    fn cuEventCreate | hipEventCreateWithFlags(context, event: &mut u64, flags: c_uint) {
        Status::InvalidValue.unless(flags & !UNTIMED == 0, "the emulator knows no such flag")?;
        *event = EVENTS.insert(context, Event { timed: flags == 0, point: Mutex::default() });
        Ok(())
    }

    fn cuEventRecord | hipEventRecord(context, event: u64, stream: u64) {
        let stream = STREAMS.get(context, stream)?;
        let point = Arc::new(Point { stream: Arc::downgrade(&stream), reached: OnceLock::new() });
        let first = EVENTS.get(context, event)?.point.lock().unwrap().replace(Arc::clone(&point)).is_none();
        Status::InvalidValue.unless(first || SETTINGS.reusable_events, "the emulator records an event once")?;
        // SAFETY: the work has no range.
        unsafe { stream.push(Work::Reach(point), Vec::new()) }
    }

    // Each query does a little of the work, so that a loop of them ends.
    fn cuEventQuery | hipEventQuery(context, event: u64) {
        let event = EVENTS.get(context, event)?;
        let reached = event.point()?.reached.get().is_some();
        event.point()?.approach()?;
        Status::NotReady.unless(reached, "the event is not reached")
    }

    fn cuEventSynchronize | hipEventSynchronize(context, event: u64) {
        EVENTS.get(context, event)?.point()?.reach()
    }

    fn cuEventElapsedTime | hipEventElapsedTime(context, milliseconds: &mut f32, start: u64, end: u64) {
        let (start, end) = (EVENTS.get(context, start)?.time()?, EVENTS.get(context, end)?.time()?);
        *milliseconds = (end - start).as_secs_f32() * 1e3;
        Ok(())
    }

    fn cuEventDestroy_v2 | hipEventDestroy(context, event: u64) {
        EVENTS.remove(context, event).map(drop)
    }

    fn cuStreamWaitEvent | hipStreamWaitEvent(context, stream: u64, event: u64, flags: c_uint) {
        Status::InvalidValue.unless(flags == 0, "the flags must be 0")?;
        let (owner, event) = EVENTS.find(event)?;
        Status::InvalidHandle.unless(owner.vendor == context.vendor, "the event is another vendor's")?;
        if SETTINGS.reusable_events && event.point().is_err() {
            return Ok(());
        }
        // SAFETY: the work has no range.
        unsafe { STREAMS.get(context, stream)?.push(Work::Await(event.point()?), Vec::new()) }
    }
}
