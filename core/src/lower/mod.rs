//! Lowering: from a syntax tree and its facts to the typed IR.
//!
//! rustc has accepted the host closure, so the tree is known to be well typed.

mod builder;
mod call;
mod control;
mod operator;
mod pattern;
mod place;
mod reducer;
mod team;

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use builder::Builder;

use crate::ir::{Access, Capture, Constant, Expr, FaultSite, Function, FunctionId, Guard, Offset};
use crate::ir::{Place, Program, Root, Type};
use crate::kernel::syntax::{LaunchGuard, Syntax};
use crate::kernel::{CaptureType, Fact};
use crate::launch::{Argument, Arguments};
use crate::reducer::ReducerDescription;

/// The most views that one kernel can capture.
pub const MAX_VIEWS: usize = 64;

/// The most bytes of locals on one chain of calls. Every thread of a device has its own copy, and a
/// host thread must hold several times this on its stack in a debug build.
const MAX_FRAME: usize = 32 << 10;

/// Room for a chain of calls that each nest as deep as the macro allows. Only what is used is ever mapped.
const STACK: usize = 64 << 20;

/// One kernel type to lower.
pub struct Request<'a> {
    pub syntax: &'static Syntax,
    pub facts: Vec<Fact>,
    pub captures: Vec<CaptureType>,
    /// The values of the captures, of which only constants are read.
    pub arguments: &'a (dyn Arguments + Sync),
    /// The type of the kernel's parameter.
    pub index: Type,
    pub reducer: Option<ReducerDescription>,
}

/// What the functions of one program share.
#[derive(Default)]
struct Module {
    functions: Vec<Function>,
    constants: Vec<(String, Type, Constant)>,
    sites: Vec<FaultSite>,
    lowered: HashMap<TypeId, call::Signature>,
}

impl Module {
    fn constant(&mut self, name: &str, ty: &Type, value: &Constant) -> Expr {
        match (ty, value) {
            (Type::Scalar(scalar), Constant::Scalar(bits)) => Expr::literal(*scalar, *bits),
            _ if ty.size() == 0 => builder::nothing(ty.clone()).read(),
            _ => {
                let known = self.constants.iter().position(|known| known.1 == *ty && known.2 == *value);
                let id = known.unwrap_or_else(|| {
                    self.constants.push((name.to_owned(), ty.clone(), value.clone()));
                    self.constants.len() - 1
                });
                Place::new(Root::Constant(id), ty.clone()).read()
            }
        }
    }

    /// Adds a capture to the list, and gives its value.
    fn capture(
        &mut self,
        list: &mut Vec<Capture>,
        name: &'static str,
        of: CaptureType,
        value: Option<Argument<'_>>,
    ) -> Expr {
        // A captured reference is passed as its target.
        let ty = if let Type::Ref(target) = of.ty { *target } else { of.ty };
        let (access, value) = match value {
            Some(Argument::Data(value)) if of.constant => {
                // SAFETY: the argument is a value of the capture's type.
                (Access::Unused, self.constant(name, &ty, &unsafe { Constant::read(&ty, value) }))
            }
            _ if ty.size() == 0 => (Access::Unused, builder::nothing(ty.clone()).read()),
            _ => (of.access, Place::new(Root::Capture(list.len()), ty.clone()).read()),
        };
        list.push(Capture { name: name.to_owned(), ty, access, specialized: false });
        value
    }
}

/// The program, or why no space can run it.
pub fn program(request: Request<'_>) -> Result<Program, String> {
    // A long expression recurses deeply, and the caller's stack may be small.
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, || lower(request));
        let thread =
            thread.map_err(|error| format!("no thread could be started to translate it: {error}"))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn lower(request: Request<'_>) -> Result<Program, String> {
    static PROGRAMS: AtomicUsize = AtomicUsize::new(0);

    let Request { syntax, facts, arguments, index, reducer, .. } = request;
    let mut module = Module::default();
    let mut captures = Vec::new();
    let described = syntax.captures.iter().zip(request.captures).enumerate();
    let values: Vec<Expr> = described
        .map(|(k, (name, of))| module.capture(&mut captures, name, of, Some(arguments.get(k))))
        .collect();

    if reducer.as_ref().is_some_and(|reducer| reducer.ty.size() == 0) {
        return Err("its reducer's values hold no data".to_owned());
    }
    let reduction = reducer.as_ref().map(|reducer| {
        let state = CaptureType { ty: reducer.state.clone(), access: Access::Read, constant: false };
        let state = module.capture(&mut captures, "reducer", state, None);
        reducer::reduction(&mut module, reducer, state)
    });

    let mut entries = syntax.closures.iter().enumerate().map(|(k, closure)| -> FunctionId {
        let mut builder = Builder::new(&mut module, syntax, &facts, closure.line);
        builder.captures.clone_from(&values);
        let prefix = reducer.as_ref().filter(|_| k > 0).map(|reducer| &reducer.ty);
        builder.lift = reducer.as_ref().filter(|_| k == 0);
        builder.entry(closure, &index, prefix)
    });
    let (body, write) = (entries.next().unwrap_or_default(), entries.next());

    let rank = if let Type::Array(_, rank) = index { rank } else { 1 };
    let program = Program {
        id: PROGRAMS.fetch_add(1, Relaxed),
        teams: matches!(index, Type::Record(_)),
        rank,
        body,
        reduction,
        write,
        functions: module.functions,
        captures,
        constants: module.constants,
        guards: guards(syntax.guards, rank),
        sites: module.sites,
        lanes: false,
        scratch: Vec::new(),
        prints: Vec::new(),
        fuse: syntax.fuse,
        sees_target: false,
    };
    within_limits(&program)?;
    Ok(program)
}

fn guards(syntax: &[LaunchGuard], rank: usize) -> Vec<Guard> {
    let mut guards = Vec::new();
    for guard in syntax {
        match *guard {
            LaunchGuard::Axis { capture, axis, index, offset, subtracted } => {
                guards.push(Guard { capture, axis, index, offset, subtracted });
            }
            LaunchGuard::Whole { capture } => guards.extend((0..rank).map(|axis| Guard {
                capture,
                axis,
                index: axis,
                offset: Offset::Literal(0),
                subtracted: false,
            })),
        }
    }
    guards
}

fn within_limits(program: &Program) -> Result<(), String> {
    let views = program.captures.iter().filter(|capture| matches!(capture.ty, Type::View { .. })).count();
    if views > MAX_VIEWS {
        return Err(format!("it captures {views} views, and the limit is {MAX_VIEWS}: split the kernel"));
    }
    let frame = program.functions.iter().map(|function| function.summary.frame).max().unwrap_or(0);
    if frame > MAX_FRAME {
        let Function { file, line, .. } = &program.functions[program.body];
        return Err(format!(
            "the locals of the closure at {file}:{line}, or of its reducer, take {frame} bytes with those of \
             their callees, and the limit is {MAX_FRAME}: keep large arrays in a view"
        ));
    }
    Ok(())
}
