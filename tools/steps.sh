# shellcheck shell=bash
# Runs the functions PREFIX_STEP, and sums up.

# check_steps PREFIX [STEP...]
check_steps() {
    local step
    for step in "${@:2}"; do
        declare -F "$1_$step" >/dev/null || die "$1 has no step $step; see ./dev help"
    done
}

# skip REASON ends a step for want of a tool that ./dev cannot install. In CI that is a failure.
skip() {
    [[ -z ${CI:-} ]] || die "$1"
    say "Skipped: $1"
    exit 77
}

# run_step FOLDER PREFIX STEP leaves its line of the summary in FOLDER.
run_step() {
    local started=$SECONDS status
    say "$3"
    # Inside a condition, bash would ignore set -e.
    set +e
    (
        set -e
        "$2_$3"
    )
    status=$?
    set -e
    case $status in
    0) status=passed ;;
    77) status=skipped ;;
    *) status=FAILED ;;
    esac
    printf '%-13s %-8s%4d s\n' "$3" "$status" $((SECONDS - started)) >"$1/$3/summary"
}

# run_lane FOLDER PREFIX STEP... takes each step that no other lane has, and prints it once done.
run_lane() {
    local step
    for step in "${@:3}"; do
        mkdir "$1/$step" 2>/dev/null || continue
        run_step "$1" "$2" "$step" &>"$1/$step/log"
        flock "$1" cat "$1/$step/log"
    done
}

# run_steps PREFIX LANES STEP... runs that many at a time, and goes on after a failure.
run_steps() {
    local folder step lane failed=0
    folder=$(mktemp -d)
    if (($2 == 1 || $# == 3)); then
        for step in "${@:3}"; do
            mkdir -p "$folder/$step"
            run_step "$folder" "$1" "$step"
        done
    else
        for ((lane = 0; lane < $2; lane++)); do
            (
                trap - INT QUIT # which bash would ignore in the background
                run_lane "$folder" "$1" "${@:3}"
            ) &
        done
        wait
    fi
    say "Summary, after $SECONDS s"
    for step in "${@:3}"; do
        cat "$folder/$step/summary" && ! grep -q ' FAILED ' "$folder/$step/summary" || failed=1
    done
    rm -rf "$folder"
    return "$failed"
}
