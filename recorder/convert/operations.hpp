// Writes what MPI calls did as OTF2 events.
#pragma once

#include <map>
#include <span>

#include "archive.hpp"
#include "log_reader.hpp"

namespace scout::recorder {

/// For one process, whose threads may end each other's epochs.
class OperationWriter {
 public:
  explicit OperationWriter(Archive& archive) : archive_(archive) {}

  /// The records of one call. What starts an operation gets the time of its Enter, and what ends one that of its Leave.
  void write(OTF2_EvtWriter* writer, std::span<const RawRecord> records, OTF2_TimeStamp enter, OTF2_TimeStamp leave);

 private:
  void write(const RawRecord& record);
  void write(const record::Message& message);
  void write(const record::Request& request);
  void write(const record::Collective& collective);
  void write(const record::WindowCollective& collective);
  void write(const record::EpochBound& bound, const std::vector<std::uint32_t>& group);
  void write(const record::Lock& lock);
  void write(const record::Transfer& transfer);

  /// Time does not go back within a call.
  OTF2_TimeStamp at_leave() { return time_ = leave_; }

  Archive& archive_;
  OTF2_EvtWriter* writer_ = nullptr;
  OTF2_TimeStamp time_ = 0;
  OTF2_TimeStamp leave_ = 0;
  std::uint64_t transfers_ = 0;
  std::map<std::pair<OTF2_RmaWinRef, Epoch>, OTF2_GroupRef> epoch_groups_;
};

}  // namespace scout::recorder
