// The part of the simulator for accelerators.
#include "generator/simulator.hpp"
#include "io/otf2/library.hpp"

namespace scout::generator {
namespace {

constexpr Ticks call_cost = 5 * microsecond;      // of a launch, on the host
constexpr Ticks start_latency = 3 * microsecond;  // from the launch
constexpr Ticks switch_time = microsecond / 2;    // from the operation before
constexpr std::uint64_t copied_per_tick = 10;
constexpr std::uint64_t same_transfer_id = 42;

}  // namespace

void Simulator::add_devices() {
  const bool is_hip = form_ == DeviceForm::hip;
  api_ = {function(is_hip ? "hipLaunchKernel" : "cuLaunchKernel"),
          function(is_hip ? "hipMemcpy" : "cuMemcpyHtoD_v2"),
          function(is_hip ? "hipMemcpyAsync" : "cuMemcpyHtoDAsync_v2"),
          function(is_hip ? "hipStreamSynchronize" : "cuStreamSynchronize"),
          is_hip ? function("__hipPushCallConfiguration") : 0,
          is_hip ? function("__hipPopCallConfiguration") : 0,
          definitions_.add_window(is_hip ? "HIP_WINDOW" : "CUDA_WINDOW", Definitions::world)};
  for (const std::uint32_t rank : ranks()) {
    for (std::uint32_t stream = 0; stream < recipe_.devices * recipe_.streams; ++stream) {
      definitions_.stream(rank, recipe_.threads + stream, stream / recipe_.streams, is_hip);
      streams_.push_back(threads_[master(rank)]);  // with its clock
    }
  }
  engines_.resize(std::size_t{2} * size() * recipe_.devices);
}

void Simulator::emit_naming(std::uint32_t rank, RecordWriter<OTF2_RegionRef> record, Function call,
                            std::uint32_t stream) {
  Thread& host = threads_[master(rank)];
  if (form_ != DeviceForm::cuda || !host.stream)
    return emit(host, record, host.stream ? host.stream->region(call) : call);
  const otf2::Owned<OTF2_AttributeList, OTF2_AttributeList_Delete> attributes(OTF2_AttributeList_New());
  otf2::check_written(OTF2_AttributeList_AddLocationRef(attributes.get(), definitions_.stream_attribute(),
                                                        Definitions::location_id(rank, recipe_.threads + stream)));
  host.stream->write(attributes.get(), record, host.stamp(step(host)), host.stream->region(call));
}

Ticks& Simulator::start_on(std::uint32_t rank, std::uint32_t stream, bool is_transfer) {
  Ticks& engine =
      engines_[2 * (std::size_t{rank} * recipe_.devices + stream / recipe_.streams) + (is_transfer ? 1 : 0)];
  Ticks& time = streams_of(rank)[stream].now;
  time = std::max(now(rank) + start_latency, std::max(time, engine) + switch_time);
  return engine;
}

Kernel Simulator::kernel(const std::string& name) {
  const bool is_hip = form_ == DeviceForm::hip;
  return {definitions_.kernel(name, is_hip), is_hip ? 0 : function(name + "(double*)"),
          function("__device_stub__" + name)};
}

void Simulator::launch(std::uint32_t rank, std::uint32_t stream, const Kernel& kernel, Ticks time) {
  const bool is_hip = form_ == DeviceForm::hip;
  const auto configure = [&](Function call) { enter(rank, call), leave(rank, call); };
  if (!recipe_.is_filtered) {
    is_hip ? configure(api_.push_configuration) : enter(rank, kernel.on_host);
    enter(rank, kernel.stub);
    if (is_hip) configure(api_.pop_configuration);
  }
  emit_naming(rank, OTF2_EvtWriter_Enter, api_.launch, stream);
  spend(rank, call_cost);
  Thread& queue = streams_of(rank)[stream];
  Ticks& engine = start_on(rank, stream, false);
  enter(queue, kernel.on_device);
  queue.now += scaled(time, slowdown(rank, kernel.on_device));
  leave(queue, kernel.on_device);
  engine = queue.now;
  leave(rank, api_.launch);
  if (recipe_.is_filtered) return;
  leave(rank, kernel.stub);
  if (!is_hip) leave(rank, kernel.on_host);
}

void Simulator::copy(std::uint32_t rank, std::uint32_t stream, std::uint64_t bytes, bool blocks) {
  const Function call = blocks ? api_.copy : api_.async_copy;
  const std::uint64_t id = form_ == DeviceForm::cuda ? same_transfer_id : ++next_request_;
  enter(rank, call);
  spend(rank, call_cost);
  Thread& queue = streams_of(rank)[stream];
  Ticks& engine = start_on(rank, stream, true);
  emit(queue, OTF2_EvtWriter_RmaGet, api_.window, rank, bytes, id);
  queue.now += static_cast<Ticks>(bytes / copied_per_tick);
  emit(queue, OTF2_EvtWriter_RmaOpCompleteBlocking, api_.window, id);
  engine = queue.now;
  if (blocks) block(rank, queue.now);
  leave(rank, call);
}

void Simulator::wait_for_stream(std::uint32_t rank, std::uint32_t stream) {
  enter(rank, api_.synchronize);
  block(rank, streams_of(rank)[stream].now);
  emit_naming(rank, OTF2_EvtWriter_Leave, api_.synchronize, stream);
}

}  // namespace scout::generator
