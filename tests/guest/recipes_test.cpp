// Every zond command of docs/recipes.md and docs/translation.md is run as it stands there.
#include <fcntl.h>

#include <set>

#include "guest/support/documented_commands.h"
#include "guest/support/everyday_test.h"

namespace zond {
namespace {

// What a line must print while `./app STEPS` runs. In the patterns 917 stands for its pid.
struct Expectation {
  const char* part_of_line;  // The first that fits is taken.
  const char* steps;         // Null for a line that needs what only its reader has, and is only planned.
  const char* output;
  const char* tool = nullptr;         // of libbpf-tools, with its arguments
  const char* tool_output = nullptr;  // with the same groups as `output`, in any order
};

// clang-format off
constexpr Expectation kExpectations[] = {
    {"vmlinux", nullptr, "vmlinux"},
    {"ext4", nullptr, "ext4"},
    {"irqsoff", nullptr, "CONFIG_IRQSOFF_TRACER"},
    {"PROBE", nullptr, "PROBE"},
    {"ADDR", nullptr, "ffffffff81000000"},

    {"trace syscall:openat --decode", "files",
     R"re(app-917 .*"(kept-open.txt)" flags=O_WRONLY\|O_CREAT mode=0600 ret=([0-9]+)</run/everyday/kept-open.txt>)re",
     "opensnoop", "917 +app +([0-9]+) +0 (kept-open.txt)"},
    {"syscall:execve", "children", R"(true-([0-9]+) .*filename="/bin/true" argv=\["true", "first", "second one"\])",
     "execsnoop", "true +([0-9]+) +917 +0 "},
    {"do_exit", "children", "app-([0-9]+) .* code=0x2a00", "exitsnoop", "app +([0-9]+) +917 .* code 42"},
    {"syscall:kill", "children", "app-917 .* pid=([0-9]+) sig=SIGUSR1 ret=0", "killsnoop", "917 +app +10 +([0-9]+) +app +0"},
    {"*stat*", "files", R"re(app-917 .*filename="(planted.txt)" statbuf=\{st_mode=S_IFREG\|0640, st_size=3000)re",
     "statsnoop", "917 +app +0 +0 .*(planted.txt)"},
    {"--sort time", "requests", "\\^2 .*\nsyscall:(clock_nanosleep|openat) +[12] "},
    {"count 'syscall:*'", "drops", "^syscall:sendto +(5) ", "syscount -p 917", "^sendto +(5)$"},
    {"latency block --histogram", "disk", "name=nullb0  4 hits", "biolatency -m -d nullb0", "^ +[1-9][0-9]* -> [0-9]+ +: [1-4] "},
    {"latency block", "disk", "^nullb0 +4 "},
    {"dev,sector' --open", "disk", "no span was left open"},
    {"on dev,sector", "disk", "app-917 .* sector=(48) nr_sector=16 bytes=(8192) .* error=0 duration=[0-9]{4}",
     "biosnoop", "app +917 +nullb0 +R[A-Z]* +(48) +(8192)"},
    {"comm,rwbs", "disk", "^app +RS +[1-4] +[0-9]{4,5} ", "biotop -C 1", "917 +app +R .*nullb0"},
    {"probe,comm,file", "files", "^vfs_write +app +/run/everyday/(planted.txt) +[1-3] +[1-3]000 ",
     "filetop -C -p 917 1", "917 +app .* R (planted.txt)"},
    {"duration > 10ms", "slow-read", R"(app-917 .* file=pipe:\[[0-9]+\] count=1 .*duration=[0-9]{5})"},
    {"folio_mark_accessed", "files", "^folio_mark_accessed +[1-9]"},  // libbpf's cachestat counts nothing on this kernel.
    {"wakeup --histogram", "requests", "name=(app)-917 +[0-9]+ hits", "runqlat -P", "pid = 917 (app)"},
    {"latency wakeup", "requests", "^app +917 +[1-9]"},
    {"--off-cpu -p 917 -d 1", "", "app-917 asleep on a pipe, in open <- gate"},
    {"--off-cpu -p 917", "requests", "app-917 asleep on a timer, in (nanosleep) <- sleep_ms <- handle",
     "offcputime -p 917", " do_(nanosleep)$"},
    {"--off-cpu", "", " asleep in smpboot_thread_fn "},
    {"flame.svg", "spin", "^zond: wrote .*flame.svg"},
    {"--event page-faults", "leak", "^[1-9][0-9]* samples?, [0-9]+ page-faults"},
    {"profile kmem:kmalloc", "tcp", " kernel +do_syscall_64$"},
    {"zond profile", "spin", " app +(spin)$", "profile -p 917", " (spin)"},
    {"--by comm --of duration", "slow-read", "comm=app +1 hit"},
    {"vfs_read --of duration", "slow-read", R"([0-9.]+ ms \.\. [0-9.]+ ms +[1-9])", "funclatency -m vfs_read", " [36][24] -> [0-9]+ +: [1-9]"},
    {"libc:malloc", "leak", "^(7) hits +size (7000) .*\n.*malloc.*\n.*forgetful",
     "memleak -p 917 -O /run/everyday/libc -o 1 1", "^(7000) bytes in (7) allocations from stack"},
    {"kmem:kfree", "", "^alloc_pipe_info\\+[0-9a-fx/]+ +[1-9] +[0-9]+ "},
    {"until syscall:close", "files", R"(^ *app-917 .*"kept-open.txt".* unfinished=running)"},
    {"trace syscall:connect", "tcp", R"(app-917 .* uservaddr=(127.0.0.1):(7311) addrlen=16 ret=0)",
     "tcpconnect", "917 +app +4 +127.0.0.1 +(127.0.0.1) +(7311)"},
    {"syscall:accept*", "tcp", R"(app-917 .* upeer_sockaddr=127.0.0.1:([0-9]+) .* ret=[0-9]+<TCP:\[127.0.0.1:7311->)",
     "tcptracer", "^A +917 +app +4 +127.0.0.1 +127.0.0.1 +7311 +([0-9]+)"},
    {"inet_sock_set_state", "tcp", " sport=([0-9]+) dport=7311 .* duration=[0-9]{5}",
     "tcplife", "127.0.0.1 +([0-9]+) +127.0.0.1 +7311 "},
    {"tcp:tcp_probe", "tcp", "^127.0.0.1:7311 +127.0.0.1:([0-9]+) +[0-9]+ +1234 ",
     "tcptop -C 1", "917 +app +127.0.0.1:7311 +127.0.0.1:([0-9]+) +1 +0"},
    {"trace tcp:tcp_retransmit_skb", "retransmit", "dport=7313 saddr=127.0.0.1 .* state=TCP_SYN_SENT"},
    {"hist tcp:tcp_retransmit_skb", "retransmit", "^127.0.0.1 +7313 +1 "},
    {"--by reason", "drops", "^SKB_DROP_REASON_NO_SOCKET +5 "},
    {"location:symbol", "drops", "^[_a-z0-9]*udp[_a-z0-9]*rcv\\+0x[0-9a-f]+ +5 "},
    {"skbaddr->len", "drops", "app-917 .* reason=SKB_DROP_REASON_NO_SOCKET .*len=48"},
    {"bash:readline", "", R"re(bash:readline: .* ret="(echo planted)")re", 
     "bashreadline -s /run/everyday/bash", " (echo planted)$"},

    {"slow ./app:handle", "requests", "handle: 1 of 10 calls .*\n.* asleep on a timer, in "},
    {"vfs_write file:path'", "files", "^app +/run/everyday/planted.txt +[1-3] +[1-3]000 "},
    {"duration > 1s", "linger", R"(syscall:clock_nanosleep: .* rqtp=\{tv_sec=1, tv_nsec=200000000\})"},
    {"$retval:errno", "files", "^syscall:openat +-ENOENT +[1-9]"},
    {"ret < 0", "files", R"(app-917 .* filename="missing.txt" .* ret=-ENOENT)"},
    {"ret == -ENOENT", "files", R"(app-917 .* filename="missing.txt")"},
    {"why syscall:openat", "files", "ENOENT"},
    {"signal_generate", "children", "app-917 .* sig=10 .* comm=app "},

    {"--decode -- ./app", "files", R"(syscall:write: fd=3</run/everyday/planted.txt> buf="planted text\\n)"},
    {"openat syscall:connect", "tcp", "syscall:connect: .* uservaddr=127.0.0.1:7311 "},
    {"openat --user-stack", "files", R"(=> files\+0x[0-9a-f]+ everyday.c:[0-9]+ \[app\])"},
    {"buf:string(count)", "files", R"(fd=/run/everyday/planted.txt buf="planted text)"},
    {"list 'syscall:*open*'", "", "^syscall:openat2$"},
    {"'syscall:openat filename'", "files", R"(app-917 .* filename="planted.txt")"},
    {"raw_syscalls:sys_enter", "drops", "^app +[12][0-9] "},
    {"--sum ret", "files", "^app +2 +3000 "},
    {"syscall:read --of ret", "files", "^ *1025 \\.\\. 2048 +[2-9]"},
    {"--step 200", "files", "^ *1400 \\.\\. 1599 +[1-9]"},
    {"count 'sched:*'", "children", "^sched_process_fork +[3-9] "},
    {"--by stack", "requests", "do_nanosleep"},
    {"--of bytes", "disk", "^4 hits +avg 8192 "},
    {"vfs_open", "files", "app-917 .* path=/run/everyday/planted.txt"},
    {"page_fault_user", "leak", "^app +[1-9]"},

    {"'icmp*'", "drops", "^icmp_out_count +5 "},
    {"count 'tcp*'", "tcp", "^tcp_[a-z_0-9]+ +[1-9]"},
    {"trace vfs_read -p", "files", "app-917 .* vfs_read <-"},
    {"graph vfs_read --depth", "files", "vfs_read\\(\\) \\{"},
    {"vfs_read if duration > 1ms", "slow-read", "app-917 .* vfs_read: .* duration=[0-9]{5}"},
    {"p:out", "drops", "out: \\(icmp_out_count.*\n.*stack trace"},
    {"vfs_read $retval", "files", "app-917 .* ret=1500"},
    {"vfs_read%return", "files", "app-917 .* ret=1500"},
    {"fd=%di", "files", "app-917 .* libc:read: .* fd=0x3"},
    {"bytes > 4096", "disk", "app-917 .* RS 8192 "},
    {"list '*:*'", "", "^sched:sched_switch$"},
    {"zond clean", "", "nothing"},
    {"zond record", "tcp files", "^zond: saved [1-9][0-9]* events in trace.dat"},
    {"sched_switch --stack", "requests", "=> do_nanosleep"},
    {"--event sched_switch", "", "sched_switch: .* prev_pid=0 "},
    {"report trace.dat", "", "sched_switch: "},
    {"count -i", "", "^sched_switch +[1-9]"},
    {"list 'tcp*'", "", "^tcp_sendmsg$"},
    {"list 'sched:*'", "", "prev_comm"},
    {"zond doctor", "", "kprobes"},
    {"latency lock", "files", "Lock|no "},
    {"do_sys_openat2", "files", R"(app-917 .* filename="planted.txt" flags=0x8[0-9a-f]{4})"},
    {"./app:parse request", "requests", R"(app-917 .* path="/index.html")"},
    {"./app:*", "", "^./app:forgetful$"},
    {"./app:parse:*", "", "^./app:everyday.c:[0-9]+"},
    {"gc__start", "", "usdt:python3:gc__start: "},
};
// clang-format on

class Recipes : public EverydayTest {
 protected:
  std::set<std::string> lines() const {
    std::set<std::string> found;
    for (const char* page : {"docs/recipes.md", "docs/translation.md"}) {
      const std::string text = read_file(checkout_ / page);
      for (const std::string_view quoted : split(text, '`')) {
        if (quoted.starts_with("zond ")) found.emplace(quoted);
      }
    }
    return found;
  }

  static const Expectation* expectation_of(const std::string& line) {
    const auto* found = std::ranges::find_if(
        kExpectations, [&](const Expectation& known) { return contains(line, known.part_of_line); });
    return found != std::end(kExpectations) ? found : nullptr;
  }

  void prepare() {
    add_disk();
    shell("mkfifo kept");
  }

  // With a root, the tool of that root watches the same run.
  static void check(const std::string& line, const Expectation& expected, const std::string& root = "") {
    std::printf("$ %s\n", line.c_str());
    std::fflush(stdout);
    SCOPED_TRACE(line);
    const std::string verb(split_words(line).at(1));
    if (expected.steps == nullptr) {
      const Outcome plan = run_program(in_shell(replaced(line, "ADDR", "ffffffff81000000") + " --dry-run"));
      EXPECT_LE(plan.status, 1) << plan;
      found_in(plan, expected.output);
    } else if (includes(split_words("list report clean doctor"), verb) || contains(line, " -i ")) {
      found_in(succeeded(run_program(in_shell(line))), expected.output);
    } else if (contains(line, " -- ")) {
      const std::string command = replaced(line, "-- make", "-- ./app") + " " + expected.steps;
      found_in(succeeded(run_program(in_shell(command))), expected.output);
    } else {
      watch(line, expected, root);
    }
  }

 private:
  static void watch(const std::string& line, const Expectation& expected, const std::string& root) {
    const RunningApp app(expected.steps);
    std::optional<Process> tool;
    if (!root.empty()) start_tool(tool, root, app.with_pid(expected.tool));
    Fd kept_pipe;
    const Outcome outcome = app.watch(line, [&] {
      kept_pipe = Fd(::open("kept", O_RDWR | O_CLOEXEC));
      if (contains(line, "bash:")) shell("echo 'echo planted' | bash --norc -i");
      if (contains(line, "python3:")) shell("/usr/bin/python3 -Sc 'import gc; gc.collect()'");
    });
    const Words ours = found_in(succeeded(outcome), app.with_pid(expected.output));
    if (!tool) return;
    const std::string pattern = app.with_pid(expected.tool_output);
    // Some print only when they end, and others drop what they have not yet printed.
    for (int tenths = 0; tenths < 15 && !groups_of(pattern, tool->out()); ++tenths) usleep(100'000);
    EXPECT_THAT(found_in(tool->interrupt(), pattern), testing::UnorderedElementsAreArray(ours));
  }

  // Not all say when they are ready. By then each has a link, and sleeps or polls.
  static void start_tool(std::optional<Process>& tool, const std::string& root, std::string command) {
    command.insert(std::min(command.find(' '), command.size()), "-libbpf");
    tool.emplace(in_shell("chroot " + root + " stdbuf -oL " + command));
    const std::string process = "/proc/" + std::to_string(tool->pid());
    wait_until(command, [&] {
      if (!tool->is_running()) throw std::runtime_error(command + " has ended: " + tool->err());
      return groups_of("nanosleep|ep_poll|epoll", read_file(process + "/wchan")).has_value();
    });
  }

  static Outcome succeeded(Outcome outcome) {
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome;
  }
};

TEST_F(Recipes, EveryLineFindsWhatWasPlanted) {
  REQUIRES(Feature::btf, Feature::stock_modules, Feature::kprobe_session, !Feature::preempt_rt);
  TAKES_LONG();
  prepare();
  std::set<const Expectation*> used;
  for (const std::string& line : lines()) {
    const Expectation* expected = expectation_of(line);
    ASSERT_NE(expected, nullptr) << line;
    used.insert(expected);
    if (groups_of("-i trace.dat|report trace.dat", line)) zond({"record", "sched:*", "-a", "--", "sleep", "0.1"});
    check(line, *expected);
  }
  for (const Expectation& known : kExpectations) EXPECT_TRUE(used.contains(&known)) << known.part_of_line;
}

TEST_F(Recipes, LibbpfToolsSeeTheSame) {
  REQUIRES(Feature::btf, Feature::stock_modules, Feature::kprobe_session, !Feature::preempt_rt);
  TAKES_LONG();
  const std::string root = mount_peers();
  SKIP_WITHOUT_PEERS(root);
  shell("ln -s /proc/1/root/lib/x86_64-linux-gnu/libc.so.6 libc; ln -s /proc/1/root/bin/bash bash");
  afterwards("echo 0 > events/bpf_trace/enable");  // One of them leaves it on.
  prepare();
  std::set<const Expectation*> compared;
  for (const std::string& line : lines()) {
    const Expectation& expected = *expectation_of(line);
    if (expected.tool != nullptr && compared.insert(&expected).second) check(line, expected, root);
  }
  EXPECT_GE(compared.size(), 20U);
}

}  // namespace
}  // namespace zond
