//! Reading and printing the parts of a module.

use ptxfmt::ast::Module;
use ptxfmt::view::{Declaration, InitialValueKind, ItemKind, Part, Statement};
use ptxfmt::{Selection, Style};

use crate::support::fixtures;

fn printed<'a>(module: &Module, part: impl Into<Part<'a>>) -> String {
    String::from_utf8(module.print_part(part, &Style::default()).unwrap()).unwrap()
}

/// The module, put together from its smallest parts.
fn rebuilt(module: &Module) -> String {
    let mut lines = Vec::new();
    for item in module.items() {
        let ItemKind::Function(function) = item.kind() else {
            lines.push(printed(module, item));
            continue;
        };
        let prototype = function.prototype();
        let list = |it: Vec<_>| it.into_iter().map(|it| printed(module, it)).collect::<Vec<_>>();
        let mut name = printed(module, Part::FunctionName(function));
        if prototype.results().len() > 0 {
            let results = format!("({}) ", list(prototype.results().collect()).join(", "));
            name.insert_str(name.len() - function.name().range().len(), &results);
        }
        lines.push(format!("{name}({})", list(prototype.parameters().collect()).join(", ")));
        lines.extend(prototype.directives().map(|it| printed(module, it)));
        lines.push(if function.body_span().is_some() { "{" } else { ";" }.into());
        lines.extend(function.statements().map(|it| printed(module, it)));
        lines.extend(function.body_span().map(|_| "}".into()));
    }
    lines.join("\n")
}

#[test]
fn the_parts_of_a_module_make_the_same_program() {
    let mut count = 0;
    for path in [fixtures("format"), fixtures("lint")].concat() {
        let source = std::fs::read(&path).unwrap();
        let module = ptxfmt::parse(&source);
        if module.is_whole() && module.header().version.is_some() && source.is_ascii() {
            for text in [rebuilt(&module).into_bytes(), module.print(&Style::default()).unwrap()] {
                let comparison = ptxfmt::compare(&module, &ptxfmt::parse(&text));
                assert_eq!(comparison.map(|it| it.changes), Ok(Vec::new()), "{}", path.display());
            }
            assert_eq!(
                module.lint(Selection::default()),
                ptxfmt::lint(&source, Selection::default())
            );
            count += 1;
        }
    }
    assert!(count > 20);
}

#[test]
fn each_variable_of_a_declaration_is_printed_whole() {
    let module =
        ptxfmt::parse(b".visible .global .align 0x10 .v2 .f32 a,b[][2]={{ {1.,2.},{3.,4.} }};");
    let items: Vec<_> = module.items().map(|item| printed(&module, item)).collect();
    assert_eq!(items[0], ".visible .global .align 16 .v2 .f32 a;");
    assert_eq!(items[1], ".visible .global .align 16 .v2 .f32 b[][2] = {{{1., 2.}, {3., 4.}}};");
    assert_eq!(module.variables().map(|it| it.size()).collect::<Vec<_>>(), [Some(8), Some(16)]);
}

#[test]
fn initial_values_keep_their_shape() {
    let module = ptxfmt::parse(b".global .u8 b[] = {2 * 3, 0xff00(generic(g)+4), 0xff(7)};");
    let value = module.initial_value(module.variables().next().unwrap()).unwrap();
    let InitialValueKind::List(list) = &value.kind else { panic!("{value:?}") };
    let [six, address, seven] = &list[..] else { panic!("{list:?}") };
    assert_eq!((six.int(), module.text(six.span)), (Some(6), &b"2 * 3"[..]));
    assert!(matches!(&seven.kind, InitialValueKind::Masked(0xff, it) if it.int() == Some(7)));
    let InitialValueKind::Masked(0xff00, address) = &address.kind else { panic!("{address:?}") };
    assert!(matches!(address.kind, InitialValueKind::Address { offset: 4, generic: true, .. }));
}

#[test]
fn operands_have_names_roles_and_declarations() {
    let module = ptxfmt::parse(
        b".version 8.0 .target sm_80 .func (.reg .b32 y) f(.reg .b32 x);
        .entry k() { .reg .b32 r<2>; .reg .pred p, q;
        L: setp.eq.and.u32 p|q, r0, 1+1, !p; call (r0), f, (r1); st.shared.v2.u32 [r0+-8], {r0,r1}; @p bra L; }",
    );
    let (symbols, kernel) = (module.symbols(), module.functions().last().unwrap());
    let scope = symbols.scope(kernel).unwrap();
    let described = |instruction| {
        let operands = scope.operands(instruction).into_iter().map(|it| {
            let role = if it.is_written { "out " } else { "" };
            format!("{role}{}={}", it.name, printed(&module, it.operand))
        });
        operands.collect::<Vec<_>>().join(" ")
    };
    let lines: Vec<_> = kernel.instructions().map(described).collect();
    assert_eq!(lines[0], "out p=p out q=q a=r0 b=1 + 1 c=!p");
    assert_eq!(lines[1], "out results=(r0) callee=f arguments=(r1)");
    assert_eq!(lines[2], "out a=[r0+-8] b={r0, r1}");

    let target = kernel.instructions().last().unwrap().operands().next().unwrap();
    let label = scope.symbol(target).unwrap();
    assert!(matches!(label.declaration, Declaration::Label));
    let is_it = |it| matches!(it, Statement::Label(name) if Some(name) == label.declared_at);
    assert!(kernel.statements().any(is_it));
}
