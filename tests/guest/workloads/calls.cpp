// calls STEP...: does each step in turn. Nothing else in a guest calls getppid, so its counts are exact.
#include <fcntl.h>
#include <linux/bpf.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "steps.h"

namespace {

void call_getppid(long times) {
  for (long i = 0; i < times; ++i) ::syscall(SYS_getppid);
}

void move_to(pid_t thread, long cpu) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(cpu, &set);
  if (::sched_setaffinity(thread, sizeof set, &set) != 0) std::abort();
}

void sleep_ms(long milliseconds) {
  const timespec time{milliseconds / 1000, milliseconds % 1000 * 1'000'000};
  ::syscall(SYS_nanosleep, &time, nullptr);
}

// Each call of sched_setaffinity begins on one CPU and returns on the other.
void hop(long times) {
  for (long i = 0; i < times; ++i) move_to(0, 1 - ::sched_getcpu());
}

// Adding an epoll set to another makes the kernel walk the chain below it by recursion.
void nest_epoll(long depth) {
  int inner = ::epoll_create1(0);
  for (long i = 0; i < depth; ++i) {
    const int outer = ::epoll_create1(0);
    epoll_event event{.events = EPOLLIN};
    if (::epoll_ctl(outer, EPOLL_CTL_ADD, inner, &event) != 0) std::abort();
    inner = outer;
  }
}

void in_child(long times) {
  const pid_t child = ::fork();
  if (child == 0) {
    call_getppid(times);
    ::_exit(0);
  }
  ::waitpid(child, nullptr, 0);
}

void in_children(long count) {
  for (long i = 0; i < count; ++i) in_child(1);
}

void time_getppid(long times) {
  const auto start = std::chrono::steady_clock::now();
  call_getppid(times);
  const std::chrono::nanoseconds took = std::chrono::steady_clock::now() - start;
  std::printf("ns per call: %ld\n", static_cast<long>(took.count() / times));
}

void call_together(long times_in_all) {
  constexpr int kThreads = 4;
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (int i = 0; i < kThreads; ++i) threads.emplace_back(call_getppid, times_in_all / kThreads);
  for (std::thread& thread : threads) thread.join();
}

void sleep_together(long count) {
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (long i = 0; i < count; ++i) threads.emplace_back(sleep_ms, 1000);
  for (std::thread& thread : threads) thread.join();
}

// One thread holds both ends, so neither waits for the other to start.
void send_over_loopback(long port) {
  const sockaddr_in loopback{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const auto* address = reinterpret_cast<const sockaddr*>(&loopback);
  const int listener = ::socket(AF_INET, SOCK_STREAM, 0);
  const int client = ::socket(AF_INET, SOCK_STREAM, 0);
  if (::bind(listener, address, sizeof loopback) != 0 || ::listen(listener, 1) != 0) std::abort();
  if (::connect(client, address, sizeof loopback) != 0) std::abort();
  const int server = ::accept(listener, nullptr, nullptr);
  char byte = 'x';
  if (::write(client, &byte, 1) != 1 || ::read(server, &byte, 1) != 1) std::abort();
  for (const int end : {client, server, listener}) ::close(end);
}

// While the kernel updates a map, it runs no program of a kprobe or a multi link on that CPU.
void update_bpf_map(long times) {
  bpf_attr attributes;
  std::memset(&attributes, 0, sizeof attributes);
  attributes.map_type = BPF_MAP_TYPE_ARRAY;
  attributes.key_size = attributes.value_size = sizeof(int);
  attributes.max_entries = 1;
  const long map = ::syscall(SYS_bpf, BPF_MAP_CREATE, &attributes, sizeof attributes);
  const int zero = 0;
  std::memset(&attributes, 0, sizeof attributes);
  attributes.map_fd = map;
  attributes.key = attributes.value = reinterpret_cast<uintptr_t>(&zero);
  for (long i = 0; i < times; ++i) {
    if (::syscall(SYS_bpf, BPF_MAP_UPDATE_ELEM, &attributes, sizeof attributes) != 0) std::abort();
  }
}

// Calls with every mix of some arguments, for conditions to choose among.
void call_with_varied_arguments() {
  const int directory = ::open("/etc", O_RDONLY);
  for (const std::string path : {"/dev/null", "/dev/zero", "/dev/nul", "/etc/passwd", "passwd", "", "/no/such[1]"}) {
    for (const int flags : {O_RDONLY, O_WRONLY | O_CLOEXEC, O_DIRECTORY}) {
      for (const int base : {AT_FDCWD, directory, -7}) {
        const int file = ::openat(base, path.c_str(), flags);
        for (const long offset : {-5L, 3L, 1L << 40}) ::lseek(file, offset, flags == O_RDONLY ? SEEK_SET : SEEK_CUR);
        ::close(file);
      }
    }
    ::prctl(PR_SET_NAME, path.empty() ? "calls" : path.c_str());
  }
}

void wait_for_file(const std::string& path) {
  std::puts("waiting");
  std::fflush(stdout);
  while (::access(path.c_str(), F_OK) != 0) ::usleep(20'000);
}

void take_step(std::string_view name, const std::string& argument) {
  const long number = std::atol(argument.c_str());
  if (name == "getppid") return call_getppid(number);
  if (name == "thread") return std::thread(call_getppid, number).join();
  if (name == "flood") return call_together(number);
  if (name == "child") return in_child(number);
  if (name == "children") return in_children(number);
  if (name == "time") return time_getppid(number);
  if (name == "cpu") return move_to(0, number);
  if (name == "hop") return hop(number);
  if (name == "sleep") return sleep_ms(number);
  if (name == "sleepers") return sleep_together(number);
  if (name == "epoll") return nest_epoll(number);
  if (name == "tcp") return send_over_loopback(number);
  if (name == "close") return void(::close(static_cast<int>(number)));
  if (name == "name") return void(::prctl(PR_SET_NAME, argument.c_str()));
  if (name == "map_updates") return update_bpf_map(number);
  if (name == "varied") return call_with_varied_arguments();
  if (name == "wait") return wait_for_file(argument);
  if (name == "exit") std::exit(static_cast<int>(number));
  std::fprintf(stderr, "calls: unknown step %s\n", std::string(name).c_str());
  std::exit(2);
}

}  // namespace

int main(int argc, char** argv) { take_steps(argc, argv, take_step); }
