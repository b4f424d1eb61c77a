// What a program may do to a library that is loaded into it. It prints what it sees, which must not change when it is
// recorded. Built with -DWITH_MPI, it starts MPI first.
//
// Usage: unruly WAY...
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <string_view>
#include <thread>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "compute.h"

namespace {

const bool has_opened_early = static_cast<bool>(std::ofstream("early.txt") << "before main\n");

void work() {
#pragma omp parallel num_threads(2)
  COMPUTE(0.03, 0.5)
}

void say(const char* what, long value) {
  std::printf("%s %ld\n", what, value);
  std::fflush(stdout);
}

/// The second child gets no handler of pthread_atfork.
void start_children() {
  for (const bool is_raw : {false, true}) {
    const long child = is_raw ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
    if (child == 0) {
      for (int i = 0; i < 3; ++i) say("child", i);
      usleep(1000);
      _exit(7);
    }
    int status = 0;
    waitpid(static_cast<pid_t>(child), &status, 0);
    say("status", status);
  }
}

void throw_in_threads() {
  long caught = 0;
#pragma omp parallel for num_threads(2) reduction(+ : caught)
  for (int i = 0; i < 40000; ++i) {
    try {
      throw std::runtime_error("expected");
    } catch (const std::runtime_error&) {
      ++caught;
    }
  }
  say("caught", caught);
}

sigjmp_buf timeout;
int ticks_file = -1;

/// One handler writes to a file in the middle of the allocator, and one jumps out of a sleep.
void use_timers() {
  ticks_file = open("ticks.txt", O_WRONLY | O_CREAT, 0600);
  std::signal(SIGPROF, [](int) { [[maybe_unused]] const auto written = write(ticks_file, ".", 1); });
  itimerval period{{0, 1000}, {0, 1000}};
  setitimer(ITIMER_PROF, &period, nullptr);
  for (const double end = seconds(CPU) + 0.1; seconds(CPU) < end;) {
    for (std::size_t size = 1; size < 5000; ++size) sink = static_cast<double>(std::string(size, ' ').size());
  }
  period = {};
  setitimer(ITIMER_PROF, &period, nullptr);
  say("has ticked", lseek(ticks_file, 0, SEEK_CUR) > 0 ? 1 : 0);

  std::signal(SIGALRM, [](int) { siglongjmp(timeout, 1); });
  if (sigsetjmp(timeout, 1) == 0) {
    ualarm(20'000, 0);
    for (;;) sleep(100);
  }
  say("woke", 1);
}

/// Its files get the numbers of whatever a library had open. The loop has no unwinding information, so an unwinder must
/// guess.
void close_all() {
  for (int descriptor = 3; descriptor < 256; ++descriptor) close(descriptor);
  std::array<int, 8> files{};
  for (int& file : files) file = open("early.txt", O_RDWR);
  work();
#ifdef __x86_64__
  asm volatile(
      ".pushsection .text.bare\n1: dec %%rcx\njnz 1b\njmp 2f\n.popsection\nmov $200000000, %%rcx\njmp 1b\n2:" ::
          : "rcx", "cc");
#endif
  for (const int file : files) say("position", lseek(file, 0, SEEK_CUR));
  say("next descriptor", open("early.txt", O_RDONLY) - files.back());
}

/// After the first round there is nothing to close, unless it is a library's.
void close_meanwhile() {
  const auto close_any = [] {
    long closed = 0;
    for (int descriptor = 3; descriptor < 32; ++descriptor) closed += close(descriptor) == 0 ? 1 : 0;
    return closed;
  };
  std::atomic<int> stage = 0;
  std::thread closer([&] {
    close_any();
    long closed = 0;
    for (stage = 1; stage == 1;) closed += close_any();
    say("closed", closed);
  });
  while (stage == 0) usleep(100);
  for (int i = 0; i < 300; ++i) usleep(1000);
  stage = 2;
  closer.join();
}

void keep_errno() {
  say("failed", open("absent/file", O_RDONLY) + errno);
  errno = EDOM;
  std::fputs("kept\n", stdout);
  usleep(1000);
  work();
  say("errno", errno == EDOM ? 1 : 0);
}

void cancel_a_thread() {
  pthread_t thread{};
  pthread_create(
      &thread, nullptr,
      [](void*) -> void* {
        for (;;) usleep(100);
      },
      nullptr);
  usleep(10'000);
  pthread_cancel(thread);
  void* result = nullptr;
  pthread_join(thread, &result);
  say("cancelled", result == PTHREAD_CANCELED ? 1 : 0);
}

}  // namespace

int main(int argc, char** argv) {
#ifdef WITH_MPI
  MPI_Init(&argc, &argv);
#endif
  say("early", has_opened_early ? 1 : 0);
  for (int i = 1; i < argc; ++i) {
    const std::string_view way = argv[i];
    work();
    if (way == "fork") start_children();
    if (way == "throw") throw_in_threads();
    if (way == "timers") use_timers();
    if (way == "errno") keep_errno();
    if (way == "cancel") cancel_a_thread();
    if (way == "close") close_all();
    if (way == "close-meanwhile") close_meanwhile();
    if (way == "exec") execl("/bin/echo", "echo", "replaced", nullptr);
    if (way == "exit") std::thread([] { std::exit(5); }).join();
  }
#ifdef WITH_MPI
  MPI_Finalize();
#endif
}
