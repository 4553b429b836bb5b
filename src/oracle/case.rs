//! One statement, and the smallest module that it can stand in.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::str::FromStr;

use crate::isa::{DataType, Target, Version};
use crate::{Finding, Selection, Severity, lint};

/// A register's name says its type, as in `%f32_7` and `%v2_b32_1`. `%f32_1..4` stands for four.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Case {
    pub version: Version,
    pub target: Target,
    pub has_samplers: bool,
    pub statement: String,
}

const INDEPENDENT: &str = ",texmode_independent";

const PLAIN_DECLARATIONS: &str = "\
.global .align 128 .b8 global_bytes[1024];
.const .align 128 .b8 const_bytes[1024];
.shared .align 128 .b8 shared_bytes[1024];
.func callee { ret; }
";

/// Declarations that have gates of their own, and so are made only for a statement that uses them.
const MODULE_NAMES: [(&str, &str); 3] = [
    ("a_texref", ".global .texref a_texref;"),
    ("a_samplerref", ".global .samplerref a_samplerref;"),
    ("a_surfref", ".global .surfref a_surfref;"),
];

const KERNEL_NAMES: [(&str, &str); 2] = [
    ("local_bytes", ".local .align 128 .b8 local_bytes[128];"),
    ("branch_table", "branch_table: .branchtargets next;"),
];

impl Case {
    pub fn mnemonic(&self) -> &str {
        self.statement.split([' ', ';']).next().unwrap_or_default()
    }

    pub fn module(&self) -> String {
        self.preamble() + &self.kernel(0)
    }

    /// All that precedes the kernel.
    pub fn preamble(&self) -> String {
        format!(
            ".version {}\n.target {}{}\n{}{PLAIN_DECLARATIONS}{}",
            self.version,
            self.target,
            only_if(self.has_samplers, INDEPENDENT),
            only_if(self.version >= Version(2, 3), ".address_size 64\n"),
            self.declarations(&MODULE_NAMES),
        )
    }

    pub fn kernel(&self, number: usize) -> String {
        let (statement, registers) = self.spelled_out();
        format!(
            ".entry kernel{number}{}\n{{\n{registers}{}{statement}\nnext:\nexit;\n}}\n",
            only_if(statement.contains("param_bytes"), "(.param .align 16 .b8 param_bytes[128])"),
            self.declarations(&KERNEL_NAMES),
        )
    }

    fn declarations(&self, names: &[(&str, &str)]) -> String {
        let used = names.iter().filter(|(name, _)| self.statement.contains(name));
        used.flat_map(|(_, declaration)| [declaration, "\n"]).collect()
    }

    /// The statement with every register of a run named, and the declarations of its registers.
    fn spelled_out(&self) -> (String, String) {
        let mut pieces = self.statement.split('%');
        let mut statement = pieces.next().unwrap_or_default().to_owned();
        let mut counts = BTreeMap::new();
        for piece in pieces {
            let Some((ty, first, last, rest)) = register_run(piece) else {
                write!(statement, "%{piece}").unwrap();
                continue;
            };
            let names: Vec<_> = (first..=last).map(|number| format!("%{ty}_{number}")).collect();
            write!(statement, "{}{rest}", names.join(", ")).unwrap();
            let count = counts.entry(ty).or_insert(0);
            *count = (last + 1).max(*count);
        }
        let declare = |(ty, count): (&str, u32)| {
            format!(".reg .{} %{ty}_<{count}>;\n", ty.replace('_', " ."))
        };
        (statement, counts.into_iter().map(declare).collect())
    }

    /// The scalar registers that the statement names, with their types.
    pub fn registers(&self) -> Vec<(DataType, String)> {
        let runs = self.statement.split('%').skip(1).filter_map(register_run);
        let typed = runs.filter_map(|(ty, first, last, _)| {
            let ty = DataType::named(ty.as_bytes())?;
            Some((first..=last).map(move |number| (ty, format!("%{}_{number}", ty.name()))))
        });
        typed.flatten().collect()
    }

    /// The first error that ptxfmt reports.
    pub fn error(&self) -> Option<Finding> {
        let findings = lint(self.module().as_bytes(), Selection::named("spec").unwrap());
        findings.into_iter().find(|finding| finding.severity == Severity::Error)
    }
}

fn only_if(wanted: bool, text: &str) -> &str {
    if wanted { text } else { "" }
}

/// The type and the first and last number at the start of `f32_1..4}`, and what follows.
fn register_run(text: &str) -> Option<(&str, u32, u32, &str)> {
    fn split(text: &str) -> (&str, &str) {
        text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()))
    }
    let (name, rest) = split(text);
    let (ty, first) = name.rsplit_once('_')?;
    let (last, rest) = rest.strip_prefix("..").map_or((first, rest), split);
    DataType::named(ty.rsplit('_').next()?.as_bytes())?;
    Some((ty, first.parse().ok()?, last.parse().ok()?, rest))
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mode = only_if(self.has_samplers, INDEPENDENT);
        write!(f, "{} {}{mode} {}", self.version, self.target, self.statement)
    }
}

impl FromStr for Case {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let [version, target, statement] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            return Err(format!("`{line}` is not a version, a target and a statement"));
        };
        Ok(Self {
            version: version.parse()?,
            target: target.trim_end_matches(INDEPENDENT).parse()?,
            has_samplers: target.ends_with(INDEPENDENT),
            statement: statement.to_owned(),
        })
    }
}
