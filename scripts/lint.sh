# shellcheck shell=bash
# Sourced by ./dev: the lint and format commands.

# The project's files that match the patterns, new ones included, each ended by a NUL.
sources() {
  local file
  git ls-files -z --cached --others --exclude-standard -- "$@" |
    while IFS= read -rd '' file; do
      if [[ -f $file ]]; then printf '%s\0' "$file"; fi
    done
}

cpp_sources() { sources '*.cpp' '*.hpp' '*.cu' '*.cuh'; }

# The batches in which CMake compiles the sources. Each is checked in one run, too.
unity_batches() {
  sed -n 's|^ *"file": "\(.*/Unity/[^"]*\)",\?$|\1|p' "$build/compile_commands.json" | sort -u
}

# A header is checked with each file that includes it, so only the others need a run of their own.
tidy_sources() {
  local file batches batched
  mapfile -t batches < <(unity_batches)
  batched=$(cat /dev/null "${batches[@]}")
  for file in "${batches[@]}"; do printf '%s\0' "$file"; done
  sources '*.cpp' ':!examples/' | while IFS= read -rd '' file; do
    if [[ $batched != *"/$file\""* ]]; then printf '%s\0' "$file"; fi
  done
  sources '*.hpp' ':!examples/' ':!tuner/api/include/' | while IFS= read -rd '' file; do
    if ! git grep -qF --untracked "#include \"$file\"" -- '*.cpp' '*.hpp'; then
      printf '%s\0' "$file"
    fi
  done
}

# Usage: apply TOOL ARGS..., with the files on standard input.
apply() {
  say "$1 ${2:-}"
  xargs -0 --no-run-if-empty "$tools/lint/bin/$1" "${@:2}"
}

cmake_value() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }

# For a file that CMake does not build, such as a fuzzer, clang-tidy borrows the flags of a
# neighbour, which may lack these folders.
tidy() {
  local flags=("-I$root" "-isystem$(cmake_value TUNER_CUDA_INCLUDE_DIR)"
    -isystem/usr/include/eigen3 -Wno-unknown-warning-option -Wno-error)
  say clang-tidy
  xargs -0 --max-args 1 --max-procs "$jobs" "$tools/lint/bin/clang-tidy" -quiet -p "$build" \
    "${flags[@]/#/--extra-arg=}"
}

enter_checkout() {
  cd "$root" || exit
  git rev-parse --git-dir >/dev/null || fail "this command needs a git checkout"
}

# Every tool runs, so that one pass shows all that is wrong.
lint_sources() {
  local status=0
  enter_checkout
  cpp_sources | apply clang-format --dry-run -Werror || status=1
  sources '*.py' '*.pyi' | apply ruff format --check || status=1
  sources '*.py' '*.pyi' | apply ruff check || status=1
  sources '*.py' ':!tests/' | apply mypy --strict || status=1
  tidy_sources | tidy || status=1
  return "$status"
}

format_sources() {
  enter_checkout
  cpp_sources | apply clang-format -i
  sources '*.py' '*.pyi' | apply ruff check --select I --fix
  sources '*.py' '*.pyi' | apply ruff format
}
