// One OpenMP fault in each way, on two threads. It prints what it computed. Built with -DWITH_MPI, its ranks meet after
// each step.
//
// Usage: teams WAY
#include <omp.h>
#include <stdio.h>
#include <string.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "compute.h"

enum { steps = 20 };
static const double unit = 0.004;

__attribute__((noinline)) void relax(double duration) { COMPUTE(duration, 0.5) }
__attribute__((noinline)) void prepare(double duration) { COMPUTE(duration, 0.25) }
__attribute__((noinline)) void update(double duration) { COMPUTE(duration, 0.75) }

__attribute__((noinline)) int uneven(void) {
  int sum = 0;
#pragma omp parallel reduction(+ : sum)
  {
    relax(omp_get_thread_num() == 1 ? 5 * unit : unit);
    sum += 1;
  }
  return sum;
}

__attribute__((noinline)) int even(void) {
#pragma omp parallel
  relax(2 * unit);
  return 1;
}

__attribute__((noinline)) int serial(void) {
  prepare(4 * unit);
  return uneven();
}

/// The first thread holds the section until the second is about to ask for it, and then for a while.
int critical(void) {
  int sum = 0;
  int stage = 0;
#pragma omp parallel
  {
    if (omp_get_thread_num() == 1) {
      while (__atomic_load_n(&stage, __ATOMIC_SEQ_CST) == 0) continue;
      __atomic_store_n(&stage, 2, __ATOMIC_SEQ_CST);
    }
#pragma omp critical
    {
      if (omp_get_thread_num() == 0) {
        __atomic_store_n(&stage, 1, __ATOMIC_SEQ_CST);
        while (__atomic_load_n(&stage, __ATOMIC_SEQ_CST) == 1) continue;
        update(2 * unit);
      }
      ++sum;
    }
  }
  return sum;
}

int locks(void) {
  int sum = 0;
  omp_lock_t lock;
  omp_init_lock(&lock);
#pragma omp parallel
  {
    if (omp_get_thread_num() == 0) omp_set_lock(&lock);
#pragma omp barrier
    if (omp_get_thread_num() == 0) {
      update(2 * unit);
    } else {
      omp_set_lock(&lock);
    }
    ++sum;
    omp_unset_lock(&lock);
  }
  omp_destroy_lock(&lock);
  return sum;
}

static int fibonacci(int n) {
  if (n < 2) return n;
  int first = 0;
#pragma omp task shared(first)
  first = fibonacci(n - 1);
  const int second = fibonacci(n - 2);
#pragma omp taskwait
  return first + second;
}

int tasks(void) {
  int sum = 0;
#pragma omp parallel
#pragma omp single
  for (int i = 0; i < 4; ++i) {
#pragma omp task
    {
      update(unit);
#pragma omp atomic
      sum += i;
    }
  }
  return sum;
}

/// Every construct that has an entry point of its own.
int assorted(void) {
  int sum = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
  for (int i = 0; i < 100; ++i) sum += i;
#pragma omp parallel sections reduction(+ : sum)
  {
#pragma omp section
    sum += 1;
#pragma omp section
    sum += 2;
  }
#pragma omp parallel reduction(task, + : sum)
  {
#pragma omp task in_reduction(+ : sum)
    sum += 1;
  }
#pragma omp parallel
  {
#pragma omp for schedule(guided) reduction(+ : sum)
    for (int i = 0; i < 100; ++i) sum += i;
#pragma omp single
    {
      sum += fibonacci(10);
#pragma omp taskloop reduction(+ : sum)
      for (int i = 0; i < 100; ++i) sum += i;
    }
#pragma omp parallel num_threads(2)
    {
#pragma omp critical(named)
      ++sum;
    }
  }
#pragma omp parallel if (sum < 0)
  ++sum;
  return sum;
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    int (*step)(void);
  } ways[] = {{"even", even},   {"uneven", uneven}, {"serial", serial},    {"critical", critical},
              {"locks", locks}, {"tasks", tasks},   {"assorted", assorted}};
  omp_set_num_threads(2);
  omp_set_max_active_levels(2);
#ifdef WITH_MPI
  uneven();  // so that the threads are there before MPI
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
#endif
  int sum = 0;
  for (unsigned way = 0; argc > 1 && way < sizeof ways / sizeof ways[0]; ++way) {
    for (int step = 0; step < steps && strcmp(argv[1], ways[way].name) == 0; ++step) {
      sum += ways[way].step();
#ifdef WITH_MPI
      MPI_Barrier(MPI_COMM_WORLD);
#endif
    }
  }
  printf("%d\n", sum);
#ifdef WITH_MPI
  MPI_Finalize();
#endif
  return 0;
}
