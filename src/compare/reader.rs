//! Turns a module into listings. What is left out here is what a comparison passes over.

use rustc_hash::{FxHashMap, FxHashSet};

use super::listing::{Listing, Mention, Private};
use super::module_registers::ModuleRegisters;
use crate::ast::{Constant, Function, FunctionKind, Instruction, Module, Operand, OperandKind};
use crate::isa::StateSpace;
use crate::source::Span;
use crate::view::{
    Attribute, Declaration, Directive, InitialValue, InitialValueKind, Item, ItemKind, Part,
    Prototype, Scope, Statement, Symbol, Symbols, Variable,
};

/// How many initial values make a line, so that one change in a table gives a short diff.
const ROW: usize = 16;

/// What becomes of the labels that no statement names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnusedLabels {
    Kept,
    TakenForDebugInfo,
}

/// One of the two modules.
pub struct Side<'m> {
    pub module: &'m Module<'m>,
    symbols: Symbols<'m>,
    registers: ModuleRegisters,
    /// How many `.file` directives and debug sections it has.
    pub debug_items: usize,
}

impl<'m> Side<'m> {
    pub fn of(module: &'m Module<'m>) -> Self {
        let symbols = module.symbols();
        let debug_items = module.items().filter(|&item| is_debug_info(module, item)).count();
        Self { module, debug_items, registers: ModuleRegisters::of(module, &symbols), symbols }
    }

    pub fn name(&self, function: &Function) -> &'m [u8] {
        self.module.text(function.name())
    }

    fn items_outside_functions(&self) -> impl Iterator<Item = Item<'m>> {
        let module = self.module;
        let is_function = |item: Item| matches!(item.kind(), ItemKind::Function(_));
        module.items().filter(move |&item| !is_function(item) && !is_debug_info(module, item))
    }

    pub fn text_outside_functions(&self) -> impl Iterator<Item = &'m [u8]> {
        self.items_outside_functions().map(|item| self.module.text(item.span()))
    }

    pub fn outside_functions(&self) -> Listing<'m> {
        let mut reader = Reader::new(self, None);
        self.items_outside_functions().for_each(|item| reader.item(item));
        reader.listing
    }

    /// A function's name, then its results, parameters and directives, each a line.
    pub fn header(&self, function: &'m Function) -> Listing<'m> {
        let mut reader = Reader::new(self, None);
        reader.header(function);
        reader.listing
    }

    pub fn function(&self, function: &'m Function, unused_labels: UnusedLabels) -> Listing<'m> {
        let scope = self.symbols.scope(function);
        let mut reader = Reader::new(self, scope.as_ref());
        reader.header(function);
        if let Some(body) = function.body_span() {
            reader.listing.body = body;
            let width = u32::from(function.kind() != FunctionKind::Fragment);
            reader.brace(Statement::Open(Span::new(body.start, body.start + width)), b'{');
            reader.statements(function, unused_labels);
            reader.brace(Statement::Close(Span::new(body.end - width, body.end)), b'}');
        }
        reader.listing
    }
}

fn is_debug_info(module: &Module, item: Item) -> bool {
    match item.kind() {
        ItemKind::File { .. } | ItemKind::OtherDebugInfo => true,
        ItemKind::Section { name, .. } => {
            [&b".debug"[..], b".nv_debug"].iter().any(|it| module.text(name).starts_with(it))
        }
        _ => false,
    }
}

/// Whether a variable in a body has a name that nothing else can see. The others become symbols of
/// the compiled module.
fn is_private(variable: Variable) -> bool {
    match variable.space() {
        StateSpace::Reg => true,
        StateSpace::Param | StateSpace::Local => variable.count().is_none(),
        _ => false,
    }
}

struct Reader<'m, 's> {
    module: &'m Module<'m>,
    registers: &'s ModuleRegisters,
    scope: Option<&'s Scope<'m>>,
    /// For each symbol, its index in the listing's privates, once it has one.
    numbers: Vec<Option<u32>>,
    /// The symbols whose declarations have lines, by the offset of their names there.
    declared: FxHashMap<u32, Symbol<'m>>,
    duplicates: FxHashSet<Span>,
    listing: Listing<'m>,
}

impl<'m, 's> Reader<'m, 's> {
    fn new(side: &'s Side<'m>, scope: Option<&'s Scope<'m>>) -> Self {
        let module = side.module;
        let symbols = || scope.into_iter().flat_map(Scope::symbols);
        let declared = symbols().filter(|symbol| register(*symbol).is_none());
        Self {
            module,
            registers: &side.registers,
            scope,
            numbers: vec![None; scope.map_or(0, |scope| scope.symbols().len())],
            declared: declared.filter_map(|it| Some((it.declared_at?.start, it))).collect(),
            duplicates: scope.into_iter().flat_map(Scope::duplicates).collect(),
            listing: Listing::new(module),
        }
    }

    fn tag(&mut self, tag: u8) {
        self.listing.shapes.push(tag);
    }

    fn number(&mut self, tag: u8, number: u64) {
        self.tag(tag);
        self.listing.shapes.extend(number.to_le_bytes());
    }

    fn word(&mut self, word: &[u8]) {
        self.tag(b'"');
        self.listing.shapes.extend((word.len() as u32).to_le_bytes());
        self.listing.shapes.extend(word);
    }

    fn text(&mut self, span: Span) {
        self.word(self.module.text(span));
    }

    fn tokens(&mut self, span: Span) {
        self.module.tokens(span).for_each(|token| self.word(token));
    }

    fn new_private(&mut self, name: Span, register: Option<Variable<'m>>) -> u32 {
        self.listing.privates.push(Private { name, register });
        self.listing.privates.len() as u32 - 1
    }

    fn mention(&mut self, private: u32, span: Span) {
        self.tag(b'%');
        self.listing.mentions.push(Mention { private, span });
    }

    /// A name that is used.
    #[inline]
    fn name(&mut self, span: Span, symbol: Option<Symbol<'m>>) {
        let is_own = |symbol: &Symbol| match symbol.declaration {
            Declaration::Variable(it) => {
                is_private(it) && self.listing.body.touches(it.name().start)
            }
            Declaration::Parameter(_) | Declaration::Label | Declaration::Targets => true,
            _ => false,
        };
        match symbol.filter(is_own) {
            Some(symbol) => self.private(span, symbol),
            None => self.outer_name(span, symbol),
        }
    }

    fn outer_name(&mut self, span: Span, symbol: Option<Symbol<'m>>) {
        let Some((number, register)) = symbol.and_then(|it| self.registers.find(self.module, it))
        else {
            return self.text(span);
        };
        self.number(b'R', number);
        self.specifiers(register);
    }

    #[inline]
    fn private(&mut self, span: Span, symbol: Symbol<'m>) {
        let number = self.numbers[symbol.index].unwrap_or_else(|| {
            let register = register(symbol);
            let declared_name = symbol.declared_at.filter(|_| register.is_none());
            self.new_private(declared_name.unwrap_or(symbol.first_use), register)
        });
        self.numbers[symbol.index] = Some(number);
        self.mention(number, span);
    }

    /// A private name that is declared, and perhaps never used.
    fn declare(&mut self, name: Span) {
        match self.declared.get(&name.start) {
            Some(&symbol) => self.private(name, symbol),
            None => {
                let number = self.new_private(name, None);
                self.mention(number, name);
            }
        }
    }

    /// A name in a directive or an initializer.
    fn reference(&mut self, name: Span) {
        self.name(name, self.scope.and_then(|scope| scope.symbols_at(name).next()));
    }

    fn header(&mut self, function: &'m Function) {
        self.number(b'f', function.kind() as u64);
        self.word(function.linkage().map_or("", |it| it.name()).as_bytes());
        function.attributes().for_each(|it| self.attribute(it));
        self.text(function.name());
        self.listing.end_line(Some(Part::FunctionName(function)), function.name());
        self.prototype(function.prototype(), |reader, part, span| {
            reader.listing.end_line(Some(part), span);
        });
    }

    fn prototype(&mut self, prototype: Prototype<'m>, end: impl Fn(&mut Self, Part<'m>, Span)) {
        let results = prototype.results().map(|it| (b'r', it));
        for (tag, variable) in results.chain(prototype.parameters().map(|it| (b'p', it))) {
            self.tag(tag);
            self.specifiers(variable);
            self.declare(variable.name());
            end(self, variable.into(), variable.name());
        }
        for directive in prototype.directives() {
            self.directive(directive);
            end(self, directive.into(), directive.span());
        }
    }

    fn directive(&mut self, directive: Directive) {
        self.word(directive.name().as_bytes());
        directive.values().for_each(|value| self.number(b'i', value));
        directive.strings().iter().for_each(|&string| self.text(string));
    }

    fn attribute(&mut self, attribute: Attribute) {
        match attribute {
            Attribute::Managed => self.tag(b'm'),
            Attribute::Unified(halves) => halves.into_iter().for_each(|it| self.number(b'u', it)),
        }
    }

    /// All of a variable but its name and its initializer.
    fn specifiers(&mut self, variable: Variable) {
        self.word(variable.linkage().map_or("", |it| it.name()).as_bytes());
        self.listing.shapes.extend([variable.space() as u8, variable.ty() as u8, variable.lanes()]);
        for (tag, number) in [(b'a', variable.alignment()), (b'b', variable.bank())] {
            number.into_iter().for_each(|number| self.number(tag, number));
        }
        variable.attributes().for_each(|it| self.attribute(it));
        variable.pointer().into_iter().for_each(|it| self.tokens(it));
        variable.dimensions().iter().for_each(|&size| self.number(b'[', size));
        self.tag(if variable.is_hidden() { b'h' } else { b';' });
    }

    fn statements(&mut self, function: &'m Function, unused_labels: UnusedLabels) {
        // The last label, if nothing refers to it and no other label stands right before it.
        let (mut unused_label, mut follows_label) = (None, false);
        for statement in function.statements() {
            let lines = self.listing.lines.len();
            match statement {
                Statement::Instruction(instruction) => self.instruction(instruction),
                Statement::Label(name)
                    if unused_labels == UnusedLabels::Kept
                        || self.declared.contains_key(&name.start)
                        || self.duplicates.contains(&name) =>
                {
                    self.label(name)
                }
                Statement::Label(name) => unused_label = Some(name).filter(|_| !follows_label),
                Statement::Open(_) => self.brace(statement, b'{'),
                Statement::Close(_) => self.brace(statement, b'}'),
                Statement::Item(item) if is_debug_info(self.module, item) => {}
                Statement::Item(item) => {
                    // It starts the block of code that the pragma is about.
                    if let (Some(name), ItemKind::Pragma(_)) = (unused_label, item.kind()) {
                        self.label(name);
                    }
                    self.item(item);
                }
            }
            if self.listing.lines.len() > lines {
                (unused_label, follows_label) = (None, matches!(statement, Statement::Label(_)));
            }
        }
    }

    fn label(&mut self, name: Span) {
        self.declare(name);
        self.tag(b':');
        self.listing.end_line(Some(Statement::Label(name).into()), name);
    }

    fn brace(&mut self, statement: Statement<'m>, brace: u8) {
        self.tag(brace);
        self.listing.end_line(Some(statement.into()), statement.span());
    }

    fn instruction(&mut self, instruction: Instruction<'m>) {
        if let Some(guard) = instruction.guard() {
            self.tag(b'@');
            self.operand(guard);
        }
        self.word(instruction.spelling().as_bytes());
        instruction.operands().for_each(|operand| self.operand(operand));
        self.listing.end_line(Some(instruction.into()), instruction.span());
    }

    fn operand(&mut self, operand: Operand<'m>) {
        if let Some(constant) = operand.constant() {
            return self.constant(constant);
        }
        if operand.kind() != OperandKind::Name {
            let is_unified = u8::from(operand.is_unified());
            self.listing.shapes.extend([b'(', operand.kind() as u8, is_unified]);
            operand.parts().for_each(|part| self.operand(part));
            return self.tag(b')');
        }
        if operand.is_inverted() || operand.is_negated() {
            self.tag(if operand.is_inverted() { b'!' } else { b'-' });
        }
        self.name(operand.span(), self.scope.and_then(|scope| scope.symbol(operand)));
        if let Some(selector) = operand.selector() {
            self.tag(b'.');
            self.text(selector);
        }
        if let Some(offset) = operand.offset().filter(|&offset| offset != 0) {
            self.number(b'+', offset as u64);
        }
    }

    fn constant(&mut self, constant: Constant) {
        match constant {
            Constant::Int(value) => self.number(b'i', value as u64),
            Constant::Single(value) => self.number(b's', value.to_bits().into()),
            Constant::Double(value) => self.number(b'd', value.to_bits()),
        }
    }

    fn item(&mut self, item: Item<'m>) {
        match item.kind() {
            ItemKind::Variable(variable) => return self.variable(item, variable),
            ItemKind::Function(function) => return self.header(function),
            ItemKind::BranchTargets { name, labels } => {
                self.tag(b'B');
                self.declare(name);
                labels.into_iter().for_each(|(label, count)| self.branch_target(label, count));
            }
            ItemKind::CallTargets { name, functions } => {
                self.tag(b'C');
                self.declare(name);
                functions.iter().for_each(|&function| self.text(function));
            }
            ItemKind::CallPrototype { name, prototype } => {
                self.tag(b'P');
                self.declare(name);
                self.prototype(prototype, |_, _, _| {});
            }
            _ => self.tokens(item.span()),
        }
        self.listing.end_line(Some(item.into()), item.span());
    }

    fn branch_target(&mut self, label: Span, count: Option<u64>) {
        let Some((count, scope)) = count.zip(self.scope) else { return self.reference(label) };
        let mut labels: Vec<Symbol> = scope.symbols_at(label).collect();
        let (module, is_complete) = (self.module, labels.len() as u64 == count);
        let name = |symbol: &Symbol| symbol.declared_at.map(|it| module.text(it));
        labels.sort_by_key(|symbol| name(symbol).map(|name| (name.len(), name)));
        labels.into_iter().for_each(|symbol| self.private(Span::at(label.start), symbol));
        if !is_complete {
            self.text(label);
            self.number(b'<', count);
        }
    }

    fn variable(&mut self, item: Item<'m>, variable: Variable<'m>) {
        let (name, is_private) = (variable.name(), self.scope.is_some() && is_private(variable));
        let is_valid = !self.duplicates.contains(&name) && variable.initializer().is_none();
        if variable.space() == StateSpace::Reg && variable.linkage().is_none() && is_valid {
            return;
        }
        self.number(b'v', variable.count().map_or(0, |count| count + 1));
        self.specifiers(variable);
        if is_private {
            self.declare(name)
        } else {
            self.text(name)
        }
        match self.module.initial_value(variable) {
            Some(value) if value.leaves().nth(ROW).is_some() => {
                self.listing.end_line(Some(variable.into()), name);
                self.rows(&value);
            }
            value => {
                value.iter().for_each(|value| self.initial_value(value));
                self.listing.end_line(Some(item.into()), name);
            }
        }
    }

    fn rows(&mut self, value: &InitialValue) {
        let is_list = |it: &InitialValue| matches!(it.kind, InitialValueKind::List(_));
        let InitialValueKind::List(list) = &value.kind else {
            return self.row(std::slice::from_ref(value));
        };
        self.tag(b'{');
        if list.iter().any(is_list) {
            list.iter().for_each(|inner| self.rows(inner));
        } else {
            list.chunks(ROW).for_each(|row| self.row(row));
        }
        self.listing.extend_line(b'}');
    }

    fn row(&mut self, values: &[InitialValue]) {
        values.iter().for_each(|value| self.initial_value(value));
        self.listing.end_line(None, values[0].span.to(values[values.len() - 1].span));
    }

    fn initial_value(&mut self, value: &InitialValue) {
        match &value.kind {
            InitialValueKind::Constant(constant) => self.constant(*constant),
            &InitialValueKind::Address { name, offset, generic } => {
                self.number(if generic { b'g' } else { b'&' }, offset as u64);
                self.reference(name);
            }
            InitialValueKind::Masked(mask, value) => {
                self.number(b'M', *mask);
                self.initial_value(value);
            }
            InitialValueKind::Field { .. } => self.tokens(value.span),
            InitialValueKind::List(list) => {
                self.tag(b'(');
                list.iter().for_each(|value| self.initial_value(value));
                self.tag(b')');
            }
        }
    }
}

/// The declaration of a register that is no parameter.
fn register(symbol: Symbol<'_>) -> Option<Variable<'_>> {
    match symbol.declaration {
        Declaration::Variable(it) if it.space() == StateSpace::Reg => Some(it),
        _ => None,
    }
}
