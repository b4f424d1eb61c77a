// A program may poll after every few nanoseconds of work, and then even a Call is too dear. So a poll that need not be
// timed is made first, and gets a Call only if it has found something.
#pragma once

#include "handles.hpp"

namespace scout::recorder {

template <Function function>
using Is = std::integral_constant<Function, function>;

// Each does what the function's handler does before the call, and returns the flag.
inline int* prepare_poll(Is<Function::Iprobe>, Thread&, int, int, MPI_Comm, int* flag, MPI_Status*) { return flag; }

inline int* prepare_poll(Is<Function::Testany>, Thread& thread, int count, const MPI_Request* requests, int*, int* flag,
                         MPI_Status*& status) {
  copy_handles(thread, count, requests);
  ensure_status(thread, status);
  return flag;
}

inline int* prepare_poll(Is<Function::Test>, Thread& thread, const MPI_Request* request, int* flag,
                         MPI_Status*& status) {
  return prepare_poll(Is<Function::Testany>(), thread, 1, request, nullptr, flag, status);
}

inline int* prepare_poll(Is<Function::Testall>, Thread& thread, int count, const MPI_Request* requests, int* flag,
                         MPI_Status*& statuses) {
  copy_handles(thread, count, requests);
  ensure_statuses(thread, statuses, MPI_STATUSES_IGNORE, count);
  return flag;
}

inline int* prepare_poll(Is<Function::Testsome>, Thread& thread, int count, const MPI_Request* requests, int* done,
                         int*, MPI_Status*& statuses) {
  return prepare_poll(Is<Function::Testall>(), thread, count, requests, done, statuses);
}

}  // namespace scout::recorder
