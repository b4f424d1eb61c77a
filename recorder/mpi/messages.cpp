// Point-to-point calls.
#include "handles.hpp"

namespace scout::recorder {
namespace {

/// The communicators of the messages that a probe has matched. A receive of one does not name it.
auto& matched = *new HandleTable<MPI_Message, Identity>;

using Type = record::Need::Type;

std::uint32_t peer_or_any(int peer) { return peer == MPI_ANY_SOURCE ? no_rank : static_cast<std::uint32_t>(peer); }
std::uint32_t tag_or_any(int tag) { return tag == MPI_ANY_TAG ? any_tag : static_cast<std::uint32_t>(tag); }

/// Returns the communicator.
std::optional<Communicator> await(Call& call, Type type, const Partner& partner) {
  const auto communicator = find_communicator(call, partner.comm);
  if (communicator && partner.peer != MPI_PROC_NULL)
    call.await({type, peer_or_any(partner.peer), tag_or_any(partner.tag), communicator->identity});
  return communicator;
}

/// As a send.
std::optional<Operation> described(const Envelope& message, const std::optional<Communicator>& communicator) {
  if (!communicator || message.peer == MPI_PROC_NULL) return std::nullopt;
  return Operation{.type = Operation::Type::send,
                   .message = {.direction = Direction::send,
                               .peer = peer_or_any(message.peer),
                               .tag = tag_or_any(message.tag),
                               .communicator = communicator->identity,
                               .bytes = Amount(message.count, message.type).bytes(),
                               .request = 0}};
}

Operation receiving(Identity communicator, int peer = MPI_ANY_SOURCE, int tag = MPI_ANY_TAG) {
  return {.type = Operation::Type::receive,
          .message = {Direction::receive, peer_or_any(peer), tag_or_any(tag), communicator, 0, 0}};
}

/// Makes a call that receives. Returns whether it took a message.
bool proceed_to_receive(Call& call) { return call.proceed() || took_message(call.result()); }

}  // namespace

bool took_message(int result) {
  if (result != MPI_SUCCESS) PMPI_Error_class(result, &result);
  return result == MPI_SUCCESS || result == MPI_ERR_TRUNCATE;
}

void log_receive(Call& call, Identity communicator, const MPI_Status& status, std::uint64_t request) {
  if (status.MPI_SOURCE < 0) return;  // MPI_PROC_NULL
  MPI_Count bytes = 0;
  PMPI_Get_elements_x(&status, MPI_BYTE, &bytes);
  call.log(record::Message{Direction::receive, static_cast<std::uint32_t>(status.MPI_SOURCE),
                           static_cast<std::uint32_t>(status.MPI_TAG), communicator, static_cast<std::uint64_t>(bytes),
                           request});
}

void send(Call& call, const Envelope& message, NewRequest request) {
  const auto communicator = request.handle != nullptr
                                ? find_communicator(call, message.comm)
                                : await(call, Type::send, {message.peer, message.tag, message.comm});
  if (!call.proceed()) return;
  const auto operation = described(message, communicator);
  if (!operation) return;
  request.handle != nullptr ? post(call, request, *operation) : call.log(operation->message);
}

void receive(Call& call, const Partner& from, MPI_Status*& status) {
  ensure_status(call.thread(), status);
  const auto communicator = await(call, Type::receive, from);
  if (!proceed_to_receive(call) || !communicator) return;
  log_freed_receives(call);
  log_receive(call, communicator->identity, *status);
}

void post_receive(Call& call, const Partner& from, NewRequest request) {
  if (!call.proceed() || from.peer == MPI_PROC_NULL) return;
  if (const auto communicator = find_communicator(call, from.comm))
    post(call, request, receiving(communicator->identity, from.peer, from.tag));
}

void exchange(Call& call, const Envelope& message, const Partner& from, MPI_Status*& status) {
  ensure_status(call.thread(), status);
  await(call, Type::send, {message.peer, message.tag, message.comm});
  const auto communicator = await(call, Type::receive, from);
  if (!proceed_to_receive(call) || !communicator) return;
  if (const auto operation = described(message, communicator)) call.log(operation->message);
  log_receive(call, communicator->identity, *status);
}

void post_exchange(Call& call, const Envelope& out, const Envelope& in, const MPI_Request* request) {
  if (!call.proceed()) return;
  const auto communicator = find_communicator(call, out.comm);
  auto sent = described(out, communicator);
  auto received = described(in, communicator);
#ifdef MPICH_VERSION  // it leaves the status of this request empty, so only the arguments tell what came
  constexpr auto type = Operation::Type::described_receive;
  if (received && (in.peer == MPI_ANY_SOURCE || in.tag == MPI_ANY_TAG)) {
    call.mark_unknown();
    received.reset();
  }
#else
  constexpr auto type = Operation::Type::receive;
#endif
  if (sent) {
    sent->shares_request = received.has_value();
    post(call, request, *sent);
  }
  if (received) {
    received->type = type;
    received->message.direction = Direction::receive;
    post(call, request, *received);
  }
}

bool probe(Call& call, const Partner& from, const int* flag) {
  if (flag == nullptr || call.is_timed()) await(call, Type::probe, from);
  return call.poll(flag);
}

void match(Call& call, const Partner& from, const MPI_Message* message, const int* flag) {
  if (!probe(call, from, flag) || *message == MPI_MESSAGE_NO_PROC) return;
  if (const auto communicator = find_communicator(call, from.comm)) matched.put(*message, communicator->identity);
}

void receive_matched(Call& call, const MPI_Message* message, MPI_Status*& status) {
  ensure_status(call.thread(), status);
  const auto communicator = matched.take(message);
  if (proceed_to_receive(call) && communicator) log_receive(call, *communicator, *status);
}

void post_matched(Call& call, const MPI_Message* message, const MPI_Request* request) {
  const auto communicator = matched.take(message);
  if (call.proceed() && communicator) post(call, request, receiving(*communicator));
}

}  // namespace scout::recorder
