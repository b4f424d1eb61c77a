// Keeps the kernels and transfers of an accelerator stream, and the calls by which a thread drives devices.
#pragma once

#include "analyzer/replay/replay_context.hpp"

namespace scout {

class DeviceReplay {
 public:
  explicit DeviceReplay(ReplayContext& context) : context_(context), stack_(context.stack) {}

  // On a thread, for the innermost call.
  void entered(RegionKind kind);
  void leaving(Ticks now);

  // On a stream.
  void leaving_on_stream(Ticks now);
  void begin_transfer(Ticks now, std::uint64_t id, std::uint64_t bytes);
  void end_transfer(Ticks now, std::uint64_t id);

  void finish(Replayed& out);

  const OTF2_AttributeList* attributes = nullptr;  ///< of the Enter or Leave at hand

 private:
  struct Transfer {
    std::uint64_t id;
    Ticks begin;
    std::int64_t bytes;
  };

  Position position_for(Ticks enter, RegionKind kind);
  DeviceCall& add_call(Ticks enter, RegionKind kind);
  void read_attributes(DeviceCall& call);
  LocationId stream_of(OTF2_LocationRef local);
  bool names_event(OTF2_AttributeRef local);

  ReplayContext& context_;
  CallStack& stack_;
  std::vector<std::uint32_t> open_calls_;
  std::uint32_t blocking_depth_ = 0;
  std::uint32_t burst_ = 0;  ///< how many launches share the last position
  std::vector<Transfer> open_transfers_;
  // What the ids of this location have turned out to mean.
  std::vector<std::pair<OTF2_LocationRef, LocationId>> streams_;
  std::vector<std::pair<OTF2_AttributeRef, bool>> event_attributes_;
};

}  // namespace scout
