/* Marks for zond's captures, from C or C++. Header-only; MIT licence.
 *
 *   zond_mark("cache is warm");           zond_begin("parse"); ... zond_end();
 *   zond_markf("request %d", id);         ZOND_SCOPE("parse");   (C++: ends with the block)
 *   zond_counter("queue", depth);         zond_start(); ... zond_stop();
 *
 * A program that zond runs (`zond trace ... -- ./app`) pays one write for a mark. Any other program must be root to
 * reach a capture, and also opens and closes the file, because a file that it kept open would keep zond from cleaning
 * up. While no capture listens, a mark costs a look at the coarse clock, and every 50 ms a look for captures.
 *
 * All of it is safe in threads, and leaves errno alone.
 */
#ifndef ZOND_MARKER_H
#define ZOND_MARKER_H

#if defined(__STRICT_ANSI__) && !defined(_POSIX_C_SOURCE) && !defined(_GNU_SOURCE) && !defined(_DEFAULT_SOURCE)
#define _POSIX_C_SOURCE 200809L
#endif

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* In bytes. Longer text is cut, and ends with ZOND_MARK_CUT. */
#define ZOND_MARK_LIMIT 1000
#define ZOND_MARK_CUT "...[cut]"

#ifdef __cplusplus
extern "C" {
#endif

/* The names with a trailing underscore are not for use. Their variables are weak, so a program has one of each. */
#define ZOND_MOST_CAPTURES_ 8

struct zond_process_ {
  int marker_fd; /* 0 before the first look, -1 if zond did not run this program, else the descriptor plus 1 */
  int pid;
  int follows_forks;
};

struct zond_captures_ {
  long long next_look_ms;
  int count;
  char buffers[ZOND_MOST_CAPTURES_][80];
};

__attribute__((weak)) struct zond_process_ zond_process_state_;
__attribute__((weak)) __thread struct zond_captures_ zond_thread_captures_;

/* zond has put its capture's own files at the usual paths, and says so in the environment. */
static inline int zond_command_fd_(void) {
  int known = __atomic_load_n(&zond_process_state_.marker_fd, __ATOMIC_RELAXED);
  if (known == 0) {
    const int fd = getenv("ZOND_CAPTURE") ? open("/sys/kernel/tracing/trace_marker", O_WRONLY | O_CLOEXEC) : -1;
    const int found = fd < 0 ? -1 : fd + 1;
    if (__atomic_compare_exchange_n(&zond_process_state_.marker_fd, &known, found, 0, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED)) {
      known = found;
    } else if (fd >= 0) {
      close(fd);
    }
  }
  return known < 0 ? -1 : known - 1;
}

/* Each capture has an instance NAME_tasks. Its events go to the instance NAME, or else to the top level. */
static inline int zond_find_captures_in_(const char* tracefs, struct zond_captures_* captures) {
  char path[80];
  const struct dirent* entry;
  DIR* instances;
  snprintf(path, sizeof path, "%s/instances", tracefs);
  instances = opendir(path);
  if (!instances) return 0;
  while (captures->count < ZOND_MOST_CAPTURES_ && (entry = readdir(instances))) {
    const char* end = strstr(entry->d_name, "_tasks");
    char* buffer = captures->buffers[captures->count];
    if (strncmp(entry->d_name, "zond_", 5) != 0 || !end || end - entry->d_name > 32) continue;
    snprintf(buffer, sizeof captures->buffers[0], "%s/instances/%.*s", tracefs, (int)(end - entry->d_name) & 63,
             entry->d_name);
    if (access(buffer, F_OK) != 0) snprintf(buffer, sizeof captures->buffers[0], "%s", tracefs);
    ++captures->count;
  }
  closedir(instances);
  return 1;
}

static inline const struct zond_captures_* zond_look_for_captures_(void) {
  struct zond_captures_* captures = &zond_thread_captures_;
  struct timespec now;
  long long now_ms;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  now_ms = (long long)now.tv_sec * 1000 + now.tv_nsec / 1000000;
  if (now_ms >= captures->next_look_ms) {
    captures->next_look_ms = now_ms + 50;
    captures->count = 0;
    if (!zond_find_captures_in_("/sys/kernel/tracing", captures))
      zond_find_captures_in_("/sys/kernel/debug/tracing", captures);
  }
  return captures;
}

static inline void zond_write_file_(const char* buffer, const char* name, const char* text, size_t length) {
  char path[96];
  int fd;
  snprintf(path, sizeof path, "%.79s/%.12s", buffer, name);
  fd = open(path, O_WRONLY | O_CLOEXEC);
  if (fd < 0) return;
  (void)!write(fd, text, length);
  close(fd);
}

static inline void zond_write_to_all_(const char* name, const char* text, size_t length) {
  const struct zond_captures_* captures = zond_look_for_captures_();
  int i;
  for (i = 0; i < captures->count; ++i) zond_write_file_(captures->buffers[i], name, text, length);
}

static inline void zond_switch_(const char* state) {
  const int saved_errno = errno;
  if (zond_command_fd_() >= 0) {
    zond_write_file_("/sys/kernel/tracing", "tracing_on", state, 1);
  } else {
    zond_write_to_all_("tracing_on", state, 1);
  }
  errno = saved_errno;
}

static inline void zond_forget_pid_(void) { __atomic_store_n(&zond_process_state_.pid, 0, __ATOMIC_RELAXED); }

static inline int zond_pid_(void) {
  int pid = __atomic_load_n(&zond_process_state_.pid, __ATOMIC_RELAXED);
  if (pid != 0) return pid;
  if (!__atomic_exchange_n(&zond_process_state_.follows_forks, 1, __ATOMIC_RELAXED))
    pthread_atfork(0, 0, zond_forget_pid_);
  pid = (int)getpid();
  __atomic_store_n(&zond_process_state_.pid, pid, __ATOMIC_RELAXED);
  return pid;
}

/* Whether a mark would reach a capture: a guard for text that is costly to make. */
static inline int zond_is_listening(void) {
  const int saved_errno = errno;
  const int is_listening = zond_command_fd_() >= 0 || zond_look_for_captures_()->count > 0;
  errno = saved_errno;
  return is_listening;
}

__attribute__((format(printf, 1, 2))) static inline void zond_markf(const char* format, ...) {
  const int saved_errno = errno;
  char text[ZOND_MARK_LIMIT + 1];
  va_list arguments;
  int length;
  if (!zond_is_listening()) return;
  va_start(arguments, format);
  length = vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  if (length > ZOND_MARK_LIMIT) {
    length = ZOND_MARK_LIMIT - (int)strlen(ZOND_MARK_CUT);
    while (length > 0 && (text[length] & 0xc0) == 0x80) --length; /* not inside a UTF-8 character */
    memcpy(text + length, ZOND_MARK_CUT, sizeof ZOND_MARK_CUT);
    length += (int)strlen(ZOND_MARK_CUT);
  }
  if (length > 0 && zond_command_fd_() >= 0) {
    (void)!write(zond_command_fd_(), text, (size_t)length);
  } else if (length > 0) {
    zond_write_to_all_("trace_marker", text, (size_t)length);
  }
  errno = saved_errno;
}

static inline void zond_mark(const char* text) { zond_markf("%s", text); }

/* These three write the texts that Perfetto and other viewers draw as slices and counters. */
static inline void zond_begin(const char* name) { zond_markf("B|%d|%s", zond_pid_(), name); }
static inline void zond_end(void) { zond_markf("E|%d", zond_pid_()); }
static inline void zond_counter(const char* name, long long value) {
  zond_markf("C|%d|%.900s|%lld", zond_pid_(), name, value);
}

/* Switch the recording on and off, as for a capture that was started with --paused. */
static inline void zond_start(void) { zond_switch_("1"); }
static inline void zond_stop(void) { zond_switch_("0"); }

#ifdef __cplusplus
}

namespace zond {

class MarkedScope {
 public:
  explicit MarkedScope(const char* name) { zond_begin(name); }
  MarkedScope(const MarkedScope&) = delete;
  MarkedScope& operator=(const MarkedScope&) = delete;
  ~MarkedScope() { zond_end(); }
};

}  // namespace zond

#define ZOND_JOIN_(a, b) a##b
#define ZOND_SCOPE_AT_(line, name) const ::zond::MarkedScope ZOND_JOIN_(zond_scope_, line)(name)
#define ZOND_SCOPE(name) ZOND_SCOPE_AT_(__LINE__, name)
#endif

#endif
