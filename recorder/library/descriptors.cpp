#include "descriptors.hpp"

#include <pthread.h>
#include <unistd.h>

namespace scout::recorder {
namespace {

pthread_rwlock_t turns = PTHREAD_RWLOCK_INITIALIZER;
/// A child has descriptors of its own, and perhaps a copy of a lock that nobody will release.
const pid_t owner_of_turns = getpid();
/// The recorder's own `close` passes the interposer too.
[[gnu::tls_model("initial-exec")]] thread_local bool has_turn = false;

}  // namespace

DescriptorTurn::DescriptorTurn(Of user) {
  if (has_turn || getpid() != owner_of_turns) return;
  signals_.emplace();
  has_turn = true;
  user == Of::recorder ? pthread_rwlock_rdlock(&turns) : pthread_rwlock_wrlock(&turns);
}

DescriptorTurn::~DescriptorTurn() {
  if (!signals_) return;
  pthread_rwlock_unlock(&turns);
  has_turn = false;
}

}  // namespace scout::recorder
