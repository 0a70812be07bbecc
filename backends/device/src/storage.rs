//! Where a team's scratch lives: in shared memory, in its block's slab of global memory, or in registers.

use einkorn_core::internal::Arguments;
use einkorn_ir::{Collective, Form, Level, Program, Root, Size, visit};

use crate::target::Target;
use crate::tiling::{Fragments, Tiling, element};

/// Each piece begins at a multiple of this, which suits any element and a vector load.
const ALIGNMENT: usize = 16;
/// The most private state in one thread's registers, and in one block's: five eighths of what a GPU has.
const THREAD_BYTES: usize = 640;
const BLOCK_BYTES: usize = 160 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Home {
    Shared,
    Slab,
    /// An array in the one function that uses it, laid out by one of [`Storage::tilings`].
    Registers {
        tiling: usize,
    },
}

/// One of a program's allocations.
#[derive(Debug)]
pub(crate) struct Piece {
    pub(crate) home: Home,
    /// Those that are the same in every launch of the kernel.
    pub(crate) extents: Vec<Option<usize>>,
    /// Where it begins, if it is in memory and all its extents are known.
    pub(crate) offset: Option<usize>,
}

impl Piece {
    /// Whether each launch must say where it is, and how large.
    pub(crate) fn is_passed(&self) -> bool {
        self.extents.contains(&None)
    }

    fn known_extents(&self) -> Option<Vec<usize>> {
        self.extents.iter().copied().collect()
    }
}

/// The bytes that one team needs, or `usize::MAX` for more than can be counted.
#[derive(Clone, Copy, Default)]
pub(crate) struct Demand {
    pub(crate) shared: usize,
    pub(crate) slab: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Storage {
    /// In the order of [`Program::scratch`].
    pub(crate) pieces: Vec<Piece>,
    pub(crate) tilings: Vec<Tiling>,
}

impl Storage {
    /// With `specialized`, the captures that ask for it count as constants. Nothing is in registers yet.
    pub(crate) fn new(program: &Program, arguments: &dyn Arguments, specialized: bool) -> Self {
        let pieces = program.scratch.iter().map(|scratch| {
            let known = |size| is_constant(size, program, specialized).then(|| size.evaluate(arguments));
            let home = if scratch.level == Level::Fast { Home::Shared } else { Home::Slab };
            Piece { home, extents: scratch.extents.iter().map(known).collect(), offset: None }
        });
        Self { pieces: pieces.collect(), tilings: Vec::new() }
    }

    /// The bytes of private state that could be in registers.
    pub(crate) fn private_bytes(&self, program: &Program) -> usize {
        let elements = |number| self.candidate(program, number).map_or(0, |extents| extents.iter().product());
        program.scratch.iter().enumerate().map(|(k, scratch)| elements(k) * scratch.element.size()).sum()
    }

    /// The extents of private state that is small enough to think of registers for.
    fn candidate(&self, program: &Program, number: usize) -> Option<Vec<usize>> {
        let extents = self.pieces[number].known_extents()?;
        let elements = extents.iter().fold(1_usize, |count, &extent| count.saturating_mul(extent));
        let private = program.scratch[number].level == Level::Private;
        (private && (1..=BLOCK_BYTES).contains(&elements)).then_some(extents)
    }

    /// Moves private state to registers as far as they go, and gives the rest of what is known its place.
    pub(crate) fn settle(
        &mut self,
        program: &Program,
        arguments: &dyn Arguments,
        block: usize,
        target: Target,
    ) {
        // A CPU has no registers to speak of, and its compiler is slow to unroll.
        let most_slots = if target.gpu { THREAD_BYTES / 4 } else { 32 };
        let mut spare = THREAD_BYTES.min(BLOCK_BYTES / block);
        for Family { members, product } in self.families(program) {
            let all = members.iter().filter_map(|&member| self.pieces[member].known_extents());
            let extents = all.reduce(|a, b| a.iter().zip(b).map(|(&a, b)| a.max(b)).collect());
            let extents = extents.expect("a family has members");
            let tiling = tile(&extents, product, block, target);
            let bytes: usize = members.iter().map(|&k| program.scratch[k].element.size().max(4)).sum();
            if tiling.slots() <= most_slots && tiling.slots() * bytes <= spare {
                spare -= tiling.slots() * bytes;
                let home = Home::Registers { tiling: self.tilings.len() };
                members.iter().for_each(|&member| self.pieces[member].home = home);
                self.tilings.push(tiling);
            }
        }
        let mut offsets = vec![None; self.pieces.len()];
        self.lay_out(program, arguments, |number, offset| offsets[number] = Some(offset));
        for (piece, offset) in self.pieces.iter_mut().zip(offsets) {
            piece.offset = offset.filter(|_| !piece.is_passed());
        }
    }

    fn families<'p>(&self, program: &'p Program) -> Vec<Family<'p>> {
        let mut families: Vec<Family<'p>> = Vec::new();
        for code in program.functions.iter().filter(|_| !self.pieces.is_empty()) {
            visit::collectives(&code.body, &mut |collective| {
                let mut family = Family { members: Vec::new(), product: None };
                visit::places_within(collective, &mut |place| {
                    if let Root::Scratch(number) = place.root
                        && self.candidate(program, number).is_some()
                    {
                        family.members.push(number);
                    }
                });
                if !family.members.is_empty() && matches!(collective.form, Form::MultiplyAdd { .. }) {
                    family.product = Some(collective);
                }
                let own = family.members.clone();
                for other in families.extract_if(.., |other| other.members.iter().any(|k| own.contains(k))) {
                    family.members.extend(other.members);
                    family.product = other.product.or(family.product);
                }
                family.members.sort_unstable();
                family.members.dedup();
                families.extend((!own.is_empty()).then_some(family));
            });
        }
        // The sums of products gain the most from registers.
        families.sort_by_key(|family| family.product.is_none());
        families
    }

    /// Gives each piece in memory its offset: first those of known size, and then the others in order.
    pub(crate) fn lay_out(
        &self,
        program: &Program,
        arguments: &dyn Arguments,
        mut place: impl FnMut(usize, usize),
    ) -> Demand {
        let mut demand = Demand::default();
        for passed in [false, true] {
            for (number, (piece, scratch)) in self.pieces.iter().zip(&program.scratch).enumerate() {
                let end = match piece.home {
                    _ if piece.is_passed() != passed => continue,
                    Home::Shared => &mut demand.shared,
                    Home::Slab => &mut demand.slab,
                    Home::Registers { .. } => continue,
                };
                let extents = scratch.extents.iter().map(|size| size.evaluate(arguments));
                let bytes = extents.fold(scratch.element.size(), usize::saturating_mul);
                place(number, *end);
                *end = end.saturating_add(bytes).checked_next_multiple_of(ALIGNMENT).unwrap_or(usize::MAX);
            }
        }
        demand
    }

    pub(crate) fn uses(&self, home: Home) -> bool {
        self.pieces.iter().any(|piece| piece.home == home)
    }
}

/// Private state that some ranges use together, so that one thread must hold all of it at each index.
struct Family<'p> {
    members: Vec<usize>,
    /// The first multiply-add into one of them.
    product: Option<&'p Collective>,
}

fn tile(extents: &[usize], product: Option<&Collective>, block: usize, target: Target) -> Tiling {
    let Some(Form::MultiplyAdd { sum, left, right }) = product.map(|product| &product.form) else {
        return Tiling::plain(extents, block, 1);
    };
    let fragments = Fragments::of(target.dialect, [sum, left, right]);
    let matrix = fragments.and_then(|fragments| Tiling::matrix([extents[0], extents[1]], block, fragments));
    // A thread then reads its part of a row of `right` 16 bytes at a time.
    matrix.unwrap_or_else(|| Tiling::plain(extents, block, 16 / element(right).size().max(4)))
}

fn is_constant(size: &Size, program: &Program, specialized: bool) -> bool {
    match size {
        Size::Literal(_) => true,
        Size::Capture(capture, _) => specialized && program.captures[*capture].specialized,
        Size::Extent(..) => false,
        Size::Binary(_, operands) => operands.iter().all(|size| is_constant(size, program, specialized)),
    }
}
