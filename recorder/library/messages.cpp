// Point-to-point calls.
#include "handles.hpp"

namespace scout::recorder {
namespace {

/// The communicators of the messages that a probe has matched. A receive of one does not name it.
auto& matched = *new HandleTable<MPI_Message, Identity>;

/// As a send.
std::optional<Operation> described(Call& call, const Envelope& message) {
  const auto communicator = find_communicator(call, message.comm);
  if (!communicator || message.peer == MPI_PROC_NULL) return std::nullopt;
  return Operation{.type = Operation::Type::send,
                   .message = {.direction = Direction::send,
                               .peer = static_cast<std::uint32_t>(message.peer),
                               .tag = static_cast<std::uint32_t>(message.tag),
                               .communicator = communicator->identity,
                               .bytes = Amount(message.count, message.type).bytes(),
                               .request = 0}};
}

Operation receiving(Identity communicator) {
  Operation operation{.type = Operation::Type::receive};
  operation.message.communicator = communicator;
  return operation;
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
  if (!call.proceed()) return;
  const auto operation = described(call, message);
  if (!operation) return;
  request.handle != nullptr ? post(call, request, *operation) : call.log(operation->message);
}

void receive(Call& call, MPI_Comm comm, MPI_Status*& status) {
  ensure_status(call, status);
  const auto communicator = find_communicator(call, comm);
  if (!proceed_to_receive(call) || !communicator) return;
  log_freed_receives(call);
  log_receive(call, communicator->identity, *status);
}

void post_receive(Call& call, int from, MPI_Comm comm, NewRequest request) {
  if (!call.proceed() || from == MPI_PROC_NULL) return;
  if (const auto communicator = find_communicator(call, comm)) post(call, request, receiving(communicator->identity));
}

void exchange(Call& call, const Envelope& message, MPI_Status*& status) {
  ensure_status(call, status);
  if (!proceed_to_receive(call)) return;
  if (const auto operation = described(call, message)) call.log(operation->message);
  if (const auto communicator = find_communicator(call, message.comm))
    log_receive(call, communicator->identity, *status);
}

void post_exchange(Call& call, const Envelope& out, const Envelope& in, const MPI_Request* request) {
  if (!call.proceed()) return;
  auto sent = described(call, out);
  auto received = described(call, in);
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

void match(Call& call, MPI_Comm comm, const MPI_Message* message, const int* flag) {
  if (!call.poll(flag) || *message == MPI_MESSAGE_NO_PROC) return;
  if (const auto communicator = find_communicator(call, comm)) matched.put(*message, communicator->identity);
}

void receive_matched(Call& call, const MPI_Message* message, MPI_Status*& status) {
  ensure_status(call, status);
  const auto communicator = matched.take(message);
  if (proceed_to_receive(call) && communicator) log_receive(call, *communicator, *status);
}

void post_matched(Call& call, const MPI_Message* message, const MPI_Request* request) {
  const auto communicator = matched.take(message);
  if (call.proceed() && communicator) post(call, request, receiving(*communicator));
}

}  // namespace scout::recorder
