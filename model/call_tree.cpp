#include "scout/call_tree.hpp"

namespace scout {

std::vector<PathId> depth_first(const CallTree& tree) {
  std::vector<std::size_t> subtree_size(tree.size(), 1);
  for (std::size_t path = tree.size(); path-- > 0;) {
    if (tree[path].parent.valid()) subtree_size[tree[path].parent] += subtree_size[path];
  }
  std::vector<PathId> order(tree.size());
  std::vector<std::size_t> next_child(tree.size());
  std::size_t next_root = 0;
  for (PathId path{0}; path < tree.size(); ++path) {
    std::size_t& place = tree[path].parent.valid() ? next_child[tree[path].parent] : next_root;
    order[place] = path;
    next_child[path] = place + 1;
    place += subtree_size[path];
  }
  return order;
}

std::vector<PathId> siblings_first(const CallTree& tree) {
  std::vector<std::vector<PathId>> children(tree.size());
  for (PathId path{0}; path < tree.size(); ++path) {
    if (tree[path].parent.valid()) children[tree[path].parent].push_back(path);
  }
  std::vector<PathId> order;
  order.reserve(tree.size());
  for (const PathId path : depth_first(tree)) {
    if (!tree[path].parent.valid()) order.push_back(path);
    order.insert(order.end(), children[path].begin(), children[path].end());
  }
  return order;
}

}  // namespace scout
