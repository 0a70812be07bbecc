//! Finds the first number on which a device and the host differ by more than they may.

use std::cell::{Cell, LazyCell};
use std::sync::LazyLock;

use einkorn_core::DeviceInfo;
use einkorn_core::internal::Launch;
use einkorn_core::observe::Mismatch;
use einkorn_ir::{Access, Constant, Scalar};

use super::leaf::{Leaf, leaves};
use super::snapshot::{Captured, Snapshot};
use super::tolerance::{Number, Tolerances, advance, signed};

/// `EINKORN_CHECK=ir` also holds the interpreter to the host's results, which tests the tolerances and the IR itself.
static AUDITS: LazyLock<bool> =
    LazyLock::new(|| std::env::var_os("EINKORN_CHECK").is_some_and(|value| value == "ir"));
const INTERPRETER: &str = "the interpreter of the IR";

impl Leaf {
    /// # Safety
    /// A value that has this leaf is at the address.
    unsafe fn read(&self, value: *const u8) -> u128 {
        let mut bytes = [0; 16];
        // SAFETY: the leaf's bytes are there, and initialised.
        unsafe { value.add(self.offset).copy_to_nonoverlapping(bytes.as_mut_ptr(), self.scalar.size()) };
        u128::from_le_bytes(bytes)
    }

    fn show(&self, bits: u128) -> String {
        match (self.scalar, self.scalar.float_value(bits)) {
            (Scalar::F64, Some(value)) => format!("{value:?}"),
            (_, Some(value)) => format!("{:?}", value as f32),
            (Scalar::Bool, _) if bits < 2 => (bits == 1).to_string(),
            (scalar, _) if scalar.is_signed() => signed(bits, scalar).to_string(),
            _ => bits.to_string(),
        }
    }
}

pub struct Comparison<'a> {
    backend: &'a str,
    launch: &'a Launch<'a>,
    snapshot: &'a Snapshot<'a>,
    /// They cost far more than the launch did, and are only needed once some bits differ.
    tolerances: LazyCell<Tolerances, Box<dyn FnOnce() -> Tolerances + 'a>>,
    unbounded: Cell<bool>,
}

impl<'a> Comparison<'a> {
    /// # Safety
    /// The snapshot has the device's outputs and its shadows the host's, which nothing changes meanwhile.
    pub unsafe fn new(info: &'a DeviceInfo, launch: &'a Launch<'a>, snapshot: &'a Snapshot<'a>) -> Self {
        Self {
            backend: &info.backend,
            launch,
            snapshot,
            tolerances: LazyCell::new(Box::new(move || Tolerances::of(info, launch, snapshot))),
            unbounded: Cell::new(false),
        }
    }

    /// Whether a difference has been let through because nothing bounds it.
    pub fn has_unbounded_difference(&self) -> bool {
        self.unbounded.get()
    }

    /// Looks through the written views in the order of their capture, each in row-major order, and then the totals.
    pub fn first_difference(&self, device: &Constant, host: &Constant) -> Option<Mismatch> {
        if *AUDITS && self.tolerances.must_fault() {
            return Some(Mismatch::new(
                self.launch.label,
                INTERPRETER,
                "a fault".to_owned(),
                "no fault".to_owned(),
            ));
        }
        let mut written = self.snapshot.views.iter().filter(|captured| captured.access != Access::Read);
        written.find_map(|captured| self.in_view(captured)).or_else(|| {
            let ty = &self.launch.program.reduction.as_ref()?.ty;
            let (device, host) = (device.bytes(ty), host.bytes(ty));
            leaves(ty).iter().enumerate().find_map(|(number, leaf)| {
                // SAFETY: both are values of the type.
                let bits = unsafe { [leaf.read(device.as_ptr()), leaf.read(host.as_ptr())] };
                self.judge(leaf, bits, || self.tolerances.total(number))
            })
        })
    }

    fn in_view(&self, captured: &Captured<'_>) -> Option<Mismatch> {
        let view = &captured.view;
        let span = &self.snapshot.spans[captured.span];
        let leaves = leaves(captured.element);
        let origin = self.snapshot.origin(captured);
        let size = captured.element.size();
        let ranges: Vec<_> = view.extents.iter().map(|&extent| 0..extent).collect();
        let mut index = vec![0; ranges.len()];
        loop {
            let offset =
                origin + size * index.iter().zip(view.strides).map(|(i, stride)| i * stride).sum::<usize>();
            for leaf in &leaves {
                // SAFETY: the element is within the span, of which both are copies.
                let bits = unsafe {
                    [leaf.read(span.after.as_ptr().add(offset)), leaf.read(span.shadow().add(offset))]
                };
                if let Some(mut mismatch) = self.judge(leaf, bits, || {
                    self.tolerances.element(captured, offset + leaf.offset, leaf.scalar)
                }) {
                    (mismatch.view, mismatch.index) = (Some(view.label.to_owned()), index);
                    return Some(mismatch);
                }
            }
            if !advance(&mut index, &ranges) {
                return None;
            }
        }
    }

    /// `bound` gives the interpreter's number, and how far any correct run can be from that.
    #[inline]
    fn judge(&self, leaf: &Leaf, [device, host]: [u128; 2], bound: impl Fn() -> Number) -> Option<Mismatch> {
        let interpreted = || self.differs(leaf, INTERPRETER, [bound().bits, host], || bound().error);
        self.differs(leaf, self.backend, [device, host], || 2.0 * bound().error)
            .or_else(|| AUDITS.then(interpreted)?)
    }

    #[inline]
    fn differs(
        &self,
        leaf: &Leaf,
        backend: &str,
        [device, host]: [u128; 2],
        tolerance: impl FnOnce() -> f64,
    ) -> Option<Mismatch> {
        if device == host {
            return None;
        }
        let floats = leaf.scalar.float_value(device).zip(leaf.scalar.float_value(host));
        if floats.is_some_and(|(device, host)| device.is_nan() && host.is_nan()) {
            return None;
        }
        let tolerance = tolerance();
        let close =
            tolerance > 0.0 && floats.is_some_and(|(device, host)| (device - host).abs() <= tolerance);
        self.unbounded.set(self.unbounded.get() || (tolerance == f64::INFINITY && backend != INTERPRETER));
        if close || tolerance == f64::INFINITY {
            return None;
        }
        let mut mismatch = Mismatch::new(self.launch.label, backend, leaf.show(device), leaf.show(host));
        (mismatch.field, mismatch.tolerance) =
            (leaf.path.clone(), (tolerance > 0.0).then(|| format!("{tolerance:.1e}")));
        Some(mismatch)
    }
}
