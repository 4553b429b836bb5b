//! Names that may turn out to be labels further down.
//!
//! As in `ptxas`, a name means whatever is in scope where it stands. Only if there is nothing can
//! it mean a label further down. But a label of its own block, even further down, wins over one of
//! an outer block.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::Resolver;
use crate::ast::StatementKind;
use crate::ast::item::RangedName;
use crate::sema::names::{Class, Declaration, EntityId};
use crate::source::Span;

#[derive(Clone, Copy)]
pub struct Use {
    span: Span,
    user: User,
    /// An outer label that it means unless its own block has one, after where that block opens.
    fallback: Option<(u32, usize)>,
}

#[derive(Clone, Copy)]
pub enum User {
    Node(u32),
    Directive,
    /// A place in the `.branchtargets` list of an item, and the label's number if it is in a range.
    List {
        item: u32,
        position: u32,
        number: Option<u64>,
    },
}

impl<'m> Resolver<'m, '_> {
    pub(super) fn branch_targets(&mut self, item: u32, labels: &[RangedName]) {
        self.names.branch_targets.insert(item, Vec::new());
        for label in labels {
            let (span, stem) = (label.name, self.module.text(label.name));
            for number in 0..label.count.map_or(1, |count| count.value) {
                // Ranges would let a short text name labels without end.
                self.listed_labels += 1;
                if self.listed_labels > self.body.span.range().len() {
                    self.names.is_cut_short = true;
                    return;
                }
                let number = label.count.map(|_| number);
                let numbered = |it: u64| Cow::Owned([stem, it.to_string().as_bytes()].concat());
                let text = number.map_or(Cow::Borrowed(stem), numbered);
                // A range ends at its first gap, however long it claims to be.
                let is_gap = number.is_some() && !self.has_label(&text);
                let targets = self.names.branch_targets.entry(item).or_default();
                let user = User::List { item, position: targets.len() as u32, number };
                targets.push(EntityId::NONE);
                self.bind_or_wait(text, span, user);
                if is_gap {
                    break;
                }
            }
        }
    }

    fn has_label(&mut self, text: &[u8]) -> bool {
        let labels =
            self.body.statements.iter().filter(|it| matches!(it.kind, StatementKind::Label));
        let texts = labels.map(|it| self.module.text(it.span));
        self.labels.get_or_insert_with(|| texts.collect()).contains(text)
    }

    pub(super) fn refer(&mut self, span: Span) {
        self.bind_or_wait(Cow::Borrowed(self.module.text(span)), span, User::Directive);
    }

    #[inline(never)]
    pub(super) fn bind_or_wait(&mut self, text: Cow<'m, [u8]>, span: Span, user: User) {
        let mut name = Use { span, user, fallback: None };
        let id = match (self.scopes.find(&text), user) {
            (Some((label, _)), _) if self.scopes.is_outer_label(label) => {
                name.fallback = Some((self.scopes.block(), label));
                None
            }
            (Some(found), _) => Some(self.local(found, span)),
            (None, User::List { number: Some(_), .. }) => None,
            (None, _) => self.outer(span),
        };
        match id {
            Some(id) => self.bind(name, id),
            None => self.waiting.entry(text).or_default().push(name),
        }
    }

    /// Settles the uses, in the current block, that have waited for the last declaration.
    pub(super) fn settle_waiting(&mut self, text: &[u8]) {
        let Some(uses) = self.waiting.get_mut(text) else { return };
        let own = uses.partition_point(|it| it.span.start < self.scopes.block());
        let uses: SmallVec<[Use; 2]> = uses.drain(own..).collect();
        let index = self.scopes.declared.len() - 1;
        for name in uses {
            if name.fallback.is_some_and(|(block, _)| block != self.scopes.block()) {
                self.stop_waiting(name);
            } else if matches!(self.scopes.declared[index].declaration, Declaration::Label(_)) {
                let id = self.local((index, 0), name.span);
                self.bind(name, id);
            } else {
                self.leave_undeclared(name);
            }
        }
    }

    fn bind(&mut self, name: Use, id: EntityId) {
        match name.user {
            User::Node(index) => {
                self.names.bindings[index as usize] = id;
                self.names.classes[index as usize] =
                    Class::of(self.names.entities[id.index()].declaration).0;
            }
            User::Directive => self.names.directive_references.push((name.span, id)),
            User::List { item, position, .. } => {
                self.names.branch_targets.entry(item).or_default()[position as usize] = id;
                self.names.directive_references.push((name.span, id));
            }
        }
    }

    pub(super) fn stop_waiting(&mut self, name: Use) {
        let Some((_, label)) = name.fallback else { return self.leave_undeclared(name) };
        let id = self.local((label, 0), name.span);
        self.bind(name, id);
    }

    fn leave_undeclared(&mut self, name: Use) {
        self.names.undeclared.push(name.span);
        if let User::List { number: Some(number), .. } = name.user {
            let lowest = self.names.missing_in_range.entry(name.span.start).or_insert(number);
            *lowest = number.min(*lowest);
        }
    }
}
