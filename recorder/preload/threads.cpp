// Lets the recorder begin with each thread that the program starts.
#include <dlfcn.h>
#include <pthread.h>

#include <cstdlib>

#include "preload.hpp"

namespace scout::recorder {
namespace {

using ThreadBody = void* (*)(void*);

struct Start {
  ThreadBody body;
  void* argument;
};

void* run_thread(void* start) {
  const auto [body, argument] = *static_cast<Start*>(start);
  std::free(start);
  if (Hooks* hooks = recorder()) hooks->begin_thread();
  return body(argument);
}

/// A sample needs some of the thread's stack.
bool has_room_for_samples(const pthread_attr_t* attributes) {
  std::size_t size = 0;
  return attributes == nullptr || (pthread_attr_getstacksize(attributes, &size) == 0 && size >= 256 << 10);
}

SCOUT_NEXT(pthread_create);

}  // namespace

[[gnu::visibility("default")]] int create_thread(pthread_t*, const pthread_attr_t*, ThreadBody,
                                                 void*) asm("pthread_create");
int create_thread(pthread_t* thread, const pthread_attr_t* attributes, ThreadBody body, void* argument) {
  Hooks* hooks = recorder();
  const bool is_recorded = hooks != nullptr && hooks->runs_program() && has_room_for_samples(attributes);
  auto* start = static_cast<Start*>(is_recorded ? std::malloc(sizeof(Start)) : nullptr);
  if (start != nullptr) *start = {body, argument};
  const int error = call_next<int>(next_pthread_create, "pthread_create", thread, attributes,
                                   start != nullptr ? run_thread : body, start != nullptr ? start : argument);
  if (error != 0) std::free(start);
  return error;
}

}  // namespace scout::recorder
