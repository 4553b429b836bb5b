//! ISA versions and target architectures. The build script includes this file.

use std::fmt;
use std::str::FromStr;

/// A PTX ISA version, as its major and minor number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u8, pub u8);

impl Version {
    /// The first version.
    pub const FIRST: Self = Self(1, 0);
    /// The newest version that ptxfmt knows.
    pub const LATEST: Self = Self(9, 5);

    /// Every version up to [`Self::LATEST`], oldest first.
    pub fn all() -> impl Iterator<Item = Self> {
        let minors = |major| (0..10).map(move |minor| Self(major, minor));
        (1..=Self::LATEST.0).flat_map(minors).filter(|version| version.exists())
    }

    /// Whether this version was released.
    pub fn exists(self) -> bool {
        const LAST_MINOR: [u8; 9] = [5, 3, 2, 3, 1, 5, 8, 8, Version::LATEST.1];
        let last = usize::from(self.0).checked_sub(1).and_then(|major| LAST_MINOR.get(major));
        last.is_some_and(|&last| self.1 <= last)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse =
            |(major, minor): (&str, &str)| Some(Self(major.parse().ok()?, minor.parse().ok()?));
        text.split_once('.')
            .and_then(parse)
            .ok_or_else(|| format!("`{text}` is not a version such as `8.5`"))
    }
}

/// A target architecture: the number and the suffix of a name such as `sm_90a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target(pub u16, pub Suffix);

/// Which features beyond the portable ones a target has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Suffix {
    /// None.
    Portable,
    /// `f`: those of its family.
    Family,
    /// `a`: those of its family and its own.
    Architecture,
}

/// Each architecture, with the version that introduced it and each of its suffixes.
const ARCHITECTURES: &[(u16, Version, Option<Version>, Option<Version>)] = {
    const fn plain(
        number: u16,
        major: u8,
        minor: u8,
    ) -> (u16, Version, Option<Version>, Option<Version>) {
        (number, Version(major, minor), None, None)
    }
    const fn suffixed(
        number: u16,
        since: Version,
        family: Version,
    ) -> (u16, Version, Option<Version>, Option<Version>) {
        (number, since, Some(family), Some(since))
    }
    &[
        plain(10, 1, 0),
        plain(11, 1, 0),
        plain(12, 1, 2),
        plain(13, 1, 2),
        plain(20, 2, 0),
        plain(21, 2, 0),
        plain(30, 3, 0),
        plain(32, 4, 0),
        plain(35, 3, 1),
        plain(37, 4, 1),
        plain(50, 4, 0),
        plain(52, 4, 1),
        plain(53, 4, 2),
        plain(60, 5, 0),
        plain(61, 5, 0),
        plain(62, 5, 0),
        plain(70, 5, 1),
        plain(72, 6, 1),
        plain(75, 6, 3),
        plain(80, 7, 0),
        plain(82, 6, 2),
        plain(86, 7, 1),
        plain(87, 7, 4),
        plain(88, 9, 0),
        plain(89, 7, 8),
        (90, Version(7, 8), None, Some(Version(8, 0))),
        suffixed(100, Version(8, 6), Version(8, 8)),
        suffixed(101, Version(8, 6), Version(8, 8)),
        suffixed(103, Version(8, 8), Version(8, 8)),
        suffixed(107, Version(9, 4), Version(9, 4)),
        suffixed(110, Version(9, 0), Version(9, 0)),
        suffixed(120, Version(8, 7), Version(8, 8)),
        suffixed(121, Version(8, 8), Version(8, 8)),
    ]
};

impl Target {
    /// Every target, oldest first, with the version that introduced it.
    pub fn all() -> impl Iterator<Item = (Self, Version)> {
        ARCHITECTURES.iter().flat_map(|&(number, portable, family, architecture)| {
            [
                (Suffix::Portable, Some(portable)),
                (Suffix::Family, family),
                (Suffix::Architecture, architecture),
            ]
            .into_iter()
            .filter_map(move |(suffix, since)| Some((Self(number, suffix), since?)))
        })
    }

    /// As [`Self::all`], without sm_82, which `ptxas` knows but no manual or GPU has.
    pub fn released() -> impl Iterator<Item = (Self, Version)> {
        Self::all().filter(|(target, _)| target.0 != 82)
    }

    /// The version that introduced this target, if it exists.
    pub fn since(self) -> Option<Version> {
        Self::all().find(|&(target, _)| target == self).map(|(_, since)| since)
    }

    /// Whether this target has the features of `required`.
    pub fn provides(self, required: Self) -> bool {
        match required.1 {
            Suffix::Portable => self.0 >= required.0,
            Suffix::Family => {
                self.1 != Suffix::Portable
                    && self.family() == required.family()
                    && self.0 >= required.0
            }
            Suffix::Architecture => self == required,
        }
    }

    /// Whether code for this target runs on a GPU of the architecture `gpu`, whatever its suffix.
    pub fn runs_on(self, gpu: Self) -> bool {
        let renamed = |Self(number, _)| if number == 101 { 110 } else { number };
        let (own, other) = (renamed(self), renamed(gpu));
        match self.1 {
            Suffix::Portable => own == other || self.0 <= gpu.0,
            Suffix::Family => own / 10 == other / 10 && own <= other,
            Suffix::Architecture => own == other,
        }
    }

    /// The target of that name, unless no ISA version has it.
    pub fn known(name: &str) -> Result<Self, String> {
        let target = name.parse().ok().filter(|it: &Self| it.since().is_some());
        target.ok_or_else(|| "expected a target such as \"sm_90a\"".into())
    }

    /// sm_101 is the old name of sm_110, and no relative of sm_100.
    fn family(self) -> u16 {
        if self.0 == 101 { self.0 } else { self.0 / 10 }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = match self.1 {
            Suffix::Portable => "",
            Suffix::Family => "f",
            Suffix::Architecture => "a",
        };
        write!(f, "sm_{}{suffix}", self.0)
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |rest: &str| {
            let (digits, suffix) = match rest.as_bytes() {
                [b'0', ..] => return None,
                [digits @ .., b'a'] => (&rest[..digits.len()], Suffix::Architecture),
                [digits @ .., b'f'] => (&rest[..digits.len()], Suffix::Family),
                _ => (rest, Suffix::Portable),
            };
            Some(Self(digits.parse().ok()?, suffix))
        };
        let rest = text.strip_prefix("sm_").or_else(|| text.strip_prefix("compute_"));
        rest.and_then(parse).ok_or_else(|| format!("`{text}` is not a target such as `sm_90a`"))
    }
}

/// Whether textures carry their own sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextureMode {
    Unified,
    Independent,
}
