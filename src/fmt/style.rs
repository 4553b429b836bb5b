//! The options of the formatter.

/// How text is laid out. The default is the canonical style.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Style {
    /// The columns in one level of indentation.
    pub indent_width: usize,
    /// Whether each level is a tab. Alignment uses spaces either way.
    pub use_tabs: bool,
    /// The width past which a statement is broken.
    pub line_width: usize,
    /// Where operands start, counted from the indentation. 0 means after one space.
    pub operand_column: usize,
    /// Where trailing comments start, counted from the indentation. 0 means after one space.
    pub comment_column: usize,
    /// The order of an instruction's modifiers.
    pub modifier_order: ModifierOrder,
    /// What becomes of instructions that share a line.
    pub instruction_rows: InstructionRows,
    /// What becomes of code that is indented under a label.
    pub loop_indent: LoopIndent,
}

/// What becomes of instructions that share a line in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstructionRows {
    /// Each gets a line of its own.
    Split,
    /// They stay on one line, if it fits.
    Keep,
}

/// What becomes of code that the source indents under a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopIndent {
    /// It goes to the depth of its block.
    Flatten,
    /// It stays one level deeper than the code around it.
    Keep,
}

/// The order in which an instruction's modifiers are printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModifierOrder {
    /// The order of the ISA manual.
    Canonical,
    /// The order of the source.
    Keep,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            indent_width: 4,
            use_tabs: false,
            line_width: 100,
            operand_column: 20,
            comment_column: 48,
            modifier_order: ModifierOrder::Canonical,
            instruction_rows: InstructionRows::Split,
            loop_indent: LoopIndent::Flatten,
        }
    }
}
