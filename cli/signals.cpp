#include "cli/signals.hpp"

#include <unistd.h>

#include <csignal>
#include <string_view>

#include "io/results.hpp"

namespace scout::cli {
namespace {

volatile std::sig_atomic_t is_speaker = 0;

void on_signal(int signal) {
  Draft::remove_all();
  ResultDirectory::abandon();
  if (is_speaker != 0) {
    const std::string_view message = signal == SIGINT ? "\nscout: interrupted; no report was written\n"
                                                      : "scout: terminated by a signal; no report was written\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void end_cleanly_on_signals(bool speaks) {
  is_speaker = speaks ? 1 : 0;
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGXCPU}) {
    if (std::signal(signal, on_signal) == SIG_IGN) std::signal(signal, SIG_IGN);  // as under nohup
  }
  std::signal(SIGXFSZ, SIG_IGN);  // a file that grows too large is then an error like a full disk
}

}  // namespace scout::cli
