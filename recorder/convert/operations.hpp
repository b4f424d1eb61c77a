// Writes what MPI calls did as OTF2 events.
#pragma once

#include <span>

#include "definitions.hpp"
#include "log_reader.hpp"

namespace scout::recorder {

/// For one process, whose threads may end each other's epochs.
class OperationWriter {
 public:
  explicit OperationWriter(JobDefinitions& definitions) : definitions_(definitions) {}

  /// The records of one call. What starts an operation gets the time of its Enter, and what ends one that of its Leave.
  void write(otf2::EventWriter& events, std::span<const RawRecord> records, OTF2_TimeStamp enter, OTF2_TimeStamp leave);

 private:
  void write(const RawRecord& record);
  void write(const record::Message& message);
  void write(const record::Request& request);
  void write(const record::Collective& collective);
  void write(const record::WindowCollective& collective);
  void write(const record::EpochBound& bound, const std::vector<std::uint32_t>& group);
  void write(const record::Lock& lock);
  void write(const record::Transfer& transfer);
  void write(const record::FileCollective& collective);

  OTF2_CommRef communicator(Identity identity);

  template <class... Arguments>
  void starts(otf2::RecordWriter<Arguments...> record, std::type_identity_t<Arguments>... arguments) {
    events_->write(record, time_, arguments...);
  }
  /// Time does not go back within a call.
  template <class... Arguments>
  void ends(otf2::RecordWriter<Arguments...> record, std::type_identity_t<Arguments>... arguments) {
    events_->write(record, time_ = leave_, arguments...);
  }

  JobDefinitions& definitions_;
  otf2::EventWriter* events_ = nullptr;
  OTF2_TimeStamp time_ = 0;
  OTF2_TimeStamp leave_ = 0;
  std::uint64_t transfers_ = 0;                                      ///< on windows and files
  boost::unordered_flat_map<Identity, OTF2_CommRef> communicators_;  ///< that need no lock
  std::map<std::pair<OTF2_RmaWinRef, Epoch>, OTF2_GroupRef> epoch_groups_;
};

}  // namespace scout::recorder
