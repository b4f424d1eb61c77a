// Point-to-point calls.
#include "handles.hpp"
#include "recipes.hpp"

namespace scout::recorder {
namespace {

/// The communicators of the messages that a probe has matched. A receive of one does not name it.
auto& matched = *new HandleTable<MPI_Message, Identity>;

std::optional<Operation> sending(const Outgoing& message) {
  const auto communicator = find_communicator(message.comm);
  if (!communicator || message.to == MPI_PROC_NULL) return std::nullopt;
  return Operation{.type = Operation::Type::send,
                   .message = {.direction = Direction::send,
                               .peer = static_cast<std::uint32_t>(message.to),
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

}  // namespace

void log_receive(Call& call, Identity communicator, const MPI_Status& status, std::uint64_t request) {
  if (status.MPI_SOURCE < 0) return;  // MPI_PROC_NULL
  MPI_Count bytes = 0;
  PMPI_Get_elements_x(&status, MPI_BYTE, &bytes);
  call.log(record::Message{Direction::receive, static_cast<std::uint32_t>(status.MPI_SOURCE),
                           static_cast<std::uint32_t>(status.MPI_TAG), communicator, static_cast<std::uint64_t>(bytes),
                           request});
}

void send(Call& call, const Outgoing& message, const MPI_Request* request) {
  if (!call.proceed()) return;
  const auto operation = sending(message);
  if (!operation) return;
  request != nullptr ? post(call, *request, *operation) : call.log(operation->message);
}

void prepare_send(Call& call, const Outgoing& message, const MPI_Request* request) {
  if (!call.proceed()) return;
  if (const auto operation = sending(message)) prepare(*request, *operation);
}

void receive(Call& call, MPI_Comm comm, MPI_Status*& status) {
  ensure_status(call, status);
  const auto communicator = find_communicator(comm);
  if (call.proceed() && communicator) log_receive(call, communicator->identity, *status);
}

void post_receive(Call& call, int from, MPI_Comm comm, const MPI_Request* request) {
  if (!call.proceed() || from == MPI_PROC_NULL) return;
  if (const auto communicator = find_communicator(comm)) post(call, *request, receiving(communicator->identity));
}

void prepare_receive(Call& call, int from, MPI_Comm comm, const MPI_Request* request) {
  if (!call.proceed() || from == MPI_PROC_NULL) return;
  if (const auto communicator = find_communicator(comm)) prepare(*request, receiving(communicator->identity));
}

void exchange(Call& call, const Outgoing& message, MPI_Status*& status) {
  ensure_status(call, status);
  if (!call.proceed()) return;
  if (const auto operation = sending(message)) call.log(operation->message);
  if (const auto communicator = find_communicator(message.comm)) log_receive(call, communicator->identity, *status);
}

void match(Call& call, MPI_Comm comm, const MPI_Message* message, const int* flag) {
  if (!call.poll(flag) || *message == MPI_MESSAGE_NO_PROC) return;
  if (const auto communicator = find_communicator(comm)) matched.put(*message, communicator->identity);
}

void receive_matched(Call& call, const MPI_Message* message, MPI_Status*& status) {
  ensure_status(call, status);
  const auto communicator = matched.take(message);
  if (call.proceed() && communicator) log_receive(call, *communicator, *status);
}

void post_matched(Call& call, const MPI_Message* message, const MPI_Request* request) {
  const auto communicator = matched.take(message);
  if (call.proceed() && communicator) post(call, *request, receiving(*communicator));
}

}  // namespace scout::recorder
