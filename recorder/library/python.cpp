#include "python.hpp"

#include <dlfcn.h>

#include <string>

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
  Object (*attribute)(Object, const char*) = find<Object(Object, const char*)>("PyObject_GetAttrString");
  const char* (*as_text)(Object) = find<const char*(Object)>("PyUnicode_AsUTF8");
  long (*as_number)(Object) = find<long(Object)>("PyLong_AsLong");
  void (*release)(Object) = find<void(Object)>("Py_DecRef");
  void (*take_error)(Object*, Object*, Object*) = find<void(Object*, Object*, Object*)>("PyErr_Fetch");
  void (*restore_error)(Object, Object, Object) = find<void(Object, Object, Object)>("PyErr_Restore");
};

const Interpreter python;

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

bool PythonStack::is_present() {
  return python.is_complete && python.is_initialized() != 0 && python.thread_state() != nullptr;
}

std::size_t PythonStack::walk(std::span<Address> functions, Log& log) {
  constexpr std::size_t most_defined = 1 << 16;
  const int held = python.lock();  // mpi4py lets go of it around MPI calls
  if (defined_.size() > most_defined) {
    for (Object code : defined_) python.release(code);
    defined_.clear();
  }
  std::size_t depth = 0;
  Object frame = python.top_frame(python.thread_state());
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
  return depth;
}

}  // namespace scout::recorder
