// Which record does what. Those that are not named here mean nothing to the analysis.
#include "analyzer/replay/location_replay.hpp"

namespace scout {

struct Callbacks {
  using Table = OTF2_EvtReaderCallbacks;
  using Replay = LocationReplay;
  using Id = std::uint32_t;
  using Size = std::uint64_t;

  /// Makes a callback of a lambda that takes the replay, the time and the fields of a record.
  template <Position Positions = 0, bool IsEnter = false, class Handler>
  static constexpr auto on(Handler) {
    return [](OTF2_LocationRef, OTF2_TimeStamp raw, std::uint64_t, void* data, OTF2_AttributeList*, auto... fields) {
      return handle<Handler, Positions, IsEnter>(*static_cast<Replay*>(data), raw, fields...);
    };
  }
  /// Each record is one function without calls, but for what is rare and marked so.
  template <class Handler, Position Positions, bool IsEnter>
  [[gnu::flatten]] static OTF2_CallbackCode handle(Replay& replay, OTF2_TimeStamp raw, auto... fields) {
    return otf2::Guard::run([&] { Handler()(replay, replay.time_of(raw, Positions, IsEnter), fields...); });
  }
  template <class Handler>
  static constexpr auto on_enter(Handler handler) {
    return on<0, true>(handler);
  }
  template <class Handler>
  static constexpr auto on_mpi(Handler) {
    return on<1>([](Replay& replay, Ticks now, auto... fields) {
      if (replay.is_in_mpi(now)) Handler()(replay.mpi_, now, fields...);
    });
  }
  template <auto Member>
  static constexpr auto on_mpi() {
    return on_mpi([](MpiReplay& mpi, Ticks now, auto... fields) { (mpi.*Member)(now, fields...); });
  }
  /// One-sided records also serve accelerators, so outside MPI calls they are no defect.
  template <class Handler>
  static constexpr auto on_window(Handler) {
    return on<1>([](Replay& replay, Ticks now, auto... fields) {
      if (replay.stack_.node(replay.stack_.enclosing_path()).is_mpi) Handler()(replay.mpi_, now, fields...);
    });
  }

  static void add_calls(Table* c) {
    OTF2_EvtReaderCallbacks_SetEnterCallback(c,
                                             on_enter([](Replay& r, Ticks now, Id region) { r.enter(now, region); }));
    OTF2_EvtReaderCallbacks_SetLeaveCallback(c, on([](Replay& r, Ticks now, Id) { r.leave(now); }));
    OTF2_EvtReaderCallbacks_SetProgramBeginCallback(c, on([](Replay& r, Ticks now, Id name, Id count, const Id* words) {
                                                      r.begin_program(now, name, {words, count});
                                                    }));
    OTF2_EvtReaderCallbacks_SetProgramEndCallback(c, on([](Replay& r, Ticks now, auto) { r.leave(now); }));
    OTF2_EvtReaderCallbacks_SetBufferFlushCallback(
        c, on([](Replay& r, Ticks now, OTF2_TimeStamp stop) { r.flush_buffer(now, stop); }));
    OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(
        c, on([](Replay& r, Ticks now, auto mode) { r.switch_measurement(now, mode == OTF2_MEASUREMENT_OFF); }));
    const auto enter_context = on_enter([](Replay& r, Ticks now, Id context, Id distance, auto...) {
      r.unwind(now, context, std::max(distance, 1U) - 1, true);
    });
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(c, enter_context);
    OTF2_EvtReaderCallbacks_SetCallingContextSampleCallback(c, enter_context);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(
        c, on([](Replay& r, Ticks now, Id context) { r.unwind(now, context, 1, false); }));
    OTF2_EvtReaderCallbacks_SetUnknownCallback(c, [](auto, auto, auto, void* data, auto) {
      const Replay& r = *static_cast<Replay*>(data);
      return otf2::Guard::run([&] { r.context_.note(DefectKind::unknown_record, r.now_); });
    });
  }

  static void add_messages(Table* c) {
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(
        c, on_mpi([](MpiReplay& mpi, Ticks now, auto... message) { mpi.send(now, {message...}); }));
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(
        c, on_mpi([](MpiReplay& mpi, Ticks now, auto... message) { mpi.receive(now, {message...}); }));
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(
        c, on_mpi([](MpiReplay& mpi, Ticks now, Id peer, Id comm, Id tag, Size size, Size request) {
          mpi.start_send(now, {peer, comm, tag, size}, request);
        }));
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(
        c, on_mpi([](MpiReplay& mpi, Ticks now, Id peer, Id comm, Id tag, Size size, Size request) {
          mpi.complete_receive(now, {peer, comm, tag, size}, request);
        }));
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(c, on_mpi<&MpiReplay::complete_send>());
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(c, on_mpi<&MpiReplay::start_receive>());
    OTF2_EvtReaderCallbacks_SetMpiRequestTestCallback(c, on_mpi<&MpiReplay::test>());
    OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(c, on_mpi<&MpiReplay::cancel>());
#if OTF2_VERSION_MAJOR > 3 || OTF2_VERSION_MINOR >= 2
    OTF2_EvtReaderCallbacks_SetMpiProbeCallback(
        c, on_mpi([](MpiReplay& mpi, Ticks now, Id peer, Id comm, Id tag, Size message) {
          mpi.probe(now, {peer, comm, tag, 0}, message);
        }));
    OTF2_EvtReaderCallbacks_SetMpiMrecvCallback(c, on_mpi<&MpiReplay::receive_matched>());
    OTF2_EvtReaderCallbacks_SetMpiImrecvRequestCallback(c, on_mpi<&MpiReplay::start_matched_receive>());
    OTF2_EvtReaderCallbacks_SetMpiImrecvCallback(c, on_mpi<&MpiReplay::complete_matched_receive>());
#endif
  }

  // These take no time of their own, so that the rest of the analysis is the same with and without them.
  static void add_files(Table* c) {
    const auto note = [](auto, auto, auto, void* data, auto...) {
      return otf2::Guard::run([&] { static_cast<Replay*>(data)->note_file_request(); });
    };
    OTF2_EvtReaderCallbacks_SetIoOperationCompleteCallback(
        c, [](auto, auto, auto, void* data, auto, Id, Size bytes, auto) {
          return otf2::Guard::run([&] { static_cast<Replay*>(data)->complete_file_access(bytes); });
        });
    OTF2_EvtReaderCallbacks_SetIoOperationTestCallback(c, note);
    const auto use = [](auto, auto, auto, void* data, auto, Id handle, auto...) {
      return otf2::Guard::run([&] { static_cast<Replay*>(data)->mpi_.use_file(handle, 0); });
    };
    OTF2_EvtReaderCallbacks_SetIoCreateHandleCallback(c, use);
    OTF2_EvtReaderCallbacks_SetIoDestroyHandleCallback(c, use);
    OTF2_EvtReaderCallbacks_SetIoOperationBeginCallback(
        c, [](auto, auto, auto, void* data, auto, Id handle, auto mode, auto, Size bytes, auto) {
          Replay& replay = *static_cast<Replay*>(data);
          replay.is_reading_file_ = mode == OTF2_IO_OPERATION_MODE_READ;
          return otf2::Guard::run([&] { replay.mpi_.use_file(handle, bytes); });
        });
    OTF2_EvtReaderCallbacks_SetParameterUnsignedIntCallback(
        c, [](auto, auto, auto, void* data, auto, Id parameter, Size value) {
          return otf2::Guard::run([&] { static_cast<Replay*>(data)->add_amount(parameter, value); });
        });
  }

  static void add_obsolete(Table* c) {
    const auto ignore = on([](Replay& r, Ticks now, auto...) { r.context_.note(DefectKind::obsolete_record, now); });
    OTF2_EvtReaderCallbacks_SetOmpForkCallback(c, ignore);
    OTF2_EvtReaderCallbacks_SetOmpJoinCallback(c, ignore);
    OTF2_EvtReaderCallbacks_SetOmpAcquireLockCallback(c, ignore);
    OTF2_EvtReaderCallbacks_SetOmpReleaseLockCallback(c, ignore);
    OTF2_EvtReaderCallbacks_SetOmpTaskSwitchCallback(c, ignore);
    OTF2_EvtReaderCallbacks_SetOmpTaskCompleteCallback(c, ignore);
  }

  static void add_collectives(Table* c) {
    OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback(c, on_mpi<&MpiReplay::begin_collective>());
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(
        c, on_mpi([](MpiReplay& mpi, Ticks now, auto... fields) { mpi.end_collective(now, {fields...}); }));
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(c, on_mpi<&MpiReplay::start_collective>());
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(
        c, on_mpi([](MpiReplay& mpi, Ticks now, auto operation, Id comm, Id root, Size out, Size in, Size request) {
          mpi.complete_collective(now, {operation, comm, root, out, in}, request);
        }));
  }

  static void add_windows(Table* c) {
    using Kind = WindowRecord::Kind;
    OTF2_EvtReaderCallbacks_SetRmaCollectiveBeginCallback(
        c, on_window([](MpiReplay& mpi, Ticks now) { mpi.begin_collective(now); }));
    OTF2_EvtReaderCallbacks_SetRmaCollectiveEndCallback(
        c, on_window([](MpiReplay& mpi, Ticks now, auto operation, auto, Id window, auto...) {
          mpi.end_window_collective(now, operation, window);
        }));
    OTF2_EvtReaderCallbacks_SetRmaGroupSyncCallback(c,
                                                    on_window([](MpiReplay& mpi, Ticks now, auto, Id window, Id group) {
                                                      mpi.synchronise_group(now, window, group);
                                                    }));
    const auto lock = on_window([](MpiReplay& mpi, Ticks now, Id window, Id target, auto, auto type) {
      mpi.access_window(now, Kind::lock, window, target, type == OTF2_LOCK_EXCLUSIVE);
    });
    OTF2_EvtReaderCallbacks_SetRmaRequestLockCallback(c, lock);
    OTF2_EvtReaderCallbacks_SetRmaAcquireLockCallback(c, lock);
    OTF2_EvtReaderCallbacks_SetRmaReleaseLockCallback(
        c, on_window([](MpiReplay& mpi, Ticks now, Id window, Id target, auto) {
          mpi.access_window(now, Kind::unlock, window, target, false);
        }));
    OTF2_EvtReaderCallbacks_SetRmaPutCallback(
        c, on_window([](MpiReplay& mpi, Ticks now, Id window, Id target, Size size, auto) {
          mpi.transfer(now, window, target, size, 0);
        }));
    OTF2_EvtReaderCallbacks_SetRmaGetCallback(
        c, on_window([](MpiReplay& mpi, Ticks now, Id window, Id target, Size size, auto) {
          mpi.transfer(now, window, target, 0, size);
        }));
    OTF2_EvtReaderCallbacks_SetRmaAtomicCallback(
        c, on_window([](MpiReplay& mpi, Ticks now, Id window, Id target, auto, Size sent, Size received, auto) {
          mpi.transfer(now, window, target, sent, received);
        }));
  }

  static void add_threads(Table* c) {
    OTF2_EvtReaderCallbacks_SetThreadForkCallback(c,
                                                  on<1>([](Replay& r, Ticks now, auto...) { r.threads_.fork(now); }));
    OTF2_EvtReaderCallbacks_SetThreadJoinCallback(c, on<1>([](Replay& r, Ticks now, auto) { r.threads_.join(now); }));
    OTF2_EvtReaderCallbacks_SetThreadTeamBeginCallback(
        c, on<1>([](Replay& r, Ticks now, Id team) { r.threads_.begin_team(now, team); }));
    OTF2_EvtReaderCallbacks_SetThreadTeamEndCallback(c, on<1>([](Replay& r, Ticks now, Id) { r.end_team(now); }));
    OTF2_EvtReaderCallbacks_SetThreadTaskSwitchCallback(c, on([](Replay& r, Ticks now, Id, Id creator, Id generation) {
                                                          r.threads_.switch_task(now, creator, generation);
                                                        }));
    OTF2_EvtReaderCallbacks_SetThreadTaskCompleteCallback(
        c, on([](Replay& r, Ticks now, auto...) { r.threads_.complete_task(now); }));
    OTF2_EvtReaderCallbacks_SetThreadBeginCallback(
        c, on([](Replay& r, Ticks, auto...) { r.stack_.attach_base(Attachment::threads); }));
    OTF2_EvtReaderCallbacks_SetThreadEndCallback(c, on([](Replay&, Ticks, auto...) {}));
    OTF2_EvtReaderCallbacks_SetThreadAcquireLockCallback(
        c, on([](Replay& r, Ticks now, auto... lock) { r.threads_.use_lock(now, lock..., false); }));
    OTF2_EvtReaderCallbacks_SetThreadReleaseLockCallback(
        c, on([](Replay& r, Ticks now, auto... lock) { r.threads_.use_lock(now, lock..., true); }));
  }

  // A reading belongs to the Enter or Leave that follows, and is no record of its own.
  static void add_counters(Table* c) {
    OTF2_EvtReaderCallbacks_SetMetricCallback(
        c, [](auto, auto, auto, void* data, auto, Id metric, auto count, const OTF2_Type* types, const auto* values) {
          return otf2::Guard::run([&] { static_cast<Replay*>(data)->read_counters(metric, {types, count}, values); });
        });
  }

  /// Lets the replay of devices see the attributes of a record.
  template <class Callback>
  static constexpr auto with_attributes(Callback) {
    return [](auto location, auto raw, auto position, void* data, OTF2_AttributeList* attributes, Id region) {
      DeviceReplay& devices = static_cast<Replay*>(data)->devices_;
      devices.attributes = attributes;
      const OTF2_CallbackCode code = Callback()(location, raw, position, data, attributes, region);
      devices.attributes = nullptr;
      return code;
    };
  }

  static void add_hosts(Table* c) {
    OTF2_EvtReaderCallbacks_SetEnterCallback(
        c, with_attributes(on_enter([](Replay& r, Ticks now, Id region) { r.enter(now, region); })));
    OTF2_EvtReaderCallbacks_SetLeaveCallback(c, with_attributes(on([](Replay& r, Ticks now, Id) { r.leave(now); })));
    // Without MPI, this record ends the run.
    OTF2_EvtReaderCallbacks_SetRmaWinDestroyCallback(c, on([](Replay&, Ticks, Id) {}));
  }

  static void add_streams(Table* c) {
    OTF2_EvtReaderCallbacks_SetLeaveCallback(c, on([](Replay& r, Ticks now, Id) {
                                               r.devices_.leaving_on_stream(now);
                                               r.leave(now);
                                             }));
    const auto begin =
        on_enter([](Replay& r, Ticks now, Id, Id, Size bytes, Size id) { r.devices_.begin_transfer(now, id, bytes); });
    OTF2_EvtReaderCallbacks_SetRmaPutCallback(c, begin);
    OTF2_EvtReaderCallbacks_SetRmaGetCallback(c, begin);
    OTF2_EvtReaderCallbacks_SetRmaOpCompleteBlockingCallback(
        c, on([](Replay& r, Ticks now, Id, Size id) { r.devices_.end_transfer(now, id); }));
  }

  static void add_all_of_threads(Table* c) {
    for (const auto add :
         {add_calls, add_messages, add_collectives, add_windows, add_threads, add_counters, add_files, add_obsolete})
      add(c);
  }

  static auto table(std::initializer_list<void (*)(Table*)> parts) {
    otf2::Owned<Table, OTF2_EvtReaderCallbacks_Delete> callbacks(otf2::checked(OTF2_EvtReaderCallbacks_New()));
    for (const auto add : parts) add(callbacks.get());
    return callbacks;
  }
};

const OTF2_EvtReaderCallbacks* LocationReplay::callbacks(bool is_accelerator, bool follows_devices) {
  using C = Callbacks;
  static const auto for_calls = C::table({C::add_calls});
  static const auto for_streams = C::table({C::add_calls, C::add_streams});
  static const auto for_threads = C::table({C::add_all_of_threads});
  static const auto for_hosts = C::table({C::add_all_of_threads, C::add_hosts});
  if (follows_devices) return (is_accelerator ? for_streams : for_hosts).get();
  return (is_accelerator ? for_calls : for_threads).get();
}

}  // namespace scout
