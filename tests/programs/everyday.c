// everyday STEP...: what the everyday tools are for, in amounts that are known. It stays in its folder and on loopback.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { kPort = 7311, kClosedPort = 7312, kFullPort = 7313 };

static long must(long result) {
  if (result < 0) {
    perror("everyday");
    exit(1);
  }
  return result;
}

static void sleep_ms(long ms) { nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL); }

// 3000 bytes written in three calls and read in two, a file that is missing, and one that stays open.
static void files(void) {
  static char data[2000] = "planted text\n";
  const int file = (int)must(open("planted.txt", O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0640));
  for (int i = 0; i < 3; ++i) must(write(file, data, 1000));
  must(lseek(file, 0, SEEK_SET));
  for (int i = 0; i < 2; ++i) must(read(file, data, 1500));
  must(close(file));
  struct stat status;
  must(stat("planted.txt", &status));
  if (open("missing.txt", O_RDONLY) >= 0) exit(1);
  must(open("kept-open.txt", O_WRONLY | O_CREAT, 0600));
}

static void children(void) {
  if (must(fork()) == 0) execl("/bin/true", "true", "first", "second one", NULL);
  must(wait(NULL));
  if (must(fork()) == 0) _exit(42);
  must(wait(NULL));
  const pid_t victim = (pid_t)must(fork());
  if (victim == 0) pause();
  must(kill(victim, SIGUSR1));
  must(wait(NULL));
}

// A read that has to wait for 50 ms.
static void slow_read(void) {
  int ends[2];
  must(pipe(ends));
  if (must(fork()) == 0) {
    sleep_ms(50);
    _exit(write(ends[1], "x", 1) == 1 ? 0 : 1);
  }
  char byte = 0;
  must(read(ends[0], &byte, 1));
  must(wait(NULL));
}

static struct sockaddr* loopback(int port) {
  static struct sockaddr_in address;
  address = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  return (struct sockaddr*)&address;
}

static int listener(int port, int backlog) {
  const int server = (int)must(socket(AF_INET, SOCK_STREAM, 0));
  must(setsockopt(server, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)));
  must(bind(server, loopback(port), sizeof(struct sockaddr_in)));
  must(listen(server, backlog));
  return server;
}

// One connection that carries 1234 bytes, and lasts for 30 ms.
static void tcp(void) {
  static char data[1234] = "hello";
  const int server = listener(kPort, 1);
  const int client = (int)must(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  must(connect(client, loopback(kPort), sizeof(struct sockaddr_in)));
  struct sockaddr_in peer;
  const int served = (int)must(accept(server, (struct sockaddr*)&peer, &(socklen_t){sizeof peer}));
  must(send(client, data, sizeof data, MSG_NOSIGNAL));
  must(recv(served, data, sizeof data, MSG_WAITALL));
  sleep_ms(30);
  must(close(client));
  must(close(served));
  must(close(server));
}

// Five datagrams of 40 bytes that nobody takes. Each is sent from a socket of its own, which hears of no refusal.
static void drops(void) {
  for (int i = 0; i < 5; ++i) {
    const int sender = (int)must(socket(AF_INET, SOCK_DGRAM, 0));
    must(sendto(sender, (char[40]){0}, 40, 0, loopback(kClosedPort), sizeof(struct sockaddr_in)));
    must(close(sender));
  }
}

// A full queue drops the second SYN, which is sent again after a second.
static void retransmit(void) {
  listener(kFullPort, 0);
  must(connect((int)must(socket(AF_INET, SOCK_STREAM, 0)), loopback(kFullPort), sizeof(struct sockaddr_in)));
  if (connect((int)must(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0)), loopback(kFullPort),
              sizeof(struct sockaddr_in)) == 0)
    exit(1);
  sleep_ms(1300);
}

// Four reads of 8 KiB.
static void disk(void) {
  static char data[8192] __attribute__((aligned(4096)));
  const int device = (int)must(open("/dev/nullb0", O_RDONLY | O_DIRECT));
  for (int i = 0; i < 4; ++i) must(read(device, data, sizeof data));
  must(close(device));
}

static void* volatile block;
__attribute__((noinline)) static void forgetful(void) { block = malloc(1000); }
__attribute__((noinline)) static void careful(void) {
  block = malloc(5000);
  free(block);
}

static void leak(void) {
  for (int i = 0; i < 7; ++i) {
    forgetful();
    careful();
  }
}

static void spin(void) {
  const clock_t start = clock();
  while (clock() - start < CLOCKS_PER_SEC / 10) {
    for (volatile int i = 0; i < 10000; ++i) {
    }
  }
}

struct request {
  const char* path;
  long wait_ms;
};

__attribute__((noinline)) static size_t parse(const struct request* request) { return strlen(request->path); }

__attribute__((noinline)) static void handle(const struct request* request) {
  if (parse(request) > 0 && request->wait_ms > 0) sleep_ms(request->wait_ms);
}

// The last of ten takes 50 ms.
static void requests(void) {
  for (int i = 0; i < 10; ++i) handle(&(struct request){"/index.html", i == 9 ? 50 : 0});
}

static void linger(void) { sleep_ms(1200); }

static void stay(void) { pause(); }

// A process that is traced by its id does nothing until this FIFO has been opened for writing.
static void gate(void) { must(close((int)must(open("gate", O_RDONLY)))); }

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } kSteps[] = {{"files", files}, {"children", children}, {"slow-read", slow_read}, {"tcp", tcp},
                {"drops", drops}, {"disk", disk},         {"leak", leak},           {"retransmit", retransmit},
                {"spin", spin},   {"linger", linger},     {"requests", requests},   {"gate", gate},
                {"stay", stay}};
  for (int i = 1; i < argc; ++i) {
    size_t step = 0;
    while (strcmp(kSteps[step].name, argv[i]) != 0) {
      if (++step == sizeof kSteps / sizeof *kSteps) return 2;
    }
    kSteps[step].run();
  }
  return 0;
}
