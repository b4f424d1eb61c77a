#include "analyzer/replay/device_replay.hpp"

namespace scout {
namespace {

/// The value for a key, of the few that a list has seen.
template <class Key, class Value>
Value remembered(std::vector<std::pair<Key, Value>>& known, Key key, auto find) {
  constexpr std::size_t most = 256;
  const auto entry = std::ranges::find(known, key, &std::pair<Key, Value>::first);
  if (entry != known.end()) return entry->second;
  if (known.size() == most) known.clear();
  return known.emplace_back(key, find()).second;
}

}  // namespace

// A call row costs more than all else about a launch. Bursts of launches need only one.
Position DeviceReplay::position_for(Ticks enter, RegionKind kind) {
  constexpr std::uint32_t longest_burst = 64;
  if (kind == RegionKind::device_launch && open_calls_.empty() && burst_ > 0 && burst_ < longest_burst) {
    const DeviceCall& last = context_.columns.device_calls.back();
    if (last.position + 1 == stack_.positions() && 2 * (enter - last.leave()) < last.duration)
      return ++burst_, last.position;
  }
  burst_ = kind == RegionKind::device_launch && open_calls_.empty() ? 1 : 0;
  return stack_.mark();
}

DeviceCall& DeviceReplay::add_call(Ticks enter, RegionKind kind) {
  const Position position = position_for(enter, kind);
  DeviceCall& call = *::new (context_.columns.device_calls.extend(1)) DeviceCall{.enter = enter,
                                                                                 .duration = 0,
                                                                                 .thread = context_.location,
                                                                                 .position = position,
                                                                                 .path = stack_.top().path,
                                                                                 .kind = kind};
  call.drains = kind == RegionKind::device_sync || kind == RegionKind::device_copy;
  return call;
}

void DeviceReplay::entered(RegionKind kind) {
  using enum RegionKind;
  CallStack::Frame& frame = stack_.top();
  frame.note = absent;
  if (kind == device_runtime && blocking_depth_ == 0) return;
  const bool launches = kind == device_launch || kind == device_copy || kind == device_async_copy;
  if (!open_calls_.empty()) {
    DeviceCall& outer = context_.columns.device_calls[open_calls_.back()];
    if (!outer.is_cut) outer.duration = frame.enter - outer.enter;
    outer.is_cut = true;
    outer.drains = false;
    outer.launches &= !launches;  // a call of CUDA's runtime leaves that to one of its driver
  }
  frame.note = next_row(context_.columns.device_calls);
  DeviceCall& call = add_call(frame.enter, kind);
  open_calls_.push_back(frame.note);
  call.launches = launches;
  call.is_outermost = may_block(kind) && blocking_depth_++ == 0;
  read_attributes(call);
}

void DeviceReplay::leaving(Ticks now) {
  const std::uint32_t row = stack_.top().note;
  if (row == absent) return;
  open_calls_.back() == row ? open_calls_.pop_back() : void(std::erase(open_calls_, row));  // tasks end in any order
  DeviceCall* call = &context_.columns.device_calls[row];
  if (may_block(call->kind)) --blocking_depth_;
  if (call->is_cut && may_block(call->kind)) call = &add_call(stack_.last_switch(), call->kind);
  if (!call->is_cut) call->duration = now - call->enter;
  read_attributes(*call);
}

void DeviceReplay::read_attributes(DeviceCall& call) {
  const OTF2_AttributeList* list = std::exchange(attributes, nullptr);
  for (std::uint32_t left = list == nullptr ? 0 : OTF2_AttributeList_GetNumberOfElements(list); left-- > 0;) {
    OTF2_AttributeRef id = 0;
    OTF2_Type type = OTF2_TYPE_NONE;
    OTF2_AttributeValue value{};
    OTF2_AttributeList_GetAttributeByIndex(list, left, &id, &type, &value);
    if (type == OTF2_TYPE_LOCATION) {
      call.stream = stream_of(value.locationRef);
    } else if (names_event(id)) {
      // It is an address, and those of one process differ in their lower half.
      call.event = type == OTF2_TYPE_UINT64 ? static_cast<std::uint32_t>(value.uint64) : value.uint32;
    }
  }
}

LocationId DeviceReplay::stream_of(OTF2_LocationRef local) {
  return remembered(streams_, local, [&] {
    const Definitions& definitions = context_.definitions;
    const auto changed = context_.local.locations.find(local);
    const std::uint64_t id = changed == context_.local.locations.end() ? local : changed->second;
    const Process& process = definitions.system.processes[context_.rank];
    for (LocationId own = process.first_location; own < process.first_location + process.location_count; ++own) {
      if (definitions.streams[own].otf2_id == id && definitions.system.locations[own].is_accelerator) return own;
    }
    return LocationId();
  });
}

bool DeviceReplay::names_event(OTF2_AttributeRef local) {
  return remembered(event_attributes_, local, [&] {
    return std::ranges::any_of(context_.definitions.attributes, [&](const auto& attribute) {
      return attribute.second == context_.local.attributes(local) && attribute.first.ends_with("_EVENT_REF");
    });
  });
}

void DeviceReplay::leaving_on_stream(Ticks now) {
  const CallStack::Frame& frame = stack_.top();
  if (frame.is_base || !stack_.caller().is_base) return;
  context_.columns.stream_records.emplace_back(frame.enter, now - frame.enter, frame.path, 0);
}

// One writer gives all transfers the same id.
void DeviceReplay::begin_transfer(Ticks now, std::uint64_t id, std::uint64_t bytes) {
  constexpr std::size_t most_at_once = 64;
  std::erase_if(open_transfers_, [&](const Transfer& transfer) { return transfer.id == id; });
  if (open_transfers_.size() == most_at_once) open_transfers_.erase(open_transfers_.begin());
  open_transfers_.push_back({id, now, stack_.weight() == 0 ? -1 : static_cast<std::int64_t>(bytes << 1 >> 1)});
}

void DeviceReplay::end_transfer(Ticks now, std::uint64_t id) {
  const auto transfer = std::ranges::find(open_transfers_, id, &Transfer::id);
  if (transfer == open_transfers_.end()) return context_.note(DefectKind::stray_record, now);
  context_.columns.stream_records.emplace_back(transfer->begin, now - transfer->begin, LocalPath{0}, transfer->bytes);
  open_transfers_.erase(transfer);
}

void DeviceReplay::finish(Replayed& out) {
  ReplayColumns& columns = context_.columns;
  if (columns.stream_records.empty() && columns.device_calls.empty()) return;
  out.devices =
      std::make_unique<DeviceRecords>(DeviceRecords{columns.stream_records.cut(), columns.device_calls.cut()});
}

}  // namespace scout
