//! The releases of CUDA, and what the `ptxas` of each takes.

use std::fmt;
use std::str::FromStr;

use super::target::{Target, Version};

/// A CUDA release, as its major and minor number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cuda(pub u8, pub u8);

/// Each release, with the newest ISA version that it takes.
#[rustfmt::skip]
const RELEASES: &[(Cuda, Version)] = {
    const fn row(cuda: (u8, u8), isa: (u8, u8)) -> (Cuda, Version) {
        (Cuda(cuda.0, cuda.1), Version(isa.0, isa.1))
    }
    &[
        row((1, 0), (1, 0)), row((1, 1), (1, 1)),
        row((2, 0), (1, 2)), row((2, 1), (1, 3)), row((2, 2), (1, 4)), row((2, 3), (1, 5)),
        row((3, 0), (2, 0)), row((3, 1), (2, 1)), row((3, 2), (2, 2)),
        row((4, 0), (2, 3)), row((4, 1), (3, 0)), row((4, 2), (3, 0)),
        row((5, 0), (3, 1)), row((5, 5), (3, 2)),
        row((6, 0), (4, 0)), row((6, 5), (4, 1)),
        row((7, 0), (4, 2)), row((7, 5), (4, 3)),
        row((8, 0), (5, 0)),
        row((9, 0), (6, 0)), row((9, 1), (6, 1)), row((9, 2), (6, 2)),
        row((10, 0), (6, 3)), row((10, 1), (6, 4)), row((10, 2), (6, 5)),
        row((11, 0), (7, 0)), row((11, 1), (7, 1)), row((11, 2), (7, 2)), row((11, 3), (7, 3)),
        row((11, 4), (7, 4)), row((11, 5), (7, 5)), row((11, 6), (7, 6)), row((11, 7), (7, 7)),
        row((11, 8), (7, 8)),
        row((12, 0), (8, 0)), row((12, 1), (8, 1)), row((12, 2), (8, 2)), row((12, 3), (8, 3)),
        row((12, 4), (8, 4)), row((12, 5), (8, 5)), row((12, 6), (8, 5)), row((12, 7), (8, 6)),
        row((12, 8), (8, 7)), row((12, 9), (8, 8)),
        row((13, 0), (9, 0)), row((13, 1), (9, 1)), row((13, 2), (9, 2)), row((13, 3), (9, 3)),
        row((13, 4), (9, 4)), row((13, 5), (9, 5)),
    ]
};

/// The releases that dropped GPUs, each with the oldest architecture that it kept.
const OLDEST_GPUS: [(Cuda, u16); 5] =
    [(Cuda(7, 0), 20), (Cuda(9, 0), 30), (Cuda(11, 0), 35), (Cuda(12, 0), 50), (Cuda(13, 0), 75)];

/// `nvidia-smi` shows this release, but no toolkit has its number.
const DRIVER_ONLY: Cuda = Cuda(12, 7);

impl Cuda {
    /// The newest release that ptxfmt knows.
    pub const LATEST: Self = RELEASES[RELEASES.len() - 1].0;

    /// The first toolkit that takes `version`.
    pub fn first_with(version: Version) -> Option<Self> {
        RELEASES.iter().find(|it| it.1 >= version && it.0 != DRIVER_ONLY).map(|it| it.0)
    }

    /// The newest ISA version that it takes, if ptxfmt knows the release.
    pub fn version(self) -> Option<Version> {
        RELEASES.iter().find(|it| it.0 == self).map(|it| it.1)
    }

    /// The release that stopped generating code for a GPU, if one has.
    pub fn first_without(gpu: Target) -> Option<Self> {
        OLDEST_GPUS.iter().find(|it| it.1 > gpu.0).map(|it| it.0)
    }

    /// Whether it generates code for `.address_size 32`, on the GPUs before sm_90.
    pub fn takes_32_bit_modules(self) -> bool {
        self <= Self(12, 0)
    }

    pub(crate) fn non_ascii(self) -> NonAscii {
        match (self.0, self.1) {
            (..12, _) | (12, ..=2) => NonAscii::Anywhere,
            (12, ..=7) => NonAscii::InComments,
            (12, _) | (13, 0) => NonAscii::Nowhere,
            _ => NonAscii::InUncutComments,
        }
    }
}

/// Where a release takes text that is not ASCII.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum NonAscii {
    /// In comments and strings.
    Anywhere,
    InComments,
    /// In a comment that lies within one of the pieces in which `ptxas` reads the file.
    #[default]
    InUncutComments,
    Nowhere,
}

impl fmt::Display for Cuda {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

/// It takes `12.4` or `12.4.131`, and any release after [`Cuda::LATEST`].
impl FromStr for Cuda {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || match text.split('.').collect::<Vec<_>>()[..] {
            [major, minor] => Some(Self(major.parse().ok()?, minor.parse().ok()?)),
            [major, minor, patch] if patch.parse::<u32>().is_ok() => {
                Some(Self(major.parse().ok()?, minor.parse().ok()?))
            }
            _ => None,
        };
        let cuda = parse().ok_or("expected a CUDA release such as \"12.4\"")?;
        if cuda.version().is_some() || cuda > Self::LATEST {
            return Ok(cuda);
        }
        let version = Version(cuda.0, cuda.1);
        Err(match Self::first_with(version).filter(|_| version.exists()) {
            Some(meant) => format!("there is no CUDA {cuda}; PTX ISA {version} came with {meant}"),
            None => format!("there is no CUDA {cuda}"),
        })
    }
}

/// The toolkit and the GPU that modules are meant for. What is left out is not checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Deployment {
    /// The release whose `ptxas` or driver compiles them.
    pub cuda: Option<Cuda>,
    /// The GPU that runs them.
    pub target: Option<Target>,
}

impl Deployment {
    /// This one, with what it leaves out taken from `other`.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self { cuda: self.cuda.or(other.cuda), target: self.target.or(other.target) }
    }

    /// The newest ISA version that the release takes.
    pub fn version(self) -> Option<Version> {
        self.cuda.and_then(Cuda::version)
    }

    pub(crate) fn non_ascii(self) -> NonAscii {
        self.cuda.map(Cuda::non_ascii).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_version_has_a_release() {
        assert!(RELEASES.is_sorted_by(|one, next| one.0 < next.0 && one.1 <= next.1));
        assert_eq!(Cuda::LATEST.version(), Some(Version::LATEST));
        assert_eq!(Cuda::first_with(Version(8, 5)), Some(Cuda(12, 5)));
        assert_eq!(Cuda::first_with(Version(8, 6)), Some(Cuda(12, 8)));
    }

    #[test]
    fn an_isa_version_is_not_taken_for_a_release() {
        assert_eq!("12.4.131".parse(), Ok(Cuda(12, 4)));
        assert_eq!("14.0".parse(), Ok(Cuda(14, 0)));
        assert!("8.4".parse::<Cuda>().unwrap_err().ends_with("came with 12.4"));
        assert!(["12", "12.10", "12.4.x", ""].iter().all(|it| it.parse::<Cuda>().is_err()));
    }
}
