//! The list of rules, and sets of them.

use std::fmt;

use super::rule::{Group, Rule};
use super::rules::FAMILIES;
use crate::isa::Deployment;
use crate::wording::{closest, code};

/// Every rule.
pub fn rules() -> impl Iterator<Item = &'static Rule> {
    FAMILIES.iter().copied().flatten().copied()
}

/// A set of rules, and the [`Deployment`] that they judge a module for. The default is the groups
/// `spec` and `correctness`, for any toolkit and GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Selection(u128, Deployment);

/// A name that is neither a rule's nor a group's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownRule(String);

impl Selection {
    /// No rule. Syntax errors are reported all the same.
    pub const fn none() -> Self {
        Self(0, Deployment { cuda: None, target: None })
    }

    /// The rule or group of that name, or every rule for `all`.
    ///
    /// # Errors
    /// If there is no such rule or group.
    pub fn named(name: &str) -> Result<Self, UnknownRule> {
        let named =
            Self::matching(|rule| name == "all" || rule.name == name || rule.group.name() == name);
        let is_group = Group::ALL.iter().any(|group| group.name() == name);
        if named == Self::none() && !is_group {
            Err(UnknownRule(name.to_owned()))
        } else {
            Ok(named)
        }
    }

    /// The rules in either set.
    #[must_use]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0, self.1)
    }

    /// The rules in this set but not in `other`.
    #[must_use]
    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0, self.1)
    }

    /// The same rules, for this toolkit and GPU. What `deployment` leaves out stays as it was.
    #[must_use]
    pub fn for_deployment(self, deployment: Deployment) -> Self {
        Self(self.0, deployment.or(self.1))
    }

    pub(crate) fn deployment(self) -> Deployment {
        self.1
    }

    pub(crate) fn of(group: Group) -> Self {
        Self::matching(|rule| rule.group == group)
    }

    fn matching(wanted: impl Fn(&Rule) -> bool) -> Self {
        Self(
            rules()
                .enumerate()
                .filter(|(_, rule)| wanted(rule))
                .fold(0, |set, (index, _)| set | 1 << index),
            Deployment::default(),
        )
    }

    pub(crate) fn rules(self) -> impl Iterator<Item = &'static Rule> {
        rules().enumerate().filter(move |(index, _)| self.0 >> index & 1 == 1).map(|(_, rule)| rule)
    }
}

impl Default for Selection {
    fn default() -> Self {
        Self::matching(|rule| rule.group.is_default())
    }
}

impl fmt::Display for UnknownRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "there is no rule or group {}; ", code(&self.0))?;
        match closest(&self.0, rules().map(|rule| rule.name).chain(Group::ALL.map(Group::name))) {
            Some(meant) => write!(f, "did you mean `{meant}`?"),
            None => f.write_str("`ptxfmt explain` lists them"),
        }
    }
}

impl std::error::Error for UnknownRule {}
