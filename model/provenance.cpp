#include "scout/provenance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "scout/text.hpp"

namespace scout {
namespace {

/// A name, taken apart at the number that ends its first label: "node", "08", ".cluster".
struct NumberedHost {
  explicit NumberedHost(std::string_view name) {
    const std::string_view label = name.substr(0, name.find('.'));
    stem = label.substr(0, label.find_last_not_of("0123456789") + 1);
    digits = label.substr(stem.size());
    domain = name.substr(label.size());
  }

  [[nodiscard]] auto order() const { return std::tuple(stem, domain, digits.size(), digits); }
  bool operator<(const NumberedHost& other) const { return order() < other.order(); }

  [[nodiscard]] bool is_followed_by(const NumberedHost& next) const {
    if (digits.empty() || digits.size() > 18 || stem != next.stem || domain != next.domain) return false;
    return next.digits == fmt::format("{:0{}}", std::stoull(std::string(digits)) + 1, digits.size());
  }

  std::string_view stem;
  std::string_view digits;
  std::string_view domain;
};

/// Reports put the class of a node before its name: "node n1".
std::string_view host_name(const SystemNode& node) {
  const std::string_view name = node.name;
  return name.substr(name.starts_with(node.node_class + ' ') ? node.node_class.size() + 1 : 0);
}

}  // namespace

std::string host_list(const System& system) {
  constexpr std::size_t longest = 500;
  std::set<NumberedHost> hosts;
  NodeId previous;
  for (const Process& process : system.processes) {
    if (process.node.valid() && process.node != previous) hosts.emplace(host_name(system.nodes[process.node]));
    previous = process.node;
  }
  std::string list;
  for (auto first = hosts.begin(); first != hosts.end();) {
    if (list.size() > longest) return fmt::format("{},... ({})", list, format_count(hosts.size(), "host"));
    auto last = first;
    while (std::next(last) != hosts.end() && last->is_followed_by(*std::next(last))) ++last;
    const std::string numbers =
        first == last ? std::string(first->digits) : fmt::format("[{}-{}]", first->digits, last->digits);
    list += fmt::format("{}{}{}{}", list.empty() ? "" : ",", first->stem, numbers, first->domain);
    first = std::next(last);
  }
  return list;
}

}  // namespace scout
