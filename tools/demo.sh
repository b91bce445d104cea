# shellcheck shell=bash
# The main jobs, on made-up data.

# show ARGUMENT... prints a nearfar command, and runs it.
show() {
    printf '\n$ nearfar %s\n' "$*"
    "$NEARFAR_BUILD/nearfar" "$@"
}

show_head() {
    printf '$ head -4 %s\n' "$1"
    head -4 "$1"
}

build_command() {
    need_compiler
    configure "$NEARFAR_BUILD"
    local targets=(nearfar_command)
    # The CUDA module takes longest to build, so it is left out where it cannot run.
    if has_gpu && grep -q nearfar_cuda "$NEARFAR_BUILD/compile_commands.json"; then
        targets+=(nearfar_cuda)
    fi
    compile "$NEARFAR_BUILD" "${targets[@]}"
}

command_demo() {
    need_packages python3
    prebuilt || build_command
    local folder=$NEARFAR_BUILD/demo
    say "Making up a pore model, 5,000 signals, labelled sets, a recording, a table and a graph in ${folder#"$PWD/"}"
    python3 tools/make_data.py "$folder"
    (
        cd "$folder" || exit
        show info
        printf '\n# Design a kit of nanopore barcodes, and check it in simulation.'
        show barcodes design --count 24 --length 24 --pore-model pore.model -o kit.fasta \
            --plate plate.csv --arrangement kit.toml
        show_head plate.csv
        show barcodes check kit.fasta --pore-model pore.model --plot kit.svg -o review.csv
        printf '\n# Simulate a run with that kit, and sort its raw reads.'
        show barcodes simulate kit.fasta --pore-model pore.model --reads 500 --foreign 0.05 \
            --blank 0.05 -o reads.npy
        show demux reads.npy --kit kit.fasta --pore-model pore.model --plot reads.svg -o calls.csv
        show_head calls.csv
        printf '\n# Select a subset in which every two signals are at least 55 apart.'
        show sample signals.npy --names barcodes.txt --threshold 55 --cost absolute --normalize z \
            --precision single -o picks.csv
        show_head picks.csv
        printf '\n# Classify shapes by their nearest neighbour: with warping, and then without.'
        show neighbors shapes_TEST.tsv shapes_TRAIN.tsv -o nearest.csv
        show_head nearest.csv
        show neighbors shapes_TEST.tsv shapes_TRAIN.tsv --metric euclidean -o euclidean.csv
        printf '\n# Find a pattern in a day of readings that have a large offset, a spike and a gap.'
        show search pattern.txt meter.csv -k 4
        printf '\n# Sort 600 fruits into three clusters.'
        show kmeans fruit.csv -k 3 --scale -o clusters.csv
        printf '\n# Find the quickest way across a grid of streets.'
        show paths streets.csv --undirected --from A1 --to D4
        printf '\n# Keep the components that hold 95%% of the variance.'
        show pca fruit.csv --scale --retain 0.95 -o scores.csv
        printf '\n# See what kinds of recordings there are.'
        show embed recordings.ts --clusters 5 --plot map.svg -o map.csv
    )
    echo
    say "Open ${folder#"$PWD/"}/map.svg to see the map"
    say "The command is ${NEARFAR_BUILD#"$PWD/"}/nearfar; try --help"
}
