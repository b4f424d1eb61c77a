#include <map>
#include <set>
#include <tuple>

#include "analyzer/match/matching.hpp"

namespace scout {
namespace {

struct Channel {
  std::vector<std::size_t> sends;
  std::size_t used = 0;
  std::int64_t spare = 0;  ///< how many more sends it has than recorded receives
};

/// The channels that have a send to spare, by the age of their first.
class SpareChannels {
 public:
  explicit SpareChannels(std::span<const SendEntry> sends) : sends_(sends) {}

  void offer(Channel& channel) {
    if (channel.spare > 0) by_age_.insert(age(channel));
  }
  void use_first_send(Channel& channel, std::int64_t spare_used) {
    if (channel.used == channel.sends.size()) return;
    if (channel.spare > 0) by_age_.erase(age(channel));
    ++channel.used;
    channel.spare -= spare_used;
    offer(channel);
  }
  [[nodiscard]] Channel* oldest() const { return by_age_.empty() ? nullptr : std::get<Channel*>(*by_age_.begin()); }

 private:
  using Age = std::tuple<Ticks, std::uint64_t, Channel*>;

  [[nodiscard]] Age age(Channel& channel) const {
    const SendEntry& first = sends_[channel.sends[channel.used]];
    return {first.time, first.posting.key(), &channel};
  }

  std::span<const SendEntry> sends_;
  std::set<Age> by_age_;
};

}  // namespace

std::vector<bool> taken_by_blind_receives(const TracedProcess& process, const MpiRecords& mpi,
                                          std::span<const SendEntry> sends) {
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, Channel> channels;
  const auto channel_of = [&](const Receive& receive) -> Channel& {
    const Link& link = mpi.links[receive.posted.envelope.link];
    return channels[{link.comm, link.peer, receive.posted.envelope.tag}];
  };
  for (std::size_t i = 0; i < sends.size(); ++i) {
    Channel& channel = channels[{sends[i].comm, sends[i].sender, sends[i].tag}];
    channel.sends.push_back(i);
    ++channel.spare;
  }
  for (const Receive& receive : mpi.receives) {
    if (receive.posted.envelope.link != absent) --channel_of(receive).spare;
  }
  SpareChannels spare(sends);
  for (auto& [key, channel] : channels) spare.offer(channel);

  std::vector<bool> is_taken(sends.size());
  std::span<const Position> blind = mpi.blind_receives.rows();
  for (const Receive& receive : mpi.receives) {
    if (receive.posted.envelope.link == absent) continue;
    const Ticks posted = process.call_at(receive.posted.posting).enter;
    for (; !blind.empty() && process.call_at(blind.front()).enter < posted; blind = blind.subspan(1)) {
      if (Channel* channel = spare.oldest()) {
        is_taken[channel->sends[channel->used]] = true;
        spare.use_first_send(*channel, 1);
      }
    }
    spare.use_first_send(channel_of(receive), 0);
  }
  return is_taken;
}

}  // namespace scout
