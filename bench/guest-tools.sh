# shellcheck shell=bash
# Shared by the benchmarks that run in a guest. Each of them starts on this machine, and runs itself again there.

# in_guest [OPTION...]: builds, runs the benchmark in a guest, and exits. The guest is 6.12 with a thread for each CPU,
# unless $kernel and $threads say otherwise.
# In the guest it returns, in a folder in memory, with zond and the workloads in PATH.
in_guest() {
  if [[ -z ${GUEST_KERNEL:-} ]]; then
    scripts/install-packages build guest test bench
    cmake --preset release -DZOND_TESTS=ON >/dev/null
    cmake --build --preset release --target zond workload_calls workload_causes test_programs many_functions \
      word_counter >/dev/null
    local status
    # With several threads, emulation now and then crashes a guest that patches its own code.
    for _ in 1 2 3; do
      status=0
      printf '%q ' "bench/${0##*/}" "${arguments[@]}" |
        ZOND_GUEST_THREADS=${threads:-multi} scripts/guest/run "${kernel:-6.12}" -t 1800 "$@" || status=$?
      ((status == 125)) || break
    done
    exit "$status"
  fi
  PATH=$PWD/build/release:$PWD/build/release/workloads:$PWD/build/release/programs:$PATH
  mount -t tracefs none /sys/kernel/tracing
  mount -t cgroup2 none /sys/fs/cgroup
  mkdir /run/bench
  cd /run/bench || exit
}
arguments=("$@")

# among_peers [OPTION...]: the same, but it returns in the root of today's peers, where zond is the static file.
among_peers() {
  local root folder
  if [[ -n ${IS_AMONG_PEERS:-} ]]; then cd /run/bench && return; fi
  root=$(scripts/guest/peers)
  [[ -n ${GUEST_KERNEL:-} ]] || scripts/dist x86_64 >/dev/null 2>&1
  local checkout=$PWD
  in_guest "$@"
  mkdir /run/bin
  cp "$checkout/build/dist/zond-x86_64" /run/bin/zond
  for folder in /proc /sys /dev /run "$checkout"; do mount --mkdir --rbind "$folder" "$root$folder"; done
  PATH=/run/bin:$PATH IS_AMONG_PEERS=1 exec chroot "$root" "$checkout/bench/${0##*/}" "${arguments[@]}"
}

# Each measurement is a line in a file of its own name.
median() { sort -n "$1" | awk '{ v[NR] = $1 } END { print v[int((NR + 1) / 2)] }'; }

# timed FILE COMMAND...: microseconds from start to exit.
timed() {
  local start=${EPOCHREALTIME/./}
  "${@:2}" >output 2>&1 || { cat output && exit 1; }
  echo $((${EPOCHREALTIME/./} - start)) >>"$1"
}

# per_call FILE COMMAND...: what the workload itself says that one call took.
per_call() { "${@:2}" 2>&1 | tee output | sed -n 's/^ns per call: //p' | grep . >>"$1"; }

# compare TITLE UNIT DIVISOR OURS PEER...: the medians, and ours as a share of the least of the peers'.
compare() {
  for file in "${@:4}"; do echo "$file $(median "$file")"; done | awk -v title="$1" -v unit="$2" -v divisor="$3" '
    { text = text sprintf("%s %s %.*f %s", NR > 1 ? "," : "", $1, divisor > 1 ? 2 : 0, $2 / divisor, unit) }
    NR == 1 { ours = $2 }
    NR == 2 || (NR > 2 && $2 < best) { best = $2 }
    END { printf "%s:%s; ratio %s\n", title, text, best ? sprintf("%.2f", ours / best) : ours ? "infinite" : "equal" }'
}

# start_metered COMMAND...: in the background and in a cgroup, whose processes' CPU time `metered_us` gives.
start_metered() {
  mkdir -p /sys/fs/cgroup/metered
  (echo "$BASHPID" >/sys/fs/cgroup/metered/cgroup.procs && exec env --default-signal=INT "$@") &
}
metered_us() { awk '$1 == "usage_usec" { print $2 }' /sys/fs/cgroup/metered/cpu.stat; }

wait_for() { until grep -qs "$@"; do sleep 0.1; done; }
