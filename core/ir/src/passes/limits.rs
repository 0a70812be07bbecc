//! Refuses a program that some space could not run. The host applies the same limits, so that a kernel runs everywhere.

use crate::{Function, MAX_VIEWS, Program, Type};

/// The most bytes of locals on one chain of calls. Every thread of a device has its own copy, and a
/// host thread must hold several times this on its stack in a debug build.
const MAX_FRAME: usize = 32 << 10;

pub(super) fn check(program: &Program) -> Result<(), String> {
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
