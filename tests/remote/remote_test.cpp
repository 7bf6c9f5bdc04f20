#include <netinet/in.h>
#include <pty.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <set>

#include "base/file.h"
#include "base/strings.h"
#include "base/units.h"
#include "remote/board.h"
#include "write_file.h"

namespace zond {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

Words getppid_command(int times) { return {"--", "/opt/probed", "getppid", std::to_string(times)}; }

void expect_small(const std::string& agent_status) {
  const uint64_t kibibytes = parse_number(split_words(value_after(agent_status, "VmHWM:")).at(0)).value();
  std::printf("the agent's peak: %lu KiB resident\n", kibibytes);
  EXPECT_LT(kibibytes * kKibibyte, 8'000'000U);
}

// A port of this machine that is ours, and where nobody listens.
class ClosedPort {
 public:
  ClosedPort() {
    socklen_t size = sizeof address_;
    EXPECT_EQ(::bind(socket_.get(), reinterpret_cast<sockaddr*>(&address_), size), 0);
    ::getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&address_), &size);
  }
  std::string host() const { return "127.0.0.1:" + std::to_string(ntohs(address_.sin_port)); }

 private:
  Fd socket_{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  sockaddr_in address_{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
};

// Runs the program on a terminal, and types the next answer after each prompt.
Outcome run_on_terminal(Words words, const std::string& prompt, const Words& answers) {
  int terminal = -1;
  const pid_t child = ::forkpty(&terminal, nullptr, nullptr, nullptr);
  if (child == 0) {
    std::vector<char*> arguments;
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    ::alarm(120);
    ::execv(arguments[0], arguments.data());
    ::_exit(127);
  }
  Outcome outcome;
  auto answer = answers.begin();
  for (char c = 0; ::read(terminal, &c, 1) == 1;) {
    outcome.out += c;
    if (answer != answers.end() && outcome.out.ends_with(prompt)) try_write_all(terminal, *answer++);
  }
  ::waitpid(child, &outcome.status, 0);
  ::close(terminal);
  return outcome;
}

class Remote : public Board {
 protected:
  // The check at which doctor gave up.
  static Json failed_check(const Words& target) { return zond({"doctor", "--json"}, target, 1).rows("check").back(); }

  static std::string agent_check() { return zond({"doctor", "--json"}).only("check", "agent")["detail"]; }

  static std::string agent_status() { return on_target("cat /proc/$(pidof zond-agent)/status"); }

  static void install_script(const std::string& path, const std::string& script) {
    on_target("mkdir -p $(dirname " + path + "); echo " + shell_quote("#!/bin/sh\n" + script) + " >" + path +
              "; chmod 755 " + path);
  }

  // Returns once hits are arriving.
  static std::unique_ptr<Process> start_ticking(const Words& target, const Words& more = {}) {
    auto process = std::make_unique<Process>(zond_words(
        Words{"trace", "--json", getppid_function(), "--returns"} + more + Words{"--", "/opt/probed", "tick"}, target));
    process->wait_for("duration_ns");
    return process;
  }
};

TEST_P(Remote, CountsEveryCall) {
  const Outcome outcome = zond(Words{"count", "--json", getppid_function()} + getppid_command(1000));
  EXPECT_EQ(outcome.only("count")["hits"], 1000);
  EXPECT_GT(outcome.only("count")["total_ns"], 0);
  EXPECT_EQ(outcome.only("summary")["lost"], 0);
}

TEST_P(Remote, TracesArgumentsAndResults) {
  const std::string path = board() == "armhf" ? "%r1" : "$arg2";
  const Outcome outcome =
      zond({"trace", "--json", "do_sys_openat2 path=+0(" + path + "):ustring $retval if path ~ \"/no/*\"", "--",
            "/opt/probed", "calls"});
  const Json event = outcome.only("event");
  EXPECT_EQ(event["comm"], "probed");
  EXPECT_EQ(event["fields"]["path"], "/no/such/file");
  EXPECT_EQ(event["fields"]["ret"], -ENOENT);
}

TEST_P(Remote, GraphsCalls) {
  ONLY_ON_HOSTS("openssh arm64 armhf", "no part of it depends on the server");
  const Outcome outcome =
      zond(Words{"graph", "--json", "--depth", "2", getppid_function(), "do_filp_open"} + getppid_command(3));
  EXPECT_EQ(outcome.rows("call", getppid_function()).size(), 3U) << outcome;
  // The 32-bit kernel's tracer leaves out the one call that getppid ends with, so the loader's opens show nesting.
  const std::vector<Json> callees = outcome.rows("call", "path_openat");
  ASSERT_GE(callees.size(), 2U) << outcome;
  EXPECT_EQ(callees[0]["depth"], 1);
}

TEST_P(Remote, ReadsAProgramsArgumentsByTheCallingConvention) {
  const Outcome outcome = zond({"trace", "--json", "/opt/probed:mix $args $retval", "usdt:/opt/probed:probed:announced",
                                "syscall:openat", "--", "/opt/probed", "calls"});
  const std::vector<Json> calls = outcome.rows("event", "/opt/probed:mix");
  ASSERT_EQ(calls.size(), 3U) << outcome;
  EXPECT_EQ(calls[2]["fields"],
            Json({{"small", -3}, {"wide", 0x300000006}, {"text", "text"}, {"last", 30}, {"ret", -30}}));
  EXPECT_EQ(outcome.only("event", "usdt:/opt/probed:probed:announced")["fields"],
            Json({{"arg1", 5}, {"arg2", -42}, {"arg3", 7}}));
  const Json open = outcome.rows("event", "syscall:openat").back()["fields"];
  EXPECT_EQ(open["filename"], "/no/such/file");
  EXPECT_EQ(open["dfd"], -100);
  EXPECT_EQ(open["ret"], -ENOENT);
}

TEST_P(Remote, PairsRecursiveCallsWithTheirResults) {
  ONLY_ON_HOSTS("arm64 armhf", "the guest tests cover x86-64");
  const Outcome outcome = zond({"trace", "--json", "/opt/probed:nest depth $retval", "--", "/opt/probed", "calls"});
  const std::vector<Json> calls = outcome.rows("event");
  EXPECT_EQ(calls.size(), 5U) << outcome;
  for (const Json& call : calls) EXPECT_EQ(call["fields"]["ret"], call["fields"]["depth"]) << outcome;
}

TEST_P(Remote, FollowsATailCallIntoALibraryUnlessThatIsThumbCode) {
  ONLY_ON_HOSTS("arm64 armhf", "the guest tests cover x86-64");
  const Outcome outcome = zond({"trace", "--json", "/opt/probed:length $retval", "--", "/opt/probed", "calls"});
  const Json result = outcome.only("event")["fields"]["ret"];
  if (board() == "arm64") {
    EXPECT_EQ(result, 7) << outcome;
  } else {
    EXPECT_EQ(result, nullptr) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr("counted, but not timed"));
  }
}

TEST_P(Remote, RefusesThumbCode) {
  ONLY_ON_HOSTS("armhf", "only it has any");
  EXPECT_THAT(zond({"count", "/opt/probed:usual", "--", "/opt/probed", "calls"}, on(), 1).err, HasSubstr("Thumb code"));
}

TEST_P(Remote, TakesNamesForAStrippedProgramFromTheSysroot) {
  ONLY_ON_HOSTS("arm64", "no part of it depends on the board");
  upload(built("programs/probed-arm64-stripped"), "/opt/stripped");
  const Words trace = {"trace", "--json", "./../opt/stripped:mix last", "--", "/opt/stripped", "calls"};
  zond(trace, on(), 1);
  // The folder has it under another name, among builds for other machines.
  const Outcome outcome = zond(trace, on() + Words{"--sysroot", built("programs")});
  EXPECT_EQ(outcome.rows("event").at(1)["fields"]["last"], 20);
}

TEST_P(Remote, UnwindsAProgramsStack) {
  ONLY_ON_HOSTS("openssh arm64", "32-bit ARM programs have no .eh_frame");
  const Outcome outcome = zond({"trace", "--json", "--user-stack", "/opt/probed:mix", "--", "/opt/probed", "calls"});
  const auto stack = outcome.rows("event").at(0)["user_stack"].get<Words>();
  EXPECT_THAT(stack, AllOf(Contains(StartsWith("mix")), Contains(StartsWith("main")))) << outcome;
}

TEST_P(Remote, RecordsWhatThisMachineCanReadLater) {
  const std::string file = scratch("board.dat");
  zond(Words{"record", "sched:sched_process_exit", getppid_function(), "-o", file} + getppid_command(500));
  const Outcome counts = zond({"count", "--json", "-i", file}, {});
  EXPECT_EQ(counts.rows("count").at(0)["hits"], 500);
  EXPECT_EQ(counts.only("count", "sched_process_exit")["hits"], 1);
  EXPECT_THAT(shell("trace-cmd report " + shell_quote(file)), HasSubstr("comm=probed"));
}

TEST_P(Remote, CountsOnSeveralTargetsAndGoesOnWithoutOneThatFails) {
  ONLY_ON_HOSTS("openssh", "its guest has two servers");
  const ClosedPort closed;
  write_file(scratch("hosts"), "# the board twice\r\nopenssh\r\n\r\n dropbear # again\r\n");
  const Words targets = {"--hosts", scratch("hosts"), on()[2], on()[3]};
  const Words count = Words{"count", getppid_function()};
  const Outcome outcome = zond(count + Words{"--json", "--on", closed.host()} + getppid_command(40), targets, 1);
  std::map<Json, int> hits;
  for (const Json& row : outcome.rows("count")) hits[row.at("host")] = row["hits"];
  EXPECT_EQ(hits, (std::map<Json, int>{{"openssh", 40}, {"dropbear", 40}, {nullptr, 80}}));
  EXPECT_EQ(outcome.rows("summary").size(), 2U);
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("zond: " + closed.host() + ": no route"), HasSubstr("1 of 3 targets failed")));

  const Outcome table = zond(count + Words{"--save", scratch("each.dat")} + getppid_command(7), targets);
  EXPECT_THAT(split(table.out, '\n'),
              ElementsAre(ContainsRegex("^Host +Function +Hit"), ContainsRegex("^openssh .*id +7 "),
                          ContainsRegex("^dropbear .*id +7 "), ContainsRegex("^.total. .*id +14 ")));
  EXPECT_EQ(zond({"count", "--json", "-i", scratch("each.dropbear.dat")}, {}).only("count")["hits"], 7);
}

TEST_P(Remote, StopsSeveralTargetsAtASignal) {
  ONLY_ON_HOSTS("openssh", "its guest has two servers");
  const auto process = start_ticking(on() + Words{"--on", "dropbear"});
  process->wait_for(R"({"type":"event","host":"dropbear",)");
  process->wait_for(R"({"type":"event","host":"root@openssh",)");
  process->signal(SIGTERM);
  const Outcome outcome = process->finish();
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.rows("summary").size(), 2U);
}

TEST_P(Remote, FindsBinariesAndTracepointsInTenRoundTrips) {
  ONLY_ON_HOSTS("arm64", "it has no ld.so.cache, which makes for the longest search");
  for (const char* probe : {"libc:usleep", "sched:sched_switch", "syscall:getppid"}) {
    std::filesystem::remove_all(scratch("cache"));
    on_target("rm -rf /var/tmp/.zond-agent");
    Process process(zond_words({"trace", "--json", probe, "--", "/opt/probed", "tick"}, relayed()));
    process.wait_for(R"("type":"event")");
    std::printf("%s: %zu round trips\n", probe, link_use().round_trips);
    EXPECT_LE(link_use().round_trips, 10U) << probe;
    EXPECT_EQ(process.interrupt().status, 0);
  }
}

TEST_P(Remote, RelaysTheCommandsOutputAndStatusAndKeepsItsWords) {
  ONLY_ON_HOSTS("openssh armhf", "one of each server is enough");
  const std::string word = "a b; $(touch /opt/run) `x` '\"\\\n*";
  const Outcome outcome = zond({"trace", getppid_function() + " if common_pid == 1", "--", "sh", "-c",
                                R"(cat; printf %s "$1"; seq 30000; echo trouble >&2; exit 7)", "sh", word},
                               on(), 7);
  EXPECT_EQ(outcome.out, word + shell("seq 30000"));
  EXPECT_THAT(outcome.err, StartsWith("trouble\n"));
}

TEST_P(Remote, UndoesEverythingAndKeepsTheRecordingWhenSshIsKilled) {
  const auto process = start_ticking(on(), {"--save", scratch("cut.dat")});
  expect_small(agent_status());
  ::kill(children_of(process->pid()).at(0), SIGKILL);
  const Outcome outcome = process->finish();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("lost the link to root@" + host()));
  wait_until("the target to undo", [&] { return is_as_before(); });
  EXPECT_EQ(on_target("pidof probed; true"), "");
  EXPECT_EQ(zond({"report", "--json", scratch("cut.dat")}, {}).rows("event"), outcome.rows("event"));
}

TEST_P(Remote, BothEndsGiveUpOnASilentLink) {
  ONLY_ON_HOSTS("armhf", "it takes 15 s");
  const auto process = start_ticking(on());
  const pid_t ssh = children_of(process->pid()).at(0);
  // With zond stopped too, nothing closes the connection: the target must notice by itself.
  process->signal(SIGSTOP);
  ::kill(ssh, SIGSTOP);
  const uint64_t silent_since = monotonic_ns();
  const auto other = start_ticking(on());
  ::kill(children_of(other->pid()).at(0), SIGSTOP);
  other->wait_for("it has been silent for 15 s");
  EXPECT_EQ(other->finish().status, 1);
  wait_until("the target to undo", [&] { return is_as_before(); });
  EXPECT_GT(monotonic_ns() - silent_since, 15 * kSecond);
  ::kill(ssh, SIGKILL);
}

TEST_P(Remote, SweepsUpAfterAKilledAgent) {
  ONLY_ON_HOSTS("openssh", "no part of it depends on the board");
  const auto process = start_ticking(on());
  on_target("kill -9 $(pidof zond-agent probed)");
  EXPECT_THAT(process->finish().err, HasSubstr("zond-agent on root@openssh ended unexpectedly"));
}

TEST_P(Remote, SavesARingWhoseAgentIsKilledAndSaysWhenItIsGoneWithTheLink) {
  ONLY_ON_HOSTS("openssh", "no part of it depends on the board");
  const Words record = zond_words({"record", getppid_function(), "--ring", "1M", "-o", scratch("ring.dat")}, on());
  Process orphaned(record);
  orphaned.wait_for("saves it now");
  on_target("/opt/probed getppid 25; kill -9 $(pidof zond-agent)");
  EXPECT_THAT(orphaned.finish().err, HasSubstr("another agent has stopped the ring, and it is saved"));
  const Words count = {"count", "--json", "--comm", "probed", "-i", scratch("ring.dat")};
  EXPECT_EQ(zond(count, {}).only("count")["hits"], 25);

  Process cut_off(record);
  cut_off.wait_for("saves it now");
  ::kill(children_of(cut_off.pid()).at(0), SIGKILL);
  EXPECT_THAT(cut_off.finish().err, HasSubstr("the ring is gone, and nothing of it was saved"));
  wait_until("the target to undo", [&] { return is_as_before(); });
  EXPECT_EQ(zond(count, {}).only("count")["hits"], 25);
}

TEST_P(Remote, LeavesItsOwnTrafficOutAndEndsAtCtrlC) {
  ONLY_ON_HOSTS("openssh dropbear", "no part of it depends on the board");
  Process process(zond_words({"trace", "--json", "tcp_sendmsg"}, on()));
  process.wait_for("zond: capturing");
  const std::string other_session = on_target("echo $PPID");
  process.wait_for("\"tid\":" + other_session + ",");
  const std::string status = agent_status();
  const std::string own_session = on_target("p=" + std::string(value_after(status, "Pid:")) +
                                            "; while ! grep -qE 'sshd|dropbear' /proc/$p/comm; do "
                                            "p=$(sed -n 's/^PPid:.//p' /proc/$p/status); done; echo $p");
  const Outcome outcome = process.interrupt();
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, Not(HasSubstr("\"tid\":" + own_session + ",")));
}

TEST_P(Remote, StartsInTenRoundTripsAndCachesUntilAModuleLoads) {
  ONLY_ON_HOSTS("arm64", "it has a module to load");
  afterwards("rmmod dummy");
  const auto first_event = [&] {
    const auto process = start_ticking(relayed());
    const LinkUse use = link_use();
    expect_small(agent_status());
    EXPECT_EQ(process->interrupt().status, 0);
    std::printf("%zu round trips, %zu bytes in, %zu out\n", use.round_trips, use.from_target, use.to_target);
    return use;
  };
  on_target("rm -rf /var/tmp/.zond-agent");
  const LinkUse cold = first_event();
  EXPECT_LE(cold.round_trips, 10U);
  EXPECT_GT(cold.to_target, 100'000U);
  const LinkUse warm = first_event();
  EXPECT_LT(warm.round_trips, cold.round_trips);
  EXPECT_LT(warm.from_target, cold.from_target / 20);
  EXPECT_LT(warm.to_target, 20'000U);

  zond({"list", "dummy_xmit"}, relayed(), 1);
  on_target("insmod /dummy.ko");
  EXPECT_EQ(zond({"list", "dummy_xmit"}, relayed()).out, "dummy_xmit\n");
}

TEST_P(Remote, ASlowLinkCostsCountedEventsAndNoMemory) {
  ONLY_ON_HOSTS("dropbear", "no part of it depends on the board");
  TAKES_LONG_ON_A_BOARD();
  const Words count = {"count", "--json", "--engine", "graph", "-b", "64K", getppid_function()};
  zond({"list", getppid_function()}, relayed());
  EXPECT_EQ(zond(count + getppid_command(100), relayed()).only("count")["hits"], 100);
  EXPECT_EQ(link_use().compressed_pages, 0U);

  // That is 10 MB of pages. It must be well over the 2 MB that ssh takes in before the agent feels the slow link.
  afterwards("rm /opt/status");
  const Outcome outcome =
      zond(count + Words{"--", "sh", "-c", "/opt/probed getppid 150000; cat /proc/$PPID/status >/opt/status"},
           relayed(300'000));
  const uint64_t lost = outcome.only("summary")["lost"];
  const uint64_t hits = outcome.only("count")["hits"];
  EXPECT_GT(lost, 0U);
  EXPECT_NEAR(2.0 * hits + lost, 300000, 500);  // A call is two events, and a gap can fall between them.
  EXPECT_GT(link_use().compressed_pages, 0U);
  expect_small(on_target("cat /opt/status"));
}

TEST_P(Remote, FindsAPlaceForTheAgent) {
  const std::string detail = agent_check();
  if (board() == "armhf") {
    EXPECT_EQ(detail, "sent to /proc/self/fd/5/zond-agent");
    return;
  }
  const std::string folder = (board() == "arm64" ? "/var/tmp" : "/dev/shm") + std::string("/.zond-agent");
  EXPECT_THAT(detail, HasSubstr(folder));
  EXPECT_EQ(on_target("stat -c '%u %a' " + folder), "0 700");
  EXPECT_LE(parse_number(on_target("wc -c <" + folder + "/zond-agent")).value(), 1'500'000U);
}

TEST_P(Remote, NeverRunsAnAgentThatWasChangedOrIsSomeoneElses) {
  ONLY_ON_HOSTS("openssh", "no part of it depends on the board");
  afterwards("rm -rf /dev/shm/.zond-agent /tmp/.zond-agent");
  const std::string agent = "/dev/shm/.zond-agent/zond-agent";
  install_script(agent, "touch /opt/was-run");
  EXPECT_EQ(agent_check(), "sent to " + agent);
  EXPECT_EQ(agent_check(), "kept at " + agent);
  on_target("chown plain /dev/shm/.zond-agent");
  EXPECT_EQ(agent_check(), "sent to /tmp/.zond-agent/zond-agent");
  on_target("test ! -e /opt/was-run");
}

TEST_P(Remote, UsesAnInstalledAgentWhoseProtocolFits) {
  ONLY_ON_HOSTS("openssh", "its root can be written");
  afterwards("rm /usr/local/sbin/zond-agent");
  install_script("/usr/local/sbin/zond-agent", "echo 0");
  EXPECT_THAT(agent_check(), HasSubstr("/.zond-agent/"));
  upload(built("zond-agent"), "/usr/local/sbin/zond-agent");
  EXPECT_EQ(agent_check(), "installed at /usr/local/sbin/zond-agent");
}

TEST_P(Remote, SaysHowToGetAMissingAgent) {
  ONLY_ON_HOSTS("arm64", "it needs an agent from a cross compiler");
  std::filesystem::copy_file(built("zond"), scratch("zond"));
  const Outcome outcome = run_program(Words{scratch("zond"), "clean"} + on());
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("no agent for arm64"), HasSubstr("g++-aarch64-linux-gnu")));
}

TEST_P(Remote, UsesSudoPastAChattyProfileAndRunsTheCommandAsTheLogin) {
  ONLY_ON_HOSTS("openssh", "it has sudo");
  const Outcome outcome = zond(
      {"count", "--json", getppid_function(), "--", "sh", "-c", "id -un; pwd; /opt/probed getppid 9"}, on("sudoer"));
  EXPECT_EQ(outcome.only("count")["hits"], 10);  // One is the shell's.
  EXPECT_EQ(outcome.err, "sudoer\n/run/home/sudoer\n");
}

TEST_P(Remote, LeavesItsOwnTrafficOutBehindASudoThatLogsIt) {
  ONLY_ON_HOSTS("openssh", "it has sudo");
  on_target("echo 'Defaults log_output, log_input, use_pty, iolog_dir=/opt/sudo-io' >>/etc/sudoers");
  afterwards("sed -i '/log_output/d' /etc/sudoers; rm -r /opt/sudo-io");
  const Outcome outcome =
      zond({"trace", "--json", "vfs_write", "--all", "--", "sh", "-c", "echo >/dev/null; sleep 1"}, on("sudoer"));
  std::set<std::string> writers;
  for (const Json& event : outcome.rows("event")) writers.insert(event["comm"].get<std::string>());
  EXPECT_THAT(writers, AllOf(Contains("sh"), Not(Contains("sudo")), Not(Contains("sshd"))));
}

TEST_P(Remote, IgnoresWhatTheSshConfigMeansForLogins) {
  ONLY_ON_HOSTS("dropbear", "no part of it depends on the server");
  const ClosedPort taken;
  const std::string config = scratch("login_config");
  write_file(config,
             "IgnoreUnknown UseKeychain\nUseKeychain yes\nStdinNull yes\nSessionType none\nRequestTTY force\n"
             "ForkAfterAuthentication yes\nRemoteCommand true\nExitOnForwardFailure yes\nLocalForward " +
                 taken.host() + " " + taken.host() + "\nPermitLocalCommand yes\nLocalCommand touch " + scratch("ran") +
                 "\nInclude " + std::getenv("BOARD_SSH_CONFIG") + "\n");
  const Words target = {"--on", host(), "--ssh-option", "-F " + config};
  EXPECT_EQ(zond(Words{"count", "--json", getppid_function()} + getppid_command(9), target).only("count")["hits"], 9);
  EXPECT_FALSE(file_exists(scratch("ran")));
}

TEST_P(Remote, GivesAnOldSshOnlyTheOptionsThatItKnows) {
  ONLY_ON_HOSTS("dropbear", "no part of it depends on the server");
  std::filesystem::create_directory(scratch("old"));
  write_file(scratch("old/ssh"), "#!/bin/sh\ncase $* in *StdinNull* | *SessionType*) exit 255 ;; esac\nexec " +
                                     std::string(trim(shell("command -v ssh"))) + " \"$@\"\n");
  std::filesystem::permissions(scratch("old/ssh"), std::filesystem::perms::owner_all);
  write_file(scratch("old/config"),
             "RemoteCommand true\nInclude " + std::string(std::getenv("BOARD_SSH_CONFIG")) + "\n");
  const Outcome outcome =
      run_program(Words{"env", "PATH=" + scratch("old") + ":" + std::getenv("PATH")} +
                  zond_words({"doctor"}, {"--on", host(), "--ssh-option", "-F " + scratch("old/config")}));
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST_P(Remote, AsksForSudosPasswordOnATerminal) {
  ONLY_ON_HOSTS("openssh", "it has sudo");
  // At the second prompt, which is the command's, Ctrl-C must end the capture and not the link.
  const Outcome outcome =
      run_on_terminal(zond_words({"count", "--csv", getppid_function(), "--", "sh", "-c",
                                  "/opt/probed getppid 76; printf 'on typist@openssh: '; exec sleep 100"},
                                 on("typist")),
                      "on typist@openssh: ", {"wrong\n", "secret\n", "\x03"});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("Sorry, try again"), HasSubstr("getppid,,77,"), Not(HasSubstr("secret"))));
}

TEST_P(Remote, DoctorTellsApartWhatIsInTheWay) {
  ONLY_ON_HOSTS("openssh", "it has the users and tools for each case");
  const auto fails_at = [](const Words& target, const std::string& stage, const std::string& detail) {
    const Json check = failed_check(target);
    EXPECT_EQ(check["name"], stage) << check;
    EXPECT_THAT(check["detail"].get<std::string>(), HasSubstr(detail));
  };
  const ClosedPort closed;
  fails_at({"--on", closed.host(), on()[2], on()[3]}, "connection", "no route to 127.0.0.1");
  fails_at(on("stranger"), "login", "refused the login");
  fails_at(on("typist"), "sudo", "wants a password, and there is no terminal");
  fails_at({"--via", "no-such-program"}, "connection", "cannot run no-such-program");
  fails_at({"--via", "true"}, "connection", "ran no shell");

  install_script("/opt/mips/uname", "echo mips64");
  fails_at(via("env PATH=/opt/mips:/usr/bin"), "architecture", "mips64");
  install_script("/opt/jail", R"(umount /sys/kernel/tracing; exec setpriv --bounding-set -sys_admin "$@")");
  fails_at(via("unshare -m /opt/jail"), "tracefs", "tracefs is not mounted, and cannot be");
}

TEST_P(Remote, DoctorSeesThatThereIsNoSudo) {
  ONLY_ON_HOSTS("armhf", "it has none");
  EXPECT_EQ(failed_check(on("plain"))["detail"], "plain on plain@armhf is not root, and there is no sudo");
}

INSTANTIATE_TEST_SUITE_P(On, Remote, testing::ValuesIn(board_hosts()), [](const auto& info) { return info.param; });

}  // namespace
}  // namespace zond
