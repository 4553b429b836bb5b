# ptxfmt uses every core itself, so each hook is one process. `--` lets a file's name start with `-`.
- id: ptxfmt
  name: ptxfmt
  description: Format PTX files in place, and lint them.
  entry: ptxfmt
  args: [--]
  language: rust
  files: (?i)\.ptx$
  require_serial: true

- id: ptxfmt-check
  name: ptxfmt --check
  description: Check the formatting of PTX files and lint them, changing nothing.
  entry: ptxfmt --check
  args: [--]
  language: rust
  files: (?i)\.ptx$
  require_serial: true

- id: ptxfmt-inline-asm
  name: ptxfmt (inline asm)
  description: Lint the inline PTX of CUDA, C++, Python and Rust files.
  entry: ptxfmt lint
  args: [--]
  language: rust
  files: (?i)\.(cu|cuh|c|cc|cpp|cxx|c\+\+|h|hh|hpp|hxx|h\+\+|inl|ipp|tpp|py|rs)$
  require_serial: true
