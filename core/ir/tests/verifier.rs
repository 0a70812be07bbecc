//! The verifier accepts a sound program, and names the rule that each edit of it breaks.

use einkorn_ir::{
    Access, BinaryOp, Capture, Collective, Expr, Function, Place, Program, Root, Scalar, Scope, Step, Stmt,
    StmtKind, Type, verify,
};

fn local(id: usize) -> Place {
    Place::new(Root::Local(id), Type::USIZE)
}

fn one() -> Expr {
    Expr::literal(Scalar::U64, 1)
}

fn block(kinds: Vec<StmtKind>) -> Vec<Stmt> {
    kinds.into_iter().map(|kind| Stmt::new(7, kind)).collect()
}

fn single(body: Vec<StmtKind>) -> StmtKind {
    StmtKind::Collective(Collective::plain(Scope::Team, None, block(body)).into())
}

/// A kernel with the parameter `i`, a local `x` and a captured number `n`.
fn kernel(body: Vec<StmtKind>) -> Program {
    let locals = ["i", "x"].map(|name| (name.to_owned(), Type::USIZE)).into();
    let body =
        Function { name: "body".into(), parameters: 1, locals, body: block(body), ..Function::default() };
    let n = Capture { name: "n".into(), ty: Type::USIZE, access: Access::Read, specialized: false };
    Program { rank: 1, functions: vec![body], captures: vec![n], ..Program::default() }
}

#[test]
fn a_sound_program_passes_and_prints() {
    let sum = Expr::binary(BinaryOp::Add, local(0).read(), one());
    let program =
        kernel(vec![StmtKind::Let(1, Some(sum)), StmtKind::Block(0, block(vec![StmtKind::Break(0)]))]);
    assert_eq!(verify(&program), Ok(()));
    assert!(program.to_string().contains("    let %x.1: u64 = %i.0 + 1  // 7\n"), "{program}");
}

#[test]
fn each_broken_rule_is_named() {
    use StmtKind::{Assign, Block, Break, Call, Continue, If, Let, Return};
    let narrow = || Expr::literal(Scalar::U32, 1);
    let cases = [
        (vec![Assign(local(1), one())], "not in scope"),
        (vec![Block(0, block(vec![Let(1, None)])), Assign(local(1), one())], "not in scope"),
        (vec![Let(0, None)], "declared twice"),
        (vec![Let(2, None)], "has no type"),
        (vec![Let(1, Some(narrow()))], "a u32 stands where a u64 must"),
        (vec![Let(1, Some(Expr::binary(BinaryOp::Add, one(), narrow())))], "a u32 stands where a u64 must"),
        (vec![If(one(), Vec::new(), Vec::new())], "a u64 stands where a bool must"),
        (vec![Assign(local(0).then(Step::Deref, Type::USIZE), one())], "does not suit"),
        (
            vec![Assign(Place::new(Root::Capture(0), Type::USIZE), one())],
            "a capture or a constant is assigned",
        ),
        (vec![Break(0)], "outside its target"),
        (vec![Block(0, block(vec![Continue(0)]))], "outside its loop"),
        (vec![Return(Some(one()))], "another type than its function"),
        (vec![Call { result: None, function: 0, arguments: vec![one()] }], "before one that it calls"),
        (vec![single(vec![Return(None)])], "leaves a collective"),
        (vec![Block(0, block(vec![single(vec![Break(0)])]))], "outside its target"),
        (vec![single(vec![Assign(local(0), one())])], "assigns an outer local"),
        (vec![single(vec![single(Vec::new())])], "not of its own groups"),
    ];
    for (body, rule) in cases {
        let program = kernel(body);
        let error = verify(&program).expect_err(rule);
        assert!(error.starts_with("in `body.0` at line 7, ") && error.contains(rule), "{error}\n{program}");
    }
}
