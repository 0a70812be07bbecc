//! The interpreter's state, and its calls.

use std::rc::Rc;

use einkorn_core::DeviceInfo;
use einkorn_core::internal::{Argument, Launch};
use einkorn_ir::{Constant, FunctionId, LocalId, Program, Type};

use super::float::Arithmetic;
use super::memory::{Exit, Flow, Memory, Pointer, Segment, Value, Window};
use crate::tools::check::leaf::leaves;
use crate::tools::check::snapshot::Snapshot;

/// One call. Each local is a view, a reference, or for plain data a reference to its place on the stack.
#[derive(Default)]
pub struct Frame<'p> {
    pub types: &'p [(String, Type)],
    pub locals: Vec<Option<Value>>,
}

pub struct Interpreter<'p> {
    pub program: &'p Program,
    pub memory: Memory,
    /// These three are held as a frame holds its locals.
    pub captures: Vec<Value>,
    pub constants: Vec<Value>,
    pub scratch: Vec<Value>,
    pub arithmetic: Arithmetic,
    /// Whether each thread of a group runs this code, however many the group has.
    pub in_group: bool,
    /// Whether a reducer that can fault has been used.
    pub reducer_may_fault: bool,
}

fn grain(element: &Type) -> usize {
    leaves(element).iter().map(|leaf| leaf.scalar.size()).min().unwrap_or(1)
}

fn window(origin: Pointer, extents: &[usize], strides: &[usize], element: &Type) -> Value {
    let strides = strides.iter().map(|stride| stride.wrapping_mul(element.size())).collect();
    Value::View(Rc::new(Window { origin, extents: extents.to_vec(), strides }))
}

impl<'p> Interpreter<'p> {
    pub fn new(info: &DeviceInfo, launch: &Launch<'p>, snapshot: &Snapshot<'_>) -> Self {
        let program = launch.program;
        let mut segments = Vec::new();
        for (number, span) in snapshot.spans.iter().enumerate() {
            let grains =
                snapshot.views.iter().filter(|view| view.span == number).map(|view| grain(view.element));
            segments.push(Segment::new(span.before.clone(), grains.min().filter(|_| span.written), true));
        }
        let mut scratch = Vec::new();
        for declared in &program.scratch {
            let extents: Vec<_> =
                declared.extents.iter().map(|extent| extent.evaluate(launch.arguments)).collect();
            let count =
                |axis| extents[axis..].iter().fold(1, |count: usize, &extent| count.wrapping_mul(extent));
            let strides: Vec<_> = (1..=extents.len()).map(count).collect();
            scratch.push(window(
                Pointer { segment: segments.len(), offset: 0 },
                &extents,
                &strides,
                &declared.element,
            ));
            let bytes = if launch.points == 0 { 0 } else { count(0) * declared.element.size() };
            segments.push(Segment::new(vec![0; bytes], Some(grain(&declared.element)), false));
        }

        let mut memory = Memory::new(segments);
        let constants = program
            .constants
            .iter()
            .map(|(_, ty, value)| Value::Reference(memory.push(&value.bytes(ty))))
            .collect();
        let mut captures = Vec::new();
        for (capture, declared) in program.captures.iter().enumerate() {
            let ty = &declared.ty;
            captures.push(match (launch.arguments.get(capture), ty) {
                (Argument::View(view), Type::View { element, .. }) => {
                    let captured = snapshot.views.iter().find(|captured| captured.capture == capture);
                    let origin = captured.map(|captured| Pointer {
                        segment: captured.span,
                        offset: snapshot.origin(captured),
                    });
                    // An empty view has no span, and no subscript passes its check.
                    window(origin.unwrap_or(memory.top()), view.extents, view.strides, element)
                }
                (Argument::Data(value), _) => {
                    // SAFETY: a value of the capture's type is there.
                    Value::Reference(memory.push(&unsafe { Constant::read(ty, value) }.bytes(ty)))
                }
                (Argument::Converted(value), _) => Value::Reference(memory.push(&value.constant().bytes(ty))),
                (Argument::View(_), _) => Value::Reference(memory.top()),
            });
        }
        let arithmetic = Arithmetic::new(program, info.exact_f32);
        Self {
            program,
            memory,
            captures,
            constants,
            scratch,
            arithmetic,
            in_group: false,
            reducer_may_fault: false,
        }
    }

    pub fn call(&mut self, function: FunctionId, arguments: Vec<Value>) -> Flow<Option<Value>> {
        let function = &self.program.functions[function];
        let top = self.memory.top();
        let mut frame = Frame { types: &function.locals, locals: vec![None; function.locals.len()] };
        let mut arguments = arguments.into_iter().enumerate();
        let bound = arguments.try_for_each(|(local, value)| self.declare(&mut frame, local, Some(value)));
        let exit = bound.and_then(|()| self.block(&mut frame, &function.body));
        self.memory.move_top(top);
        match exit {
            Ok(()) => Ok(None),
            Err(Exit::Return(value)) => Ok(value),
            Err(exit) => Err(exit),
        }
    }

    /// Plain data gets its place once in each call, however many rounds of a loop declare it.
    pub fn declare(&mut self, frame: &mut Frame<'_>, local: LocalId, value: Option<Value>) -> Flow<()> {
        let ty = &frame.types[local].1;
        let slot = &mut frame.locals[local];
        if matches!(ty, Type::Ref(_) | Type::View { .. }) {
            *slot = value;
            return Ok(());
        }
        let place = match slot {
            Some(Value::Reference(place)) => *place,
            _ => self.memory.top(),
        };
        if slot.replace(Value::Reference(place)).is_none() {
            self.memory.move_top(place.add(ty.size()));
        }
        value.map_or(Ok(()), |value| self.memory.store(place, ty, &value))
    }
}
