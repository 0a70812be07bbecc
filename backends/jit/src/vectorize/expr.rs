//! Expressions and places.

use std::rc::Rc;

use einkorn_ir::{Expr, ExprKind, Intrinsic, Place, Root, Scalar, Step, Type};

use super::Builder;
use super::memory::{Binding, Memory, Pointer, View, cells, undefined};
use super::stmt::Argument;
use super::value::Value;

impl<'a> Builder<'a> {
    fn root(&self, root: Root) -> Binding {
        match root {
            Root::Local(local) => self.local(local),
            Root::Capture(capture) => self.captures[capture].clone(),
            Root::Constant(constant) => self.constants[constant].clone(),
            Root::Scratch(scratch) => self.scratch[scratch].clone(),
        }
    }

    fn view(&self, place: &Place) -> Rc<View> {
        let Binding::View(view) = self.root(place.root) else { unreachable!("the place is a view") };
        view
    }

    /// The type of what a root holds or refers to, or of its elements.
    fn root_type(&self, root: Root) -> &'a Type {
        let program = self.program;
        let ty = match root {
            Root::Local(local) => self.local_type(local),
            Root::Capture(capture) => &program.captures[capture].ty,
            Root::Constant(constant) => &program.constants[constant].1,
            Root::Scratch(scratch) => &program.scratch[scratch].element,
        };
        if let Type::Ref(target) | Type::View { element: target, .. } = ty { target } else { ty }
    }

    /// Where plain data is, or what a reference points to.
    pub fn pointer(&mut self, place: &'a Place) -> Pointer {
        let mut pointer = match (self.root(place.root), place.path.first()) {
            (Binding::Place(pointer), _) => pointer,
            (Binding::View(view), Some(Step::Element(subscripts))) => {
                Pointer::Memory(self.element(&view, subscripts))
            }
            _ => unreachable!("a view is read by its elements"),
        };
        let mut ty = self.root_type(place.root);
        for step in &place.path {
            match (step, ty, &mut pointer) {
                (&Step::Field(field), Type::Record(record), _) => {
                    match &mut pointer {
                        Pointer::Cells(first, _) => {
                            *first += record.fields[..field].iter().map(|(_, ty)| cells(ty)).sum::<usize>()
                        }
                        Pointer::Memory(memory) => *memory = self.offset(memory, record.fields[field].0),
                    }
                    ty = &record.fields[field].1;
                }
                (Step::Index(index), Type::Array(element, length), Pointer::Memory(memory)) => {
                    let index = self.scalar(index);
                    let stride = element.size() as i64 * self.scale(memory);
                    self.step(memory, &index, &Value::index(*length as i64), &stride.into());
                    ty = element;
                }
                (Step::Index(index), Type::Array(element, length), Pointer::Cells(first, local)) => {
                    match self.scalar(index).as_constant() {
                        // One that is out of bounds has a guard before it.
                        Some(index) => *first += (index as usize).min(length - 1) * cells(element),
                        None => _ = self.subscripted.insert(*local),
                    }
                    ty = element;
                }
                _ => {}
            }
        }
        pointer
    }

    fn element(&mut self, view: &View, subscripts: &'a [Expr]) -> Memory {
        let mut memory = view.memory.clone();
        for (axis, subscript) in subscripts.iter().enumerate() {
            let subscript = self.scalar(subscript);
            self.step(&mut memory, &subscript, &view.extents[axis], &view.strides[axis]);
        }
        memory
    }

    /// Any value.
    pub fn argument(&mut self, expr: &'a Expr) -> Argument {
        match (&expr.kind, &expr.ty) {
            (ExprKind::Read(place) | ExprKind::Borrow(place), Type::View { .. }) => {
                Argument::Bound(self.root(place.root))
            }
            (ExprKind::Read(place) | ExprKind::Borrow(place), Type::Ref(_)) => {
                Argument::Bound(Binding::Place(self.pointer(place)))
            }
            (ExprKind::Part { view, start, extents, axes }, _) => {
                let whole = self.view(view);
                let memory = self.element(&whole, start);
                let extents = extents.iter().map(|extent| self.scalar(extent)).collect();
                let mut strides = Vec::new();
                for axis in axes {
                    let known =
                        self.scalar(axis).as_constant().and_then(|axis| whole.strides.get(axis as usize));
                    if known.is_none() {
                        self.refuse("the order of a view's axes is not a constant");
                    }
                    strides.push(known.cloned().unwrap_or_default());
                }
                Argument::Bound(Binding::View(Rc::new(View { memory, extents, strides })))
            }
            _ => Argument::Data(self.data(expr)),
        }
    }

    /// The primitives of plain data.
    pub fn data(&mut self, expr: &'a Expr) -> Vec<Value> {
        match &expr.kind {
            ExprKind::Read(place) => {
                let pointer = self.pointer(place);
                self.read(&pointer, &place.ty)
            }
            _ => vec![self.scalar(expr)],
        }
    }

    /// The same, after statements that may have ended before they declared its locals.
    pub fn data_if_live(&mut self, expr: &'a Expr) -> Vec<Value> {
        if self.is_live() { self.data(expr) } else { undefined(&expr.ty) }
    }

    pub fn scalar(&mut self, expr: &'a Expr) -> Value {
        let ty = expr.ty.scalar().expect("an operand is a primitive");
        match &expr.kind {
            &ExprKind::Literal(bits) if ty.is_float() => {
                let lanes = self.splat(ty == Scalar::F64, bits as i64);
                self.value(ty, lanes)
            }
            &ExprKind::Literal(bits) => Value::uniform(ty, bits as i64),
            ExprKind::Read(_) => self.data(expr).remove(0),
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.scalar(left), self.scalar(right));
                self.operate(*op, &left, &right)
            }
            ExprKind::Cast(value) => {
                let value = self.scalar(value);
                self.cast(&value, ty)
            }
            ExprKind::Intrinsic(intrinsic, arguments) => {
                let arguments: Vec<_> = arguments.iter().map(|argument| self.scalar(argument)).collect();
                match (intrinsic, arguments[0].ty) {
                    (Intrinsic::Bitcast, _) => self.reinterpret(&arguments[0], ty),
                    (Intrinsic::Min, Scalar::Bool) => self.and(&arguments[0], &arguments[1]),
                    (Intrinsic::Max, Scalar::Bool) => self.or(&arguments[0], &arguments[1]),
                    (_, Scalar::Bool) => self.not(&arguments[0]),
                    (_, own) if own.is_float() => self.float_intrinsic(*intrinsic, &arguments),
                    _ => self.integer_intrinsic(*intrinsic, &arguments),
                }
            }
            ExprKind::Extent(view, axis) => self.view(view).extents[*axis].clone(),
            _ => unreachable!("the legality analysis lets no group's or device's own operation pass"),
        }
    }
}
