// How things go wrong: an exit status, and a message that names the cause.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace scout {

enum class ExitStatus { success = 0, regression = 1, usage = 2, input_output = 3, partial = 4 };

class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, ExitStatus status = ExitStatus::input_output)
      : std::runtime_error(message), status_(status) {}

  [[nodiscard]] ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

/// Throws "<what>: <the text of errno>".
[[noreturn]] void throw_system_error(std::string_view what);

}  // namespace scout
