#include "model/devices.hpp"

namespace scout {
namespace {

std::string_view number_after_bracket(std::string_view name) {
  const std::size_t bracket = name.find('[');
  if (bracket == std::string_view::npos) return {};
  name.remove_prefix(bracket + 1);
  return name.substr(0, name.find_first_not_of("0123456789"));
}

}  // namespace

std::uint32_t DeviceNumbers::of(std::string_view group, std::string_view stream) {
  std::string key = group.empty() ? std::string(number_after_bracket(stream)) : "group " + std::string(group);
  const auto number = static_cast<std::uint32_t>(std::ranges::find(known_, key) - known_.begin());
  if (number == known_.size()) known_.push_back(std::move(key));
  return number;
}

}  // namespace scout
