// The MPI calls that are recorded. Each row is X(name, OTF2 region role, parameters, how to record it).
//
// The preloaded library takes its exports from this table, the recorder its wrappers, and the converter its regions.
// The parameters get their types from mpi.h, so a row that does not fit its prototype does not compile. The last column
// calls a handler of library/handlers.hpp. A row also serves the call's form with large counts, and is left out
// where the MPI lacks it. Logs name a call by the number of its row, so new rows go at the end of the first table.
#pragma once

#include <cstdint>

// clang-format off
#define SCOUT_MPI_CALLS(X) \
  /* Start and end */ \
  X(Init, FUNCTION, (argc, argv), initialize(call)) \
  X(Init_thread, FUNCTION, (argc, argv, required, provided), initialize(call)) \
  X(Finalize, FUNCTION, (nothing), finalize(call)) \
  X(Abort, FUNCTION, (comm, code), abort_job(call, code)) \
  /* Point-to-point */ \
  X(Send, POINT2POINT, (data, count, type, to, tag, comm), send(call, {count, type, to, tag, comm})) \
  X(Bsend, POINT2POINT, (data, count, type, to, tag, comm), send(call, {count, type, to, tag, comm})) \
  X(Rsend, POINT2POINT, (data, count, type, to, tag, comm), send(call, {count, type, to, tag, comm})) \
  X(Ssend, POINT2POINT, (data, count, type, to, tag, comm), send(call, {count, type, to, tag, comm})) \
  SCOUT_SEND_WITH_REQUEST(X, Isend, request) \
  SCOUT_SEND_WITH_REQUEST(X, Ibsend, request) \
  SCOUT_SEND_WITH_REQUEST(X, Irsend, request) \
  SCOUT_SEND_WITH_REQUEST(X, Issend, request) \
  SCOUT_SEND_WITH_REQUEST(X, Send_init, persistent(request)) \
  SCOUT_SEND_WITH_REQUEST(X, Bsend_init, persistent(request)) \
  SCOUT_SEND_WITH_REQUEST(X, Rsend_init, persistent(request)) \
  SCOUT_SEND_WITH_REQUEST(X, Ssend_init, persistent(request)) \
  X(Recv, POINT2POINT, (data, count, type, from, tag, comm, status), receive(call, {from, tag, comm}, status)) \
  X(Irecv, POINT2POINT, (data, count, type, from, tag, comm, request), post_receive(call, {from, tag, comm}, request)) \
  X(Recv_init, POINT2POINT, (data, count, type, from, tag, comm, request), \
    post_receive(call, {from, tag, comm}, persistent(request))) \
  X(Sendrecv, POINT2POINT, (out, count, type, to, tag, in, in_count, in_type, from, in_tag, comm, status), \
    exchange(call, {count, type, to, tag, comm}, {from, in_tag, comm}, status)) \
  X(Sendrecv_replace, POINT2POINT, (data, count, type, to, tag, from, in_tag, comm, status), \
    exchange(call, {count, type, to, tag, comm}, {from, in_tag, comm}, status)) \
  X(Probe, POINT2POINT, (from, tag, comm, status), probe(call, {from, tag, comm})) \
  X(Iprobe, POINT2POINT, (from, tag, comm, flag, status), probe(call, {from, tag, comm}, flag)) \
  X(Mprobe, POINT2POINT, (from, tag, comm, message, status), match(call, {from, tag, comm}, message)) \
  X(Improbe, POINT2POINT, (from, tag, comm, flag, message, status), match(call, {from, tag, comm}, message, flag)) \
  X(Mrecv, POINT2POINT, (data, count, type, message, status), receive_matched(call, message, status)) \
  X(Imrecv, POINT2POINT, (data, count, type, message, request), post_matched(call, message, request)) \
  X(Buffer_detach, FUNCTION, (buffer, size), call.proceed()) \
  /* Requests */ \
  X(Start, POINT2POINT, (request), start(call, 1, request)) \
  X(Startall, POINT2POINT, (count, requests), start(call, count, requests)) \
  X(Wait, FUNCTION, (request, status), complete_one(call, request, status)) \
  X(Test, FUNCTION, (request, flag, status), complete_one(call, request, status, flag)) \
  X(Waitany, FUNCTION, (count, requests, index, status), complete_any(call, count, requests, index, status)) \
  X(Testany, FUNCTION, (count, requests, index, flag, status), \
    complete_any(call, count, requests, index, status, flag)) \
  X(Waitall, FUNCTION, (count, requests, statuses), complete_all(call, count, requests, statuses)) \
  X(Testall, FUNCTION, (count, requests, flag, statuses), complete_all(call, count, requests, statuses, flag)) \
  X(Waitsome, FUNCTION, (count, requests, done, indices, statuses), \
    complete_some(call, count, requests, done, indices, statuses)) \
  X(Testsome, FUNCTION, (count, requests, done, indices, statuses), \
    complete_some(call, count, requests, done, indices, statuses, done)) \
  X(Request_get_status, FUNCTION, (request, flag, status), inspect(call, request, status, flag)) \
  X(Cancel, FUNCTION, (request), cancel(call, request)) \
  X(Request_free, FUNCTION, (request), free_request(call, request)) \
  /* Collectives */ \
  SCOUT_COLLECTIVES(SCOUT_BLOCKING_AND_NOT, X) \
  /* Communicators */ \
  X(Comm_dup, COLL_OTHER, (comm, made), derive(call, comm, made)) \
  X(Comm_dup_with_info, COLL_OTHER, (comm, info, made), derive(call, comm, made)) \
  X(Comm_create, COLL_OTHER, (comm, group, made), derive(call, comm, made)) \
  X(Comm_split, COLL_OTHER, (comm, color, key, made), derive(call, comm, made)) \
  X(Comm_split_type, COLL_OTHER, (comm, type, key, info, made), derive(call, comm, made)) \
  X(Intercomm_merge, COLL_OTHER, (comm, high, made), derive(call, comm, made)) \
  X(Cart_create, COLL_OTHER, (comm, rank, sizes, periodic, reorder, made), derive(call, comm, made)) \
  X(Cart_sub, COLL_OTHER, (comm, kept, made), derive(call, comm, made)) \
  X(Graph_create, COLL_OTHER, (comm, nodes, index, edges, reorder, made), derive(call, comm, made)) \
  X(Dist_graph_create, COLL_OTHER, (comm, n, from, degrees, to, weights, info, reorder, made), \
    derive(call, comm, made)) \
  X(Dist_graph_create_adjacent, COLL_OTHER, (comm, n, from, in_weights, m, to, weights, info, reorder, made), \
    derive(call, comm, made)) \
  X(Comm_idup, COLL_OTHER, (comm, made, request), derive_later(call, comm, made)) \
  X(Comm_create_group, COLL_OTHER, (comm, group, tag, made), create_from_members(call, tag, made)) \
  X(Intercomm_create, COLL_OTHER, (local, leader, bridge, remote, tag, made), create_from_members(call, 0, made)) \
  X(Comm_free, COLL_OTHER, (comm), free_communicator(call, comm)) \
  X(Comm_disconnect, COLL_OTHER, (comm), free_communicator(call, comm)) \
  /* One-sided */ \
  X(Win_create, COLL_OTHER, (base, size, unit, info, comm, win), create_window(call, comm, win)) \
  X(Win_create_dynamic, COLL_OTHER, (info, comm, win), create_window(call, comm, win)) \
  X(Win_allocate, COLL_OTHER, (size, unit, info, comm, base, win), create_window(call, comm, win)) \
  X(Win_allocate_shared, COLL_OTHER, (size, unit, info, comm, base, win), create_window(call, comm, win)) \
  X(Win_free, COLL_OTHER, (win), free_window(call, win)) \
  X(Win_fence, COLL_OTHER, (mode, win), fence(call, win)) \
  X(Win_post, FUNCTION, (group, mode, win), open_epoch(call, Epoch::exposure, group, win)) \
  X(Win_start, FUNCTION, (group, mode, win), open_epoch(call, Epoch::access, group, win)) \
  X(Win_complete, FUNCTION, (win), close_epoch(call, Epoch::access, win)) \
  X(Win_wait, FUNCTION, (win), close_epoch(call, Epoch::exposure, win)) \
  X(Win_test, FUNCTION, (win, flag), close_epoch(call, Epoch::exposure, win, flag)) \
  X(Win_lock, FUNCTION, (type, target, mode, win), lock(call, type, target, win)) \
  X(Win_lock_all, FUNCTION, (mode, win), lock(call, MPI_LOCK_SHARED, std::nullopt, win)) \
  X(Win_unlock, FUNCTION, (target, win), unlock(call, target, win)) \
  X(Win_unlock_all, FUNCTION, (win), unlock(call, std::nullopt, win)) \
  X(Win_flush, FUNCTION, (target, win), call.proceed()) \
  X(Win_flush_all, FUNCTION, (win), call.proceed()) \
  X(Win_flush_local, FUNCTION, (target, win), call.proceed()) \
  X(Win_flush_local_all, FUNCTION, (win), call.proceed()) \
  X(Win_sync, FUNCTION, (win), call.poll(&never)) \
  X(Put, RMA, (data, n, type, target, at, m, its_type, win), transfer(call, Access::put, {n, type}, {}, target, win)) \
  X(Rput, RMA, (data, n, type, target, at, m, its_type, win, request), \
    transfer(call, Access::put, {n, type}, {}, target, win)) \
  X(Get, RMA, (data, n, type, target, at, m, its_type, win), transfer(call, Access::get, {}, {n, type}, target, win)) \
  X(Rget, RMA, (data, n, type, target, at, m, its_type, win, request), \
    transfer(call, Access::get, {}, {n, type}, target, win)) \
  X(Accumulate, ATOMIC, (data, n, type, target, at, m, its_type, op, win), \
    transfer(call, Access::accumulate, {n, type}, {}, target, win)) \
  X(Raccumulate, ATOMIC, (data, n, type, target, at, m, its_type, op, win, request), \
    transfer(call, Access::accumulate, {n, type}, {}, target, win)) \
  X(Get_accumulate, ATOMIC, (out, n, type, in, m, in_type, target, at, k, its_type, op, win), \
    transfer(call, Access::fetch, operand(n, type, op), {m, in_type}, target, win)) \
  X(Rget_accumulate, ATOMIC, (out, n, type, in, m, in_type, target, at, k, its_type, op, win, request), \
    transfer(call, Access::fetch, operand(n, type, op), {m, in_type}, target, win)) \
  X(Fetch_and_op, ATOMIC, (out, in, type, target, at, op, win), \
    transfer(call, Access::fetch, operand(1, type, op), {1, type}, target, win)) \
  X(Compare_and_swap, ATOMIC, (out, expected, in, type, target, at, win), \
    transfer(call, Access::swap, {2, type}, {1, type}, target, win)) \
  /* Files */ \
  X(File_open, FILE_IO_METADATA, (comm, name, mode, info, file), open_file(call, comm, mode, file)) \
  X(File_close, FILE_IO_METADATA, (file), close_file(call, file)) \
  X(File_delete, FILE_IO_METADATA, (name, info), call.proceed()) \
  X(File_sync, FILE_IO_METADATA, (file), use_file(call, file)) \
  X(File_preallocate, FILE_IO_METADATA, (file, size), use_file(call, file)) \
  X(File_set_size, FILE_IO_METADATA, (file, size), use_file(call, file)) \
  X(File_set_info, FILE_IO_METADATA, (file, info), use_file(call, file)) \
  X(File_set_atomicity, FILE_IO_METADATA, (file, flag), use_file(call, file)) \
  X(File_set_view, FILE_IO_METADATA, (file, at, unit, type, format, info), use_file(call, file)) \
  X(File_seek, FILE_IO_METADATA, (file, at, whence), call.proceed()) \
  X(File_seek_shared, FILE_IO_METADATA, (file, at, whence), use_file(call, file)) \
  SCOUT_FILE_ACCESSES(X, read) \
  SCOUT_FILE_ACCESSES(X, write) \
  /* Since MPI 4 */ \
  X(Isendrecv, POINT2POINT, (out, count, type, to, tag, in, in_count, in_type, from, in_tag, comm, request), \
    post_exchange(call, {count, type, to, tag, comm}, {in_count, in_type, from, in_tag, comm}, request)) \
  X(Isendrecv_replace, POINT2POINT, (data, count, type, to, tag, from, in_tag, comm, request), \
    post_exchange(call, {count, type, to, tag, comm}, {count, type, from, in_tag, comm}, request)) \
  X(Comm_idup_with_info, COLL_OTHER, (comm, info, made, request), derive_later(call, comm, made)) \
  X(Request_get_status_any, FUNCTION, (count, requests, index, flag, status), call.poll(flag)) \
  X(Request_get_status_all, FUNCTION, (count, requests, flag, statuses), call.poll(flag)) \
  X(Request_get_status_some, FUNCTION, (count, requests, done, indices, statuses), call.poll(done)) \
  X(Buffer_flush, FUNCTION, (nothing), call.proceed()) \
  X(Comm_flush_buffer, FUNCTION, (comm), call.proceed()) \
  X(Comm_detach_buffer, FUNCTION, (comm, buffer, size), call.proceed()) \
  X(Session_flush_buffer, FUNCTION, (session), call.proceed()) \
  X(Session_detach_buffer, FUNCTION, (session, buffer, size), call.proceed()) \
  X(Session_finalize, FUNCTION, (session), call.proceed()) \
  SCOUT_COLLECTIVES(SCOUT_PERSISTENT, X) \
  /* Calls that communicate in ways that are not understood */ \
  X(Psend_init, POINT2POINT, (data, parts, count, type, peer, tag, comm, info, request), unknown(call)) \
  X(Precv_init, POINT2POINT, (data, parts, count, type, peer, tag, comm, info, request), unknown(call)) \
  X(Pready, POINT2POINT, (part, request), unknown(call)) \
  X(Pready_range, POINT2POINT, (first, last, request), unknown(call)) \
  X(Pready_list, POINT2POINT, (count, parts, request), unknown(call)) \
  X(Parrived, POINT2POINT, (request, part, flag), unknown(call, flag)) \
  X(Comm_spawn, COLL_OTHER, (command, argv, n, info, root, comm, made, errors), unknown(call)) \
  X(Comm_spawn_multiple, COLL_OTHER, (count, commands, argvs, n, infos, root, comm, made, errors), unknown(call)) \
  X(Comm_accept, COLL_OTHER, (port, info, root, comm, made), unknown(call)) \
  X(Comm_connect, COLL_OTHER, (port, info, root, comm, made), unknown(call)) \
  X(Comm_join, COLL_OTHER, (socket, made), unknown(call)) \
  X(Comm_create_from_group, COLL_OTHER, (group, tag, info, handler, made), unknown(call)) \
  X(Intercomm_create_from_groups, COLL_OTHER, (local, leader, remote, its_leader, tag, info, handler, made), \
    unknown(call)) \
  X(Comm_agree, COLL_OTHER, (comm, flag), extension(call)) \
  X(Comm_iagree, COLL_OTHER, (comm, flag, request), extension(call)) \
  X(Comm_shrink, COLL_OTHER, (comm, made), extension(call)) \
  X(Comm_revoke, FUNCTION, (comm), extension(call)) \
  X(Stream_comm_create, COLL_OTHER, (comm, stream, made), extension(call)) \
  X(Stream_comm_create_multiplex, COLL_OTHER, (comm, count, streams, made), extension(call)) \
  X(Threadcomm_init, COLL_OTHER, (comm, threads, made), extension(call)) \
  X(Stream_send, POINT2POINT, (data, count, type, peer, tag, comm, from, to), extension(call)) \
  X(Stream_isend, POINT2POINT, (data, count, type, peer, tag, comm, from, to, request), extension(call)) \
  X(Stream_recv, POINT2POINT, (data, count, type, peer, tag, comm, from, to, status), extension(call)) \
  X(Stream_irecv, POINT2POINT, (data, count, type, peer, tag, comm, from, to, request), extension(call)) \
  X(Send_enqueue, POINT2POINT, (data, count, type, peer, tag, comm), extension(call)) \
  X(Isend_enqueue, POINT2POINT, (data, count, type, peer, tag, comm, request), extension(call)) \
  X(Recv_enqueue, POINT2POINT, (data, count, type, peer, tag, comm, status), extension(call)) \
  X(Irecv_enqueue, POINT2POINT, (data, count, type, peer, tag, comm, request), extension(call)) \
  X(Allreduce_enqueue, COLL_ALL2ALL, (out, in, n, type, op, comm), extension(call)) \
  /* Control of the recording */ \
  X(Pcontrol, FUNCTION, (level, first, second, third, fourth), switch_measurement(call, level))

#define SCOUT_SEND_WITH_REQUEST(X, name, argument) \
  X(name, POINT2POINT, (data, count, type, to, tag, comm, request), send(call, {count, type, to, tag, comm}, argument))

// Each row is F(X, name, non-blocking name, role, parameters, handler, its arguments), and stands for three calls.
#define SCOUT_COLLECTIVES(F, X) \
  F(X, Barrier, Ibarrier, BARRIER, (comm), barrier, call, comm) \
  F(X, Bcast, Ibcast, COLL_ONE2ALL, (data, n, type, root, comm), \
    one_to_all, call, Op::bcast, {n, type}, {n, type}, root, comm) \
  F(X, Scatter, Iscatter, COLL_ONE2ALL, (out, n, type, in, m, in_type, root, comm), \
    one_to_all, call, Op::scatter, {n, type}, {m, in_type}, root, comm) \
  F(X, Scatterv, Iscatterv, COLL_ONE2ALL, (out, n, at, type, in, m, in_type, root, comm), \
    one_to_all, call, Op::scatterv, {n, type}, {m, in_type}, root, comm) \
  F(X, Reduce, Ireduce, COLL_ALL2ONE, (out, in, n, type, op, root, comm), \
    all_to_one, call, Op::reduce, {n, type}, {n, type}, root, comm) \
  F(X, Gather, Igather, COLL_ALL2ONE, (out, n, type, in, m, in_type, root, comm), \
    all_to_one, call, Op::gather, {n, type}, {m, in_type}, root, comm) \
  F(X, Gatherv, Igatherv, COLL_ALL2ONE, (out, n, type, in, m, at, in_type, root, comm), \
    all_to_one, call, Op::gatherv, {n, type}, {m, in_type}, root, comm) \
  F(X, Allreduce, Iallreduce, COLL_ALL2ALL, (out, in, n, type, op, comm), \
    all_to_all, call, Op::allreduce, out, {n, type}, {n, type}, comm) \
  F(X, Allgather, Iallgather, COLL_ALL2ALL, (out, n, type, in, m, in_type, comm), \
    all_to_all, call, Op::allgather, out, {n, type}, {m, in_type}, comm) \
  F(X, Allgatherv, Iallgatherv, COLL_ALL2ALL, (out, n, type, in, m, at, in_type, comm), \
    all_to_all, call, Op::allgatherv, out, {n, type}, {m, in_type}, comm) \
  F(X, Alltoall, Ialltoall, COLL_ALL2ALL, (out, n, type, in, m, in_type, comm), \
    all_to_all, call, Op::alltoall, out, {n, type}, {m, in_type}, comm) \
  F(X, Alltoallv, Ialltoallv, COLL_ALL2ALL, (out, n, from, type, in, m, at, in_type, comm), \
    all_to_all, call, Op::alltoallv, out, {n, type}, {m, in_type}, comm) \
  F(X, Alltoallw, Ialltoallw, COLL_ALL2ALL, (out, n, from, types, in, m, at, in_types, comm), \
    all_to_all, call, Op::alltoallw, out, {n, types}, {m, in_types}, comm) \
  F(X, Reduce_scatter, Ireduce_scatter, COLL_ALL2ALL, (out, in, n, type, op, comm), \
    reduce_scatter, call, Op::reduce_scatter, {n, type}, comm) \
  F(X, Reduce_scatter_block, Ireduce_scatter_block, COLL_ALL2ALL, (out, in, n, type, op, comm), \
    reduce_scatter, call, Op::reduce_scatter_block, {n, type}, comm) \
  F(X, Scan, Iscan, COLL_OTHER, (out, in, n, type, op, comm), scan, call, Op::scan, {n, type}, comm) \
  F(X, Exscan, Iexscan, COLL_OTHER, (out, in, n, type, op, comm), scan, call, Op::exscan, {n, type}, comm) \
  F(X, Neighbor_allgather, Ineighbor_allgather, COLL_OTHER, (out, n, type, in, m, in_type, comm), \
    neighborhood, call, Op::allgather, {n, type}, {m, in_type}, comm) \
  F(X, Neighbor_allgatherv, Ineighbor_allgatherv, COLL_OTHER, (out, n, type, in, m, at, in_type, comm), \
    neighborhood, call, Op::allgatherv, {n, type}, {m, in_type}, comm) \
  F(X, Neighbor_alltoall, Ineighbor_alltoall, COLL_OTHER, (out, n, type, in, m, in_type, comm), \
    neighborhood, call, Op::alltoall, {n, type}, {m, in_type}, comm) \
  F(X, Neighbor_alltoallv, Ineighbor_alltoallv, COLL_OTHER, (out, n, from, type, in, m, at, in_type, comm), \
    neighborhood, call, Op::alltoallv, {n, type}, {m, in_type}, comm) \
  F(X, Neighbor_alltoallw, Ineighbor_alltoallw, COLL_OTHER, (out, n, from, types, in, m, at, in_types, comm), \
    neighborhood, call, Op::alltoallw, {n, types}, {m, in_types}, comm)
#define SCOUT_BLOCKING_AND_NOT(X, name, nonblocking, role, parameters, handler, ...) \
  X(name, role, parameters, handler(__VA_ARGS__)) \
  X(nonblocking, role, (SCOUT_LIST parameters, request), handler(__VA_ARGS__, request))
#define SCOUT_PERSISTENT(X, name, nonblocking, role, parameters, handler, ...) \
  X(name##_init, role, (SCOUT_LIST parameters, info, request), handler(__VA_ARGS__, persistent(request)))

#define SCOUT_FILE_ACCESSES(X, verb) \
  X(File_##verb, FILE_IO, (file, data, n, type, status), call.proceed()) \
  X(File_i##verb, FILE_IO, (file, data, n, type, request), post_file_##verb(call, request)) \
  X(File_##verb##_all, FILE_IO, (file, data, n, type, status), use_file(call, file, FileOp::verb, {n, type})) \
  X(File_i##verb##_all, FILE_IO, (file, data, n, type, request), post_file_##verb(call, request)) \
  X(File_##verb##_all_begin, FILE_IO, (file, data, n, type), call.proceed()) \
  X(File_##verb##_all_end, FILE_IO, (file, data, status), call.proceed()) \
  X(File_##verb##_shared, FILE_IO, (file, data, n, type, status), call.proceed()) \
  X(File_i##verb##_shared, FILE_IO, (file, data, n, type, request), post_file_##verb(call, request)) \
  X(File_##verb##_ordered, FILE_IO, (file, data, n, type, status), use_file(call, file, FileOp::verb, {n, type})) \
  X(File_##verb##_ordered_begin, FILE_IO, (file, data, n, type), call.proceed()) \
  X(File_##verb##_ordered_end, FILE_IO, (file, data, status), call.proceed()) \
  X(File_##verb##_at, FILE_IO, (file, at, data, n, type, status), call.proceed()) \
  X(File_i##verb##_at, FILE_IO, (file, at, data, n, type, request), post_file_##verb(call, request)) \
  X(File_##verb##_at_all, FILE_IO, (file, at, data, n, type, status), use_file(call, file, FileOp::verb, {n, type})) \
  X(File_i##verb##_at_all, FILE_IO, (file, at, data, n, type, request), post_file_##verb(call, request)) \
  X(File_##verb##_at_all_begin, FILE_IO, (file, at, data, n, type), call.proceed()) \
  X(File_##verb##_at_all_end, FILE_IO, (file, data, status), call.proceed())
// clang-format on

/// `SCOUT_LIST (a, b)` is `a, b`.
#define SCOUT_LIST(...) __VA_ARGS__

namespace scout::recorder {

enum class Function : std::uint32_t {
#define SCOUT_ENUMERATOR(name, role, parameters, handler) name,
  SCOUT_MPI_CALLS(SCOUT_ENUMERATOR)
#undef SCOUT_ENUMERATOR
      count
};

}  // namespace scout::recorder
