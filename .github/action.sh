#!/bin/bash
# The steps of action.yml. They are kept here so that they can be checked and tried without GitHub.
set -eo pipefail

root="$RUNNER_TEMP/ptxfmt"

case "$1" in
    identify)
        cd "$GITHUB_ACTION_PATH"
        source=$(find Cargo.toml Cargo.lock build isa src -type f | LC_ALL=C sort | xargs cat |
            git hash-object --stdin)
        # A binary from a newer image may need a newer C library.
        echo "id=${ImageOS:-}-$source" >>"$GITHUB_OUTPUT"
        ;;
    build)
        # From here, so that a toolchain that the caller's repository pins does not apply.
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path . --root "$root"
        ;;
    run)
        echo "$root/bin" >>"$GITHUB_PATH"
        read -ra options <<<"${PTXFMT_ARGS//$'\n'/ }"
        paths=()
        while read -r path; do
            [ -z "$path" ] || paths+=("$path")
        done <<<"$PTXFMT_PATHS"
        format=github
        if [ -n "$PTXFMT_SARIF_FILE" ]; then
            format=sarif
            mkdir -p "$(dirname "$PTXFMT_SARIF_FILE")"
            exec >"$PTXFMT_SARIF_FILE"
        fi
        "$root/bin/ptxfmt" "${options[@]}" --output-format "$format" -- "${paths[@]}"
        ;;
esac
