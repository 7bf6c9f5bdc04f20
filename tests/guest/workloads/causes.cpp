// causes STEP...: plants something for hist, watch:, latency and why to find. A step is NAME=N or NAME=N,M.
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <thread>

#include "steps.h"

extern "C" {
alignas(8) volatile short watched = 0;
[[gnu::retain]] volatile long watched_array[4];

[[gnu::noipa]] void store_watched(long times) {
  for (long i = 1; i <= times; ++i) watched = static_cast<short>(i);
}

[[gnu::noipa]] void load_watched(long times) {
  for (long i = 0; i < times; ++i) static_cast<void>(+watched);
}

[[gnu::noipa]] void* take_memory(size_t size) {
  void* volatile memory = std::malloc(size);
  return memory;
}
}

namespace {

using Clock = std::chrono::steady_clock;

void require(bool is_true) {
  if (!is_true) std::abort();
}

// To descriptor 77, which nothing else in a guest writes to.
void write_bytes(long times, long size) {
  static const int kSink = ::dup2(::open("/dev/null", O_WRONLY), 77);
  static char bytes[1 << 20];
  for (long i = 0; i < times; ++i) require(::write(kSink, bytes, size) == size);
}

void become_real_time(const char* name, int priority) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(1, &cpus);
  const sched_param parameters{priority};
  require(::prctl(PR_SET_NAME, name) == 0 && ::sched_setaffinity(0, sizeof cpus, &cpus) == 0 &&
          ::sched_setscheduler(0, SCHED_FIFO, &parameters) == 0);
}

// The sleeper outranks this thread until it blocks. Then this thread outranks it, wakes it, and keeps their CPU.
void hog(long milliseconds) {
  int wake[2];
  int ready[2];
  require(::pipe(wake) == 0 && ::pipe(ready) == 0);
  become_real_time("hog", 5);
  char byte = 0;
  std::thread sleeper([&] {
    char own = 0;
    become_real_time("sleeper", 10);
    require(::write(ready[1], &own, 1) == 1 && ::read(wake[0], &own, 1) == 1);
  });
  require(::read(ready[0], &byte, 1) == 1);
  become_real_time("hog", 50);
  require(::write(wake[1], &byte, 1) == 1);
  for (const auto end = Clock::now() + std::chrono::milliseconds(milliseconds); Clock::now() < end;) continue;
  sleeper.join();
}

int bound_socket(sockaddr_in& address) {
  const int socket = ::socket(AF_INET, SOCK_DGRAM, 0);
  socklen_t length = sizeof address;
  address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  require(::bind(socket, reinterpret_cast<sockaddr*>(&address), length) == 0 &&
          ::getsockname(socket, reinterpret_cast<sockaddr*>(&address), &length) == 0);
  return socket;
}

// Each datagram to our own socket takes one NET_RX softirq.
void send_to_self(long times) {
  sockaddr_in address{};
  const int socket = bound_socket(address);
  char byte = 0;
  for (long i = 0; i < times; ++i) {
    require(::sendto(socket, &byte, 1, 0, reinterpret_cast<sockaddr*>(&address), sizeof address) == 1 &&
            ::recv(socket, &byte, 1, 0) == 1);
  }
}

// Six calls fail, each for a reason of its own, in a folder that they leave as it was.
void fail_calls() {
  require(::mkdir("/dev/shm/why", 0700) == 0 && ::chdir("/dev/shm/why") == 0 && ::mkdir("a", 0700) == 0 &&
          ::mkdir("b", 0700) == 0);
  require(::mount("a", "b", nullptr, MS_MOVE, nullptr) != 0);
  require(::rmdir("/dev/shm/why") != 0);
  require(::mkdir("a", 0700) != 0);
  require(::pwrite(::open("/dev/full", O_WRONLY), "x", 1, 0) < 0);
  sockaddr_in address{};
  bound_socket(address);
  require(::bind(::socket(AF_INET, SOCK_DGRAM, 0), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0);
  // The first walk of this path ends in ECHILD, which the kernel handles by walking again.
  require(::chdir("/proc/self/cwd/missing") != 0);
  require(::rmdir("a") == 0 && ::rmdir("b") == 0 && ::rmdir("/dev/shm/why") == 0);
}

// Prints the nanoseconds for each call, in the fastest of five rounds. Over 8 pieces take the kernel one kmalloc.
void time_calls(long times) {
  const int sink = ::open("/dev/null", O_WRONLY);
  const iovec pieces[40] = {};
  Clock::duration best = Clock::duration::max();
  for (int round = 0; round < 5; ++round) {
    const auto start = Clock::now();
    for (long i = 0; i < times; ++i) require(::writev(sink, pieces, static_cast<int>(9 + i % 32)) == 0);
    best = std::min(best, Clock::now() - start);
  }
  std::printf("ns per call: %ld\n", static_cast<long>(std::chrono::nanoseconds(best).count() / times));
}

void take_step(std::string_view name, const std::string& argument) {
  char* rest = nullptr;
  const long first = std::strtol(argument.c_str(), &rest, 10);
  const long second = *rest == ',' ? std::atol(rest + 1) : 0;
  if (name == "write") return write_bytes(first, second);
  if (name == "thread_write") return std::thread(write_bytes, first, second).join();
  if (name == "store") return store_watched(first);
  if (name == "thread_store") return std::thread(store_watched, first).join();
  if (name == "load") return load_watched(first);
  if (name == "hog") return hog(first);
  if (name == "udp") return send_to_self(first);
  if (name == "fail") return fail_calls();
  if (name == "time") return time_calls(first);
  if (name == "sleep") return std::this_thread::sleep_for(std::chrono::milliseconds(first));
  if (name == "name") return require(::prctl(PR_SET_NAME, argument.c_str()) == 0);
  for (long i = 0; i < first; ++i) {
    if (name == "malloc") std::free(take_memory(second));
    if (name == "sizes") write_bytes(1, i);
    if (name == "bad_close") require(::close(999) != 0);
  }
  if (name != "wait") return;
  std::puts("waiting");
  std::fflush(stdout);
  while (::access(argument.c_str(), F_OK) != 0) ::usleep(20'000);
}

}  // namespace

int main(int argc, char** argv) { take_steps(argc, argv, take_step); }
