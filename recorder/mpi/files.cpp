// Collective calls on files. One that fails on an open file is logged too, since it may succeed on other ranks.
#include "handles.hpp"

namespace scout::recorder {
namespace {

auto& file_communicators = *new HandleTable<MPI_File, Identity>;

}  // namespace

void open_file(Call& call, MPI_Comm comm, int mode, const MPI_File* file) {
  const auto communicator = find_communicator(call, comm);
  if (communicator) await_members(call, communicator->identity);
  if (!call.proceed() || !communicator) return;
  file_communicators.put(*file, communicator->identity);
  const FileOp op = (mode & MPI_MODE_RDONLY) != 0   ? FileOp::open_to_read
                    : (mode & MPI_MODE_WRONLY) != 0 ? FileOp::open_to_write
                                                    : FileOp::open_for_both;
  call.log(record::FileCollective{op, communicator->identity, 0});
}

void close_file(Call& call, const MPI_File* file) {
  const auto communicator = file_communicators.take(file);
  if (communicator) await_members(call, *communicator);
  call.proceed();
  if (communicator) call.log(record::FileCollective{FileOp::close, *communicator, 0});
}

void use_file(Call& call, MPI_File file, FileOp op, const Amount& data) {
  const auto communicator = file_communicators.find(file);
  if (communicator) await_members(call, *communicator);
  const bool succeeded = call.proceed();
  if (communicator) call.log(record::FileCollective{op, *communicator, succeeded ? data.bytes() : 0});
}

}  // namespace scout::recorder
