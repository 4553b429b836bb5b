//! What the statements of one file mean for each other.

use rustc_hash::{FxHashMap, FxHashSet};

use super::fragment::Fragment;
use super::statement::AsmStatement;
use crate::ast::{Instruction, ItemKind, OperandKind, StatementKind};
use crate::isa::schema::Allowed;
use crate::isa::signature::Shape;
use crate::isa::tables::tables;
use crate::isa::{DataType, Effects, StateSpace};
use crate::sema::{Globals, Names, split_number};
use crate::source::Span;
use crate::wording::closest;

/// Names are compared without their numbers, so that `t<4>` covers `t2`.
fn stem(name: &[u8]) -> &[u8] {
    split_number(name).map_or(name, |(stem, _)| stem)
}

fn undeclared(fragment: &Fragment) -> Vec<Span> {
    let globals = Globals::of(&fragment.module);
    Names::of(&fragment.module, &globals, fragment.function(), fragment.body()).undeclared
}

/// Declares in each fragment the registers that it takes from others, where they agree on the type.
pub fn lend_registers(fragments: &mut [Fragment]) {
    let mut types: FxHashMap<&[u8], Option<DataType>> = FxHashMap::default();
    for fragment in &*fragments {
        let exposed = fragment.exposed_names();
        for item in &fragment.body().items {
            if let ItemKind::Variable(it) = &item.kind
                && exposed.binary_search(&it.name).is_ok()
            {
                let is_plain = it.specifiers.space == StateSpace::Reg
                    && it.specifiers.vector == 1
                    && it.count.is_none();
                let ty = is_plain.then_some(it.specifiers.ty);
                let known = types.entry(fragment.module.text(it.name)).or_insert(ty);
                *known = ty.filter(|_| *known == ty);
            }
        }
    }
    for fragment in fragments.iter_mut().filter(|_| !types.is_empty()) {
        let mut lent = FxHashSet::default();
        for name in undeclared(fragment) {
            let text = fragment.module.text(name);
            if let Some(&Some(ty)) = types.get(text)
                && lent.insert(text)
            {
                fragment.declare(name, ty);
            }
        }
    }
}

/// It is moved past each statement in turn.
#[derive(Default)]
pub struct Neighbours<'a> {
    /// What some statement declares for the others to see.
    exposed: FxHashSet<&'a [u8]>,
    /// What some statement uses without declaring it. It is filled only if anything is exposed.
    borrowed: FxHashSet<&'a [u8]>,
    open_blocks: usize,
    /// Whether some statement may open a block for others, and whether one may close it.
    opens: bool,
    closes: bool,
    /// The last statement so far that sets the carry flag.
    pub carry_setter: Option<&'a AsmStatement>,
}

impl<'a> Neighbours<'a> {
    pub fn of(fragments: &'a [Fragment<'a>]) -> Self {
        let mut neighbours = Self::default();
        for fragment in fragments {
            let (outline, names) = (&fragment.template.outline, fragment.exposed_names());
            neighbours.exposed.extend(names.into_iter().map(|it| stem(fragment.module.text(it))));
            neighbours.opens |= outline.may_hold_blocks || !outline.unclosed.is_empty();
            neighbours.closes |= outline.may_hold_blocks || !outline.unopened.is_empty();
        }
        if !neighbours.exposed.is_empty() {
            for fragment in fragments {
                let lent = fragment.function().prototype.parameters.iter().map(|it| it.name);
                let names = lent.chain(undeclared(fragment));
                neighbours.borrowed.extend(names.map(|it| stem(fragment.module.text(it))));
            }
        }
        neighbours
    }

    pub fn pass(&mut self, fragment: &Fragment<'a>) {
        let outline = &fragment.template.outline;
        self.open_blocks =
            self.open_blocks.saturating_sub(outline.unopened.len()) + outline.unclosed.len();
        if fragment.body().has(|decoded| decoded.effects.contains(Effects::CARRY_OUT)) {
            self.carry_setter = Some(fragment.statement);
        }
    }

    /// Whether an earlier statement has opened a block that is still open.
    pub fn is_in_block(&self) -> bool {
        self.open_blocks > 0
    }

    /// Whether some statement relies on another to declare this name.
    pub fn is_borrowed(&self, name: &[u8]) -> bool {
        self.borrowed.contains(stem(name))
    }

    /// A brace among the instructions of `fragment` that no statement of the file can match.
    pub fn unmatched_brace(&self, fragment: &Fragment) -> Option<Span> {
        let outline = &fragment.template.outline;
        let unclosed = outline.unclosed.first().filter(|_| !self.closes);
        let brace = unclosed.or(outline.unopened.first().filter(|_| !self.opens));
        brace.copied().filter(|_| !fragment.body().mnemonics.is_empty() && !fragment.body().damaged)
    }

    /// Those of the names that `fragment` does not declare which may be declared somewhere else.
    /// The others are slips.
    pub fn may_declare(&self, fragment: &Fragment, undeclared: &[Span]) -> Vec<Span> {
        if undeclared.is_empty() {
            return Vec::new();
        }
        let (body, template) = (fragment.body(), fragment.template);
        let is_closed = fragment.is_closed();
        let has_labels = body.statements.iter().any(|it| matches!(it.kind, StatementKind::Label));
        let is_elsewhere = |&span: &Span| {
            let name = fragment.module.text(span);
            if !template.holes_in(span).is_empty() {
                return true;
            } else if let Some(reference) = template.reference_at(span) {
                return reference.operand.is_some() || !fragment.statement.knows_operands;
            } else if template.is_like_modifier(span) {
                return false;
            } else if template.outline.may_declare || self.exposed.contains(stem(name)) {
                return true;
            } else if !template.references_in(span).is_empty() {
                return false;
            } else if let [b'%', rest @ ..] = name {
                // `%0` is an operand as another host would write it.
                let is_operand = rest.iter().all(u8::is_ascii_digit);
                return !is_closed && !is_operand && !resembles_special_register(name);
            }
            let statement = body.statements.partition_point(|it| it.span.end <= span.start);
            let instruction =
                (statement < body.statements.len()).then(|| body.instruction(statement));
            !is_closed || instruction.flatten().is_none_or(|it| may_be_symbol(it, span, has_labels))
        };
        undeclared.iter().copied().filter(is_elsewhere).collect()
    }
}

fn resembles_special_register(name: &[u8]) -> bool {
    const SHORTEST: usize = "%tid".len();
    let known = tables().special_registers.iter().map(|it| it.name);
    name.len() >= SHORTEST && closest(&String::from_utf8_lossy(name), known).is_some()
}

/// Whether a variable or function of the host program, or a label elsewhere, could stand at `name`.
fn may_be_symbol(instruction: Instruction, name: Span, has_labels: bool) -> bool {
    let Some(decoded) = instruction.decoded().filter(|it| !it.effects.contains(Effects::CALL))
    else {
        return true;
    };
    let most = decoded.signatures.iter().map(|it| it.operands.len()).max().unwrap_or(0);
    let mut operands = instruction.operands().take(most).enumerate();
    let Some((position, operand)) = operands.find(|(_, it)| it.span().touches(name.start)) else {
        return false;
    };
    (decoded.effects.contains(Effects::BRANCH) && !has_labels)
        || matches!(operand.kind(), OperandKind::Address | OperandKind::Index)
        || (decoded.signatures.iter().filter_map(|it| it.operands.get(position)))
            .any(|it| it.allows(Allowed::Symbol) || matches!(it.shape, Shape::Opaque(_)))
}
