//! Valid PTX in the shapes that real files have, in any size. None of it is formatted.

use std::fmt::Write;

pub const HEADER: &str = ".version 8.5\n.target sm_90a\n.address_size 64\n\n";
/// The option with which `ptxas` checks these inputs and generates no code.
pub const CHECK_ONLY: &str = "-arch=compute_90a";

/// The name of an input, and what makes about that many bytes of it.
pub type Shape = (&'static str, fn(usize) -> String);

pub const SHAPES: &[Shape] = &[
    ("compiler output", compiled),
    ("debug build", debug_build),
    ("one huge function", one_function),
    ("huge initializer", initializer),
    ("hand-written", hand_written),
];

fn repeat(mut text: String, bytes: usize, mut part: impl FnMut(&mut String, usize)) -> String {
    let mut index = 0;
    while text.len() < bytes {
        part(&mut text, index);
        index += 1;
    }
    text
}

/// One basic block in the manner of nvcc, on registers of its own.
fn block(text: &mut String, index: usize, located: bool) {
    let [r, rd, f, p] = [5 * index + 2, 3 * index + 2, 3 * index + 1, index + 1];
    let (r_before, shift) = (r - 1, index % 5 + 1);
    let statements = [
        format!("mad.lo.s32 \t%r{r}, %r{r_before}, {}, %r0", index % 97 + 3),
        format!("shl.b32 \t%r{}, %r{r}, {shift}", r + 1),
        format!("mul.wide.u32 \t%rd{rd}, %r{}, 4", r + 1),
        format!("add.s64 \t%rd{}, %rd1, %rd{rd}", rd + 1),
        format!("ld.global.f32 \t%f{f}, [%rd{}+{}]", rd + 1, index % 64 * 4),
        format!("fma.rn.f32 \t%f{}, %f{f}, 0f3F000000, %f0", f + 1),
        format!("shfl.sync.bfly.b32 \t%r{}, %r{r}, {shift}, 31, -1", r + 2),
        format!("and.b32  \t%r{}, %r{}, 255", r + 3, r + 2),
        format!("add.s32 \t%r{}, %r{}, %r{r}", r + 4, r + 3),
        format!("setp.gt.f32 \t%p{p}, %f{}, %f0", f + 1),
        format!("@%p{p} bra \t$L__BB{index}"),
        format!("st.global.f32 \t[%rd{}], %f{}", rd + 1, f + 1),
    ];
    for (line, statement) in statements.iter().enumerate() {
        if located {
            let _ = write!(text, "$L__tmp{index}_{line}:\n\t.loc\t1 {} {line}\n", index + 7);
        }
        let _ = writeln!(text, "\t{statement};");
    }
    let _ = write!(text, "\n$L__BB{index}:\n");
}

fn kernel(text: &mut String, number: usize, blocks: usize, located: bool) {
    let name = format!("_ZN4demo6detail12reduce_tilesILi{number}EfEEvPT0_j");
    let (r, rd, f, p) = (5 * blocks + 2, 3 * blocks + 2, 3 * blocks + 1, blocks + 1);
    let _ = write!(
        text,
        "\t// .globl\t{name}\n.visible .entry {name}(\n\t.param .u64 {name}_param_0,\n\
         \t.param .f32 {name}_param_1\n)\n.maxntid 256, 1, 1\n{{\n\t.reg .pred \t%p<{p}>;\n\
         \t.reg .f32 \t%f<{f}>;\n\t.reg .b32 \t%r<{r}>;\n\t.reg .b64 \t%rd<{rd}>;\n\n\
         \tld.param.u64 \t%rd0, [{name}_param_0];\n\tld.param.f32 \t%f0, [{name}_param_1];\n\
         \tcvta.to.global.u64 \t%rd1, %rd0;\n\tmov.u32 \t%r0, %tid.x;\n\tmov.u32 \t%r1, %ctaid.x;\n"
    );
    (0..blocks).for_each(|index| block(text, index, located));
    text.push_str("\tbar.sync \t0;\n\tret;\n\n}\n");
}

/// Kernels of many sizes, as nvcc writes them.
pub fn compiled(bytes: usize) -> String {
    repeat(HEADER.into(), bytes, |text, index| kernel(text, index, 4 + index * 37 % 120, false))
}

/// A label and a `.loc` for each instruction, and a third in DWARF data.
pub fn debug_build(bytes: usize) -> String {
    let code = repeat(HEADER.into(), bytes * 2 / 3, |text, index| {
        kernel(text, index, 2 + index * 7 % 20, true)
    });
    let section = code + "\t.file\t1 \"demo.cu\"\n\t.section\t.debug_info\n\t{\n";
    repeat(section, bytes, |text, index| _ = writeln!(text, ".b8 {}", index * 31 % 256)) + "\t}\n"
}

pub fn one_function(bytes: usize) -> String {
    let mut text = HEADER.to_owned();
    kernel(&mut text, 0, bytes / 520, false);
    text
}

pub fn initializer(bytes: usize) -> String {
    let start = format!("{HEADER}.global .align 4 .b8 table[] = {{0");
    repeat(start, bytes, |text, index| _ = write!(text, ", {}", index * 31 % 256)) + "};\n"
}

/// Named registers that are used again and again, comments, loops and asynchronous copies.
pub fn hand_written(bytes: usize) -> String {
    const KERNEL: &str = include_str!("../../examples/tile_sum.ptx");
    let body = &KERNEL[KERNEL.find(".visible").expect("the example has a kernel")..];
    let dense: String = body
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n")
        .collect();
    repeat(HEADER.into(), bytes, |text, index| {
        *text += &dense.replace("tile_sum", &format!("tile_sum{index}"))
    })
}

/// One function with that many errors.
pub fn faulty(findings: usize) -> String {
    let statements = "    add.s64             %r1, %r1, 1;\n".repeat(findings);
    format!("{HEADER}.entry k()\n{{\n    .reg .b32 %r<2>;\n{statements}}}\n")
}

/// One function with that many unused labels, which `--fix` removes.
pub fn fixable(findings: usize) -> String {
    let labels: String = (0..findings).map(|at| format!("L{at}:\n    membar.cta;\n")).collect();
    format!("{HEADER}.entry k()\n{{\n{labels}}}\n")
}

/// CUDA C++ in which one function in twenty has an `asm` statement.
pub fn cuda(bytes: usize) -> String {
    repeat(String::new(), bytes, |text, index| {
        let body = match index % 20 {
            0 => {
                "asm(\"{ .reg .u32 t; shl.b32 t, %1, 2; add.u32 %0, t, %2; }\" : \"=r\"(sum) : \"r\"(a), \"r\"(b));"
            }
            _ => "for (int i = 0; i < Count; ++i) { sum += (a << i) ^ (b * 31u); }",
        };
        let _ = write!(
            text,
            "/// Mixes two values.\ntemplate <int Count>\n__device__ unsigned mix{index}(unsigned a, unsigned b) {{\n  \
             unsigned sum = 0;\n  {body}\n  return sum;\n}}\n\n"
        );
    })
}

pub fn formatted(text: &str) -> Vec<u8> {
    let formatted =
        ptxfmt::format(text.as_bytes(), &ptxfmt::Style::default(), ptxfmt::Selection::none());
    formatted.text.expect("the input is valid").unwrap_or_else(|| text.into())
}
