# shellcheck shell=sh
# What several checks share. Their tools are installed under target/, and kept for the next run.

cd "$(dirname "$0")/.." || exit
checkout=$PWD
tools="$checkout/target/tools"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# python_tool NAME VERSION: puts a program from PyPI on the PATH.
python_tool() {
    if [ ! -x "$tools/$1-$2/bin/$1" ]; then
        python3 -m venv "$tools/$1-$2"
        "$tools/$1-$2/bin/python" -m pip install --quiet "$1==$2"
    fi
    mkdir -p "$scratch/tools"
    ln -s "$tools/$1-$2/bin/$1" "$scratch/tools"
    PATH="$scratch/tools:$PATH"
}

# conda_program NAME VERSION: puts a program that needs other packages first on the PATH.
conda_program() {
    if [ ! -d "$tools/$1-$2/conda-meta" ]; then
        command -v micromamba >/dev/null || fail "install micromamba, to fetch $1 with"
        micromamba create --quiet --yes -c conda-forge -p "$tools/$1-$2" "$1=$2"
    fi
    PATH="$tools/$1-$2/bin:$PATH"
}

# conda_package NAME VERSION: installs one package from conda-forge in $tools/NAME-VERSION.
conda_package() {
    [ -d "$tools/$1-$2/conda-meta" ] && return
    command -v micromamba >/dev/null || fail "install $1, or micromamba to fetch it with"
    micromamba create --quiet --yes --no-deps -c conda-forge -p "$tools/$1-$2" "$1=$2"
}

# conda_tool NAME VERSION: puts a program on the PATH, unless it is there.
conda_tool() {
    command -v "$1" >/dev/null && return
    conda_package "$1" "$2"
    PATH="$tools/$1-$2/bin:$PATH"
}

fail() {
    echo "$0: $*" >&2
    exit 1
}

# exits STATUS COMMAND...: runs a command, which must end so.
exits() {
    wanted=$1 status=0
    shift
    "$@" >"$scratch/output" 2>&1 || status=$?
    [ "$status" = "$wanted" ] || fail "'$*' gave $status, not $wanted: $(cat "$scratch/output")"
}

# says PATTERN: the last command of `exits` must have printed it.
says() {
    grep -q -e "$1" "$scratch/output" || fail "no '$1' in: $(cat "$scratch/output")"
}

# Enters a new project with a clean, an unformatted, an invalid and an excluded file, and CUDA.
enter_project() {
    cd "$(mktemp -d "$scratch/project.XXXXXX")" || exit
    mkdir vendor
    echo 'exclude = ["vendor/"]' >ptxfmt.toml
    cp "$checkout/examples/saxpy.ptx" clean.ptx
    sed 's/^ *//' clean.ptx >unformatted.ptx
    sed 's/ret;/rte;/' clean.ptx >invalid.ptx
    sed 's/^ *//' invalid.ptx >vendor/excluded.ptx
    echo 'void f(int &x) { asm("add.s32 %0, %0, 1;" : "+r"(x)); }' >clean.cu
    sed 's/, 1;/, %1;/' clean.cu >invalid.cu
}
