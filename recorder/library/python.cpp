#include "python.hpp"

#include <dlfcn.h>

#include <cerrno>
#include <string>

#include "basics.hpp"

namespace scout::recorder {
namespace {

using Object = void*;

/// The functions of Python's stable interface that are needed, as of version 3.9. They are looked up in the running
/// program, so the recorder fits every version and links to none.
class Interpreter {
  template <class Signature>
  Signature* find(const char* name) {
    void* function = dlsym(RTLD_DEFAULT, name);
    is_complete = is_complete && function != nullptr;
    return reinterpret_cast<Signature*>(function);
  }

 public:
  bool is_complete = true;
  int (*is_initialized)() = find<int()>("Py_IsInitialized");
  void* (*thread_state)() = find<void*()>("PyGILState_GetThisThreadState");
  int (*lock)() = find<int()>("PyGILState_Ensure");
  void (*unlock)(int) = find<void(int)>("PyGILState_Release");
  Object (*top_frame)(void*) = find<Object(void*)>("PyThreadState_GetFrame");
  Object (*caller_of)(Object) = find<Object(Object)>("PyFrame_GetBack");
  Object (*code_of)(Object) = find<Object(Object)>("PyFrame_GetCode");
  int (*line_of)(Object) = find<int(Object)>("PyFrame_GetLineNumber");
  int (*call_at_pause)(int (*)(void*), void*) = find<int(int (*)(void*), void*)>("Py_AddPendingCall");
  Object (*attribute)(Object, const char*) = find<Object(Object, const char*)>("PyObject_GetAttrString");
  const char* (*as_text)(Object) = find<const char*(Object)>("PyUnicode_AsUTF8");
  long (*as_number)(Object) = find<long(Object)>("PyLong_AsLong");
  void (*release)(Object) = find<void(Object)>("Py_DecRef");
  void (*take_error)(Object*, Object*, Object*) = find<void(Object*, Object*, Object*)>("PyErr_Fetch");
  void (*restore_error)(Object, Object, Object) = find<void(Object, Object, Object)>("PyErr_Restore");
};

const Interpreter python;
/// Another program may have Python in it, and run it only now and then.
const bool is_interpreter = python.is_complete && std::string_view(program_invocation_short_name).starts_with("python");

std::string text_attribute(Object code, const char* name) {
  Object value = python.attribute(code, name);
  const char* text = value != nullptr ? python.as_text(value) : nullptr;
  std::string copy = text != nullptr ? text : "";
  python.release(value);
  return copy;
}

void define(Object code, Log& log) {
  Object type = nullptr;
  Object value = nullptr;
  Object traceback = nullptr;
  python.take_error(&type, &value, &traceback);
  Object line = python.attribute(code, "co_firstlineno");
  const std::string names = text_attribute(code, "co_name") + '\0' + text_attribute(code, "co_filename");
  log.append(
      record::ScriptFunction{reinterpret_cast<Address>(code), static_cast<std::uint32_t>(python.as_number(line))},
      std::span(names));
  python.release(line);
  python.restore_error(type, value, traceback);
}

}  // namespace

const bool PythonStack::is_loaded = python.is_complete;

bool PythonStack::knows_thread() { return python.is_initialized() != 0 && python.thread_state() != nullptr; }

void PythonStack::allow_samples(int (*take_sample)(void*)) {
  take_sample_ = take_sample;
  is_in_script_ = is_interpreter;
}

bool PythonStack::takes_samples() const { return take_sample_ != nullptr && is_in_script_ && knows_thread(); }

void PythonStack::note_sample(std::uint32_t periods) {
  // Just after a pause, this thread holds the lock of the interpreter's queue.
  constexpr Nanoseconds safe_distance = 100'000;
  periods_ += periods;
  is_noted_ = true;
  if (awaits_pause_ || now(CLOCK_THREAD_CPUTIME_ID) - paused_at_ < safe_distance) return;
  awaits_pause_ = python.call_at_pause(take_sample_, nullptr) == 0;
}

void PythonStack::end_pause() {
  paused_at_ = now(CLOCK_THREAD_CPUTIME_ID);
  awaits_pause_ = false;
}

std::span<Address> PythonStack::walk(std::span<Address> functions, Log& log) {
  constexpr std::size_t most_defined = 1 << 16;
  const int held = python.lock();  // mpi4py lets go of it around MPI calls
  if (defined_.size() > most_defined) {
    for (Object code : defined_) python.release(code);
    defined_.clear();
  }
  std::size_t depth = 0;
  Object frame = python.top_frame(python.thread_state());
  const int line = frame != nullptr && is_noted_ ? python.line_of(frame) : 0;
  while (frame != nullptr && depth < functions.size()) {
    Object code = python.code_of(frame);
    functions[depth++] = reinterpret_cast<Address>(code);
    // A defined function keeps its reference, so that no other gets its address.
    defined_.insert(code).second ? define(code, log) : python.release(code);
    Object caller = python.caller_of(frame);
    python.release(frame);
    frame = caller;
  }
  python.release(frame);
  python.unlock(held);
  is_in_script_ = is_interpreter || depth > 0;
  if (is_noted_.exchange(false)) {
    log.append(record::ScriptSample{periods_.exchange(0), static_cast<std::uint32_t>(std::max(line, 0))},
               std::span<const Address>(functions.first(depth)));
  }
  return functions.first(depth);
}

}  // namespace scout::recorder
