# shellcheck shell=bash
# Fuzzes the readers, for ./dev fuzz and the step of ./dev test.

fuzz_packages=(clang libclang-rt-dev)

build_fuzzer() {
    local folder=$NEARFAR_BUILD-fuzz
    cmake -S tests/fuzz -B "$folder" -G Ninja --log-level=WARNING \
        "-DCMAKE_C_COMPILER=$(clang_tool clang)" "-DCMAKE_CXX_COMPILER=$(clang_tool clang++)" >/dev/null
    compile "$folder"
}

# fuzz_readers CORPUS [LIBFUZZER FLAG...] seeds each reader from its folder in tests/samples,
# and from the inputs that once broke any of them.
fuzz_readers() {
    local folder=$NEARFAR_BUILD-fuzz seeds reader failed=0
    for seeds in "$PWD"/tests/samples/*/; do
        reader=$(basename "$seeds")
        mkdir -p "$1/$reader"
        if "$folder/nearfar-fuzz" "--reader=$reader" -max_len=4096 -timeout=30 \
            "-dict=$PWD/tests/fuzz/words.dict" "-artifact_prefix=$folder/$reader-" "${@:2}" \
            "$1/$reader" "$seeds" "$PWD/tests/fuzz/found" &>"$folder/$reader.log"; then
            printf '%-12s%s\n' "$reader" "$(tail -1 "$folder/$reader.log")"
        else
            tail -60 "$folder/$reader.log"
            failed=1
        fi
    done
    return "$failed"
}

test_fuzz() {
    build_fuzzer
    rm -rf "$NEARFAR_BUILD-fuzz/short"
    fuzz_readers "$NEARFAR_BUILD-fuzz/short" -seed=1 -runs=4000
}

command_fuzz() {
    local seconds=${1:-600}
    [[ $seconds =~ ^[1-9][0-9]*$ ]] || die "fuzz takes the seconds for each reader, not $seconds"
    need_compiler
    need_packages "${fuzz_packages[@]}"
    build_fuzzer
    fuzz_readers "$NEARFAR_BUILD-fuzz/corpus" "-max_total_time=$seconds"
}
