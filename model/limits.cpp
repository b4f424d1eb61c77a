#include "model/limits.hpp"

#include "scout/error.hpp"
#include "scout/text.hpp"

namespace scout {

void Limit::refuse() const {
  throw Error("the trace exceeds the limit of " + format_count(most, "") + " " + std::string(what));
}

}  // namespace scout
