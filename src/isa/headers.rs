//! Sets of headers, each a `.version` with a `.target`.

use super::gate::{Demand, Platform};
use super::target::{Target, TextureMode, Version};

/// For each target, in order, one bit for each of [`Version::all`].
#[derive(Clone, PartialEq, Eq)]
pub struct Headers(Vec<(Target, u128)>);

impl Headers {
    /// Every target, with each version that has it.
    pub fn all() -> Self {
        let released = Target::released();
        Self(released.map(|(target, since)| (target, bits(|it| it >= since))).collect())
    }

    /// Those of these that meet `demand`.
    pub fn meeting(&self, demand: Demand, texture_mode: Option<TextureMode>) -> Self {
        let narrow = |&(target, versions): &(Target, u128)| {
            let platform =
                |version| Platform { version: Some(version), target: Some(target), texture_mode };
            (target, versions & bits(|version| platform(version).meets(demand)))
        };
        Self(self.0.iter().map(narrow).collect())
    }

    pub fn intersection(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(own, other)| (own.0, own.1 & other.1)).collect())
    }

    /// Each target that is left, with its lowest version.
    pub fn lowest(&self) -> impl Iterator<Item = (Target, Version)> {
        self.0.iter().filter_map(|&(target, versions)| {
            Some((target, Version::all().nth(versions.trailing_zeros() as usize)?))
        })
    }

    pub fn target_count(&self) -> usize {
        self.0.iter().filter(|it| it.1 != 0).count()
    }

    pub fn count(&self) -> u32 {
        self.0.iter().map(|it| it.1.count_ones()).sum()
    }

    pub fn lowest_version(&self) -> Option<Version> {
        let versions = self.0.iter().fold(0, |all, it| all | it.1);
        Version::all().nth(versions.trailing_zeros() as usize)
    }
}

fn bits(wanted: impl Fn(Version) -> bool) -> u128 {
    Version::all().enumerate().fold(0, |bits, (at, it)| bits | u128::from(wanted(it)) << at)
}
