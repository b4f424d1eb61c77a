// Programs that a recorder could harm, or that end badly. Each runs on 2 ranks, and fails if it notices anything.
//
// Usage: awkward WAY...
#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <mpi.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string_view>
#include <thread>

namespace {

int rank = 0;
volatile double sink = 0;

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "harmed: %s\n", what);
  std::exit(1);
}

template <class Step>
void repeat_for(double seconds, Step step) {
  for (const double end = MPI_Wtime() + seconds; MPI_Wtime() < end;) step();
}

void compute(double seconds) {
  repeat_for(seconds, [] { sink = sink + 1; });
}

/// Its frames differ in size, so that the stack is hardly ever the same.
[[gnu::noinline]] void with_frames(int count, void (*action)()) {
  static_cast<volatile char*>(alloca(16 + static_cast<std::size_t>(std::rand() % 256)))[0] = 0;
  count > 0 ? with_frames(count - 1, action) : action();
  sink = count;
}

void swap_values(int tag) {
  int theirs = -1;
  std::array<MPI_Request, 2> requests{};
  MPI_Irecv(&theirs, 1, MPI_INT, MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(&tag, 1, MPI_INT, 1 - rank, tag, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  require(theirs == tag, "a message");
}

template <class Action>
void require_throws(Action action) {
  try {
    action();
  } catch (const std::runtime_error&) {
    return;
  }
  require(false, "an exception");
}

void throw_from_mpi(MPI_Comm*, int*, ...) { throw std::runtime_error("as planned"); }

void throw_exceptions() {
  repeat_for(0.1, [] { require_throws([] { throw std::runtime_error("as planned"); }); });
  // Also through an MPI call.
  MPI_Comm comm;
  MPI_Errhandler handler;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_create_errhandler(throw_from_mpi, &handler);
  MPI_Comm_set_errhandler(comm, handler);
#ifdef OPEN_MPI  // MPICH holds a lock while it calls the handler
  require_throws([&] { MPI_Send(&rank, 1, MPI_INT, 2, 0, comm); });
#endif
}

void load_libraries() {
  const auto load = [] {
    repeat_for(0.1, [] {
      void* library = dlopen("libanl.so.1", RTLD_NOW);
      require(library != nullptr && dlclose(library) == 0, "dlopen");
    });
  };
  std::jthread other(load);
  load();
}

/// One thread holds the loader's lock in code of its own, while another has its stack taken.
void hold_the_loader() {
  const std::jthread other(
      [] { repeat_for(0.1, [] { with_frames(std::rand() % 64, [] { MPI_Barrier(MPI_COMM_SELF); }); }); });
  repeat_for(0.1,
             [] { dl_iterate_phdr([](dl_phdr_info*, std::size_t, void*) { return compute(0.0001), 1; }, nullptr); });
}

void sleep_and_poll() {
  repeat_for(0.1, [] {
    compute(0.001);
    require(usleep(100) == 0 && poll(nullptr, 0, 1) == 0, "a sleep");
  });
}

void use_threads() {
  for (int round = 0; round < 3; ++round) {
    std::array<std::jthread, 3> threads;
    for (int tag = 1; std::jthread & thread : threads) {
      thread = std::jthread([tag = tag++] {
        for (int i = 0; i < 20; ++i) compute(0.0003), swap_values(tag);
      });
    }
  }
}

void start_children() {
  const pid_t child = fork();
  if (child == 0) compute(0.01), _exit(0);
  int status = 1;
  require(waitpid(child, &status, 0) == child && status == 0 && std::system("true") == 0, "a child");
}

void spin_on_requests() {
  if (rank == 1) return usleep(200'000), static_cast<void>(MPI_Send(nullptr, 0, MPI_INT, 0, 9, MPI_COMM_WORLD));
  MPI_Request request;
  MPI_Irecv(nullptr, 0, MPI_INT, 1, 9, MPI_COMM_WORLD, &request);
  for (int done = 0, other = 0; done == 0;) {
    MPI_Iprobe(1, 8, MPI_COMM_WORLD, &other, MPI_STATUS_IGNORE);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  }
}

long peak_kilobytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

/// About 24 MB of log.
void call_often() {
  const long before = peak_kilobytes();
  for (int i = 0; i < 350'000; ++i) MPI_Barrier(MPI_COMM_SELF);
  require(peak_kilobytes() - before < 8'000, "memory");
}

void limit_files() {
  const rlimit limit{1 << 20, 1 << 20};
  setrlimit(RLIMIT_FSIZE, &limit);
}

void write_results() {
  MPI_Barrier(MPI_COMM_WORLD);
  const int file = rank == 0 ? open("results", O_WRONLY | O_CREAT, 0666) : -1;
  require(rank != 0 || posix_fallocate(file, 0, 4 << 20) == 0, "the quota");
}

volatile std::sig_atomic_t signals = 0;

/// As PETSc does after MPI_Init, while another thread is sampled too.
void handle_a_signal() {
  const std::jthread other([] { MPI_Barrier(MPI_COMM_SELF), compute(0.1); });
  compute(0.02);
  require(std::signal(SIGURG, [](int) { signals = signals + 1; }) == SIG_DFL, "the earlier handler");
  compute(0.2);
  std::raise(SIGURG);
  require(signals == 1, "a signal handler");
}

void reset_all_signals() {
  const struct sigaction standard {};
  for (int signal = 1; signal <= SIGRTMAX; ++signal) sigaction(signal, &standard, nullptr);
  compute(0.05);
}

void wait_for_signals() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  sigdelset(&all, SIGCHLD);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  compute(0.05);
  pollfd pending{signalfd(-1, &all, 0), POLLIN, 0};
  compute(0.05);
  require(poll(&pending, 1, 0) == 0, "a wait for signals");
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void broadcast() {
  int value = rank == 0 ? 4711 : 0;
  MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
  require(value == 4711, "a broadcast");
}

void copy_input() {
  for (int letter = 0; rank == 0 && (letter = std::getchar()) != EOF;) std::putchar(letter);
}

/// While rank 0 waits in a receive.
template <class End>
void end_early(End end) {
  if (rank == 0) MPI_Recv(nullptr, 0, MPI_INT, 1, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  compute(0.2);
  end();
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  broadcast();
  for (int i = 1; i < argc; ++i) {
    swap_values(0);
    const std::string_view way = argv[i];
    if (way == "throw") throw_exceptions();
    if (way == "dlopen") load_libraries(), hold_the_loader();
    if (way == "sleep") sleep_and_poll();
    if (way == "threads") use_threads();
    if (way == "fork") start_children();
    if (way == "spin") spin_on_requests();
    if (way == "often") call_often();
    if (way == "limit") limit_files();
    if (way == "copy") copy_input();
    if (way == "results") write_results();
    if (way == "handle") handle_a_signal();
    if (way == "reset") reset_all_signals();
    if (way == "signalfd") wait_for_signals();
    if (way == "abort0") end_early([] { MPI_Abort(MPI_COMM_WORLD, 0); });
    if (way == "abort") end_early([] { MPI_Abort(MPI_COMM_WORLD, 42); });
    if (way == "crash") end_early([] { std::raise(SIGSEGV); });
    if (way == "kill") end_early([] { std::raise(SIGKILL); });
    if (way == "hang") end_early([] { std::fclose(std::fopen("hanging", "w")), pause(); });
  }
  swap_values(0);
  MPI_Finalize();
  if (rank == 0) std::puts("finished");
}
