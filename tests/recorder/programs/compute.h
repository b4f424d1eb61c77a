// Work that takes a given CPU time. It is a macro so that samples name the function that uses it.
#pragma once

#include <time.h>

static volatile double sink;

static double seconds(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

#define CPU CLOCK_THREAD_CPUTIME_ID
#define COMPUTE(duration, factor)                                         \
  for (const double end = seconds(CPU) + (duration); seconds(CPU) < end;) \
    for (int i = 0; i < 20000; ++i) sink = sink * (factor) + i;
