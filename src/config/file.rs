//! The shape of `ptxfmt.toml`. The doc comments here are the descriptions in its JSON schema.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};

use super::patterns::Pattern;
use crate::fmt::{self, Style};
use crate::isa::{Cuda, Target, Version};
use crate::launch::{MOST_THREADS, StatedLaunch};
use crate::lint::{self, Selection};
use crate::preprocessor::parse_define;

/// The JSON schema of `ptxfmt.toml`.
pub fn schema() -> String {
    let schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<File>();
    format!("{:#}\n", schema.as_value())
}

/// Settings for ptxfmt, the formatter and linter for NVIDIA PTX.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "ptxfmt.toml")]
pub(super) struct File {
    /// Files and folders to leave alone, even when they are named on the command line.
    pub exclude: Vec<Pattern>,
    /// Files that are PTX whatever their names, such as "*.ptxh". One without a `.version` is a
    /// header, which is linted through the files that include it.
    pub include: Vec<Pattern>,
    pub format: Format,
    /// How kernels are launched, by their names in the PTX or their plain C++ names.
    pub launch: BTreeMap<String, Launch>,
    pub lint: Lint,
    pub preprocessor: Preprocessor,
}

/// How a kernel is launched. What is left out may have any plausible value.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub(super) struct Launch {
    /// The threads of a block along x, y and z, such as `[256]` or `[16, 16]`.
    #[schemars(with = "Vec<u32>", length(min = 1, max = 3), inner(range(min = 1, max = MOST_THREADS)))]
    block: Option<Block>,
    /// The bytes of dynamic shared memory.
    #[schemars(with = "u32")]
    #[serde(skip_serializing_if = "Option::is_none")]
    dynamic_shared: Option<u32>,
}

impl Launch {
    pub fn stated(self) -> StatedLaunch {
        let dynamic_shared = self.dynamic_shared.map(u64::from);
        StatedLaunch { block: self.block.map(|it| it.0), dynamic_shared }
    }
}

struct Block([u32; 3]);

impl<'de> Deserialize<'de> for Block {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let sides = Vec::<u64>::deserialize(deserializer)
            .map_err(|_| "expected a list of whole numbers, such as [256] or [16, 16]".to_owned());
        sides.and_then(|it| StatedLaunch::block_of(&it)).map(Self).map_err(de::Error::custom)
    }
}

/// What the C preprocessor is run with.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub(super) struct Preprocessor {
    /// The folders that `#include` searches, relative to the folder of ptxfmt.toml.
    pub include_paths: Vec<PathBuf>,
    /// Macros, each as "NAME" or "NAME=VALUE".
    #[schemars(with = "Vec<String>")]
    pub defines: Vec<Define>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Define(pub String);

impl TryFrom<String> for Define {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        parse_define(&text).map(Self)
    }
}

/// How to format.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub(super) struct Format {
    /// Columns for each level of indentation.
    indent_width: Columns<16>,
    /// Indent with tabs. Alignment within a line always uses spaces.
    use_tabs: bool,
    /// A wider statement is broken into one operand a line.
    line_width: Columns<1000>,
    /// Where operands start, counted from the statement's indentation. 0 means after one space.
    operand_column: Columns<1000>,
    /// Where a trailing comment starts, counted likewise. 0 means after one space.
    comment_column: Columns<1000>,
    /// The order of an instruction's modifiers.
    modifier_order: ModifierOrder,
    /// What becomes of instructions that share a line.
    instruction_rows: InstructionRows,
    /// What becomes of code that is indented under a label.
    loop_indent: LoopIndent,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum InstructionRows {
    /// Each gets a line of its own.
    Split,
    /// They stay on one line, if it fits.
    Keep,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum LoopIndent {
    /// It goes to the depth of its block.
    Flatten,
    /// It stays one level deeper than the code around it.
    Keep,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum ModifierOrder {
    /// As in the PTX manual.
    Canonical,
    /// As written.
    Keep,
}

impl Default for Format {
    fn default() -> Self {
        let style = Style::default();
        Self {
            indent_width: Columns(style.indent_width),
            use_tabs: style.use_tabs,
            line_width: Columns(style.line_width),
            operand_column: Columns(style.operand_column),
            comment_column: Columns(style.comment_column),
            modifier_order: ModifierOrder::Canonical,
            instruction_rows: InstructionRows::Split,
            loop_indent: LoopIndent::Flatten,
        }
    }
}

impl Format {
    pub fn style(&self) -> Style {
        Style {
            indent_width: self.indent_width.0,
            use_tabs: self.use_tabs,
            line_width: self.line_width.0,
            operand_column: self.operand_column.0,
            comment_column: self.comment_column.0,
            modifier_order: match self.modifier_order {
                ModifierOrder::Canonical => fmt::ModifierOrder::Canonical,
                ModifierOrder::Keep => fmt::ModifierOrder::Keep,
            },
            instruction_rows: match self.instruction_rows {
                InstructionRows::Split => fmt::InstructionRows::Split,
                InstructionRows::Keep => fmt::InstructionRows::Keep,
            },
            loop_indent: match self.loop_indent {
                LoopIndent::Flatten => fmt::LoopIndent::Flatten,
                LoopIndent::Keep => fmt::LoopIndent::Keep,
            },
        }
    }
}

/// What to report.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub(super) struct Lint {
    /// The rules and groups to run, in place of the default ones.
    #[schemars(with = "Rules")]
    pub select: Option<Rules>,
    /// The rules and groups to run as well.
    pub extend_select: Rules,
    /// The rules and groups not to run.
    pub ignore: Rules,
    /// The rules and groups not to run on the files that a pattern covers.
    pub per_file_ignores: BTreeMap<Pattern, Rules>,
    /// The CUDA release that has to take the code, such as "12.4". By default, any.
    #[schemars(with = "String")]
    pub cuda: Option<Release>,
    /// The GPU that has to run the code, such as "sm_89". By default, any.
    #[schemars(with = "String")]
    pub target: Option<KnownTarget>,
    /// Also lint the inline PTX of the C++, Python and Rust files in a folder.
    pub inline_asm: bool,
    /// The PTX ISA version that `asm` statements must suit, such as "8.5". By default, any.
    #[schemars(with = "String")]
    pub asm_version: Option<AsmVersion>,
    /// The target that `asm` statements must suit, such as "sm_90a". By default, any.
    #[schemars(with = "String")]
    pub asm_target: Option<KnownTarget>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct AsmVersion(pub Version);

impl TryFrom<String> for AsmVersion {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let version = text.parse().ok().filter(|&it: &Version| it.exists() || it > Version::LATEST);
        version.map(Self).ok_or_else(|| "expected a PTX ISA version such as \"8.5\"".into())
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct KnownTarget(pub Target);

impl TryFrom<String> for KnownTarget {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Target::known(&text).map(Self)
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Release(pub Cuda);

impl TryFrom<String> for Release {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map(Self)
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct Columns<const MOST: usize>(#[schemars(range(max = MOST))] usize);

impl<'de, const MOST: usize> Deserialize<'de> for Columns<MOST> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let columns = usize::deserialize(deserializer).ok().filter(|&columns| columns <= MOST);
        let complaint = || de::Error::custom(format!("expected a whole number from 0 to {MOST}"));
        columns.map(Self).ok_or_else(complaint)
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(transparent)]
pub(super) struct Rules(Vec<RuleOrGroup>);

impl Rules {
    pub fn selection(&self) -> Selection {
        self.0.iter().map(|named| named.0).fold(Selection::none(), Selection::union)
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct RuleOrGroup(Selection);

impl TryFrom<String> for RuleOrGroup {
    type Error = lint::UnknownRule;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        Selection::named(&name).map(Self)
    }
}

impl JsonSchema for RuleOrGroup {
    fn schema_name() -> Cow<'static, str> {
        "RuleOrGroup".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let names = lint::rules().flat_map(|rule| [rule.name, rule.group.name()]);
        json_schema!({ "type": "string", "enum": names.chain(["all"]).collect::<BTreeSet<_>>() })
    }
}
