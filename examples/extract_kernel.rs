//! Prints a module that holds one kernel of another, with the functions and variables it uses.
//!
//!     cargo run --example extract_kernel -- examples/saxpy.ptx saxpy

use std::collections::HashSet;
use std::error::Error;
use std::io::Write;

use ptxfmt::Style;
use ptxfmt::ast::Module;
use ptxfmt::view::{Declaration, ItemKind};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, path, kernel] = &arguments[..] else {
        return Err("usage: extract_kernel FILE KERNEL".into());
    };
    let source = std::fs::read(path)?;
    let text = extract(&ptxfmt::parse(&source), kernel.as_bytes())?;
    Ok(std::io::stdout().write_all(&text)?)
}

fn extract(module: &Module, kernel: &[u8]) -> Result<Vec<u8>, Box<dyn Error>> {
    if let Some(error) = module.syntax_errors().first() {
        return Err(error.message.as_str().into());
    }
    let needed = needed_names(module, kernel);
    if needed.is_empty() {
        return Err("the module has no such kernel".into());
    }
    let mut text = Vec::new();
    for item in module.items() {
        let name = match item.kind() {
            ItemKind::Function(function) => Some(function.name()),
            ItemKind::Variable(variable) => Some(variable.name()),
            ItemKind::Alias { alias, .. } => Some(alias),
            // These tables name the labels of every function. `.loc` needs only `.debug_str`.
            ItemKind::Section { name, .. } if module.text(name) != b".debug_str" => continue,
            ItemKind::Target(words) => {
                let words = words.iter().map(|&word| module.text(word));
                let words: Vec<_> = words.filter(|word| word != b"debug").collect();
                writeln!(text, ".target {}", str::from_utf8(&words.join(&b", "[..]))?)?;
                continue;
            }
            _ => None,
        };
        if name.is_none_or(|name| needed.contains(module.text(name))) {
            text.extend(module.print_part(item, &Style::default())?);
            text.push(b'\n');
        }
    }
    Ok(text)
}

/// `start`, and every variable and function that it leads to.
fn needed_names<'m>(module: &'m Module<'m>, start: &'m [u8]) -> HashSet<&'m [u8]> {
    let symbols = module.symbols();
    let (mut needed, mut waiting) = (HashSet::new(), vec![start]);
    while let Some(name) = waiting.pop() {
        let Some(declaration) = symbols.find(name).filter(|_| needed.insert(name)) else {
            continue;
        };
        let named: Vec<_> = match declaration {
            Declaration::Variable(variable) => variable.initial_addresses().collect(),
            Declaration::Function(function) => match symbols.scope(function) {
                Some(scope) => scope.symbols().filter_map(|symbol| symbol.declared_at).collect(),
                None => (module.items())
                    .filter_map(|item| match item.kind() {
                        ItemKind::Alias { alias, aliasee } if module.text(alias) == name => {
                            Some(aliasee)
                        }
                        _ => None,
                    })
                    .collect(),
            },
            _ => continue,
        };
        waiting.extend(named.into_iter().map(|name| module.text(name)));
    }
    needed
}

#[test]
fn a_kernel_brings_what_it_reaches_and_nothing_else() {
    let module = ptxfmt::parse(
        b".version 8.0 .target sm_80 .address_size 64
        .global .u32 counter, unused;
        .func leaf() { red.global.add.u32 [counter], 1; }
        .global .u64 table[1] = {leaf};
        .func stranger() { st.global.u32 [unused], 1; }
        .entry other() { call stranger; }
        .entry wanted() { .reg .b64 f; ld.global.u64 f, [table]; call f, table; }",
    );
    let text = extract(&module, b"wanted").unwrap();
    let part = ptxfmt::parse(&text);
    assert_eq!(part.lint(Default::default()), []);
    let functions = part.functions().map(|function| function.name());
    let names = part.variables().map(|variable| variable.name()).chain(functions);
    let names: Vec<_> = names.map(|name| str::from_utf8(part.text(name)).unwrap()).collect();
    assert_eq!(names, ["counter", "table", "leaf", "wanted"]);
    assert!(extract(&module, b"missing").is_err());
}
