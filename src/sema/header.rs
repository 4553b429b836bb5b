//! What a module's header says that it is written for.

use crate::ast::dialect::is_upcoming;
use crate::ast::{ItemKind, Module};
use crate::isa::gate::Platform;
use crate::isa::{Target, TextureMode, Version};
use crate::source::Span;

#[derive(Clone, Copy, Default)]
pub struct Header {
    /// It has no version if the stated one is too old for the target, which is then the one fault.
    pub platform: Platform,
    pub version: Option<Version>,
    pub version_span: Option<Span>,
    pub target_span: Option<Span>,
    /// In bits, if the module states it.
    pub address_size: Option<u64>,
    /// Whether `.target` has the option `debug`, which turns optimisation off.
    pub is_debug: bool,
}

impl Header {
    pub fn of(module: &Module) -> Self {
        let mut header = Self::default();
        for item in &module.items {
            match &item.kind {
                ItemKind::Version(version, span) if header.version_span.is_none() => {
                    // `ptxas` carries the tens of the minor number over.
                    let carried = |Version(major, minor): Version| {
                        Version(major.saturating_add(minor / 10), minor % 10)
                    };
                    header.version =
                        version.map(carried).filter(|&it| it.exists() || is_upcoming(it));
                    header.version_span = Some(*span);
                }
                ItemKind::Target(words) => {
                    words.iter().for_each(|&word| header.target_word(module, word))
                }
                ItemKind::AddressSize(size) => header.address_size = Some(size.value),
                _ => {}
            }
        }
        // A `.target` in a body holds for the rest of the module. The newest stands for them all.
        for (_, item) in module.nested_items().filter(|(within, _)| within.is_some()) {
            let ItemKind::Target(words) = &item.kind else { continue };
            for &word in words {
                let mut changed = header;
                changed.target_word(module, word);
                if changed.platform.target > header.platform.target {
                    header = changed;
                }
            }
        }
        let oldest = header.platform.target.and_then(Target::since);
        header.platform.version = header.version.filter(|&it| Some(it) >= oldest);
        header
    }

    fn target_word(&mut self, module: &Module, word: Span) {
        let platform = &mut self.platform;
        let mode = platform.texture_mode.get_or_insert(TextureMode::Unified);
        let text = str::from_utf8(module.text(word)).unwrap_or_default();
        self.is_debug |= text == "debug";
        if text == "texmode_independent" {
            *mode = TextureMode::Independent;
        } else if let Ok(target) = text.parse::<Target>() {
            (platform.target, self.target_span) = (target.since().map(|_| target), Some(word));
        }
    }

    /// Whether the version is newer than the tables, so that what they lack may still be valid.
    pub fn is_newer(&self) -> bool {
        self.platform.version.is_some_and(|version| version > Version::LATEST)
    }
}
