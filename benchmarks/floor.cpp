// The floor of any analysis: lets libotf2 decode every event of a trace, with its default settings, and does nothing
// with them. Usage: scout-floor ANCHOR
#include <otf2/otf2.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <thread>
#include <vector>

namespace {

template <class Result>
Result must(Result result) {
  if (result == Result()) std::exit(3);  // libotf2 has said why
  return result;
}

OTF2_Reader* open_archive(const char* anchor) {
  OTF2_Reader* reader = must(OTF2_Reader_Open(anchor));
  OTF2_Reader_SetSerialCollectiveCallbacks(reader);
  return reader;
}

std::vector<OTF2_LocationRef> list_locations(const char* anchor) {
  std::vector<OTF2_LocationRef> locations;
  OTF2_Reader* reader = open_archive(anchor);
  OTF2_GlobalDefReaderCallbacks* callbacks = OTF2_GlobalDefReaderCallbacks_New();
  OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, [](void* list, OTF2_LocationRef id, auto...) {
    static_cast<std::vector<OTF2_LocationRef>*>(list)->push_back(id);
    return OTF2_CALLBACK_SUCCESS;
  });
  OTF2_GlobalDefReader* definitions = must(OTF2_Reader_GetGlobalDefReader(reader));
  OTF2_Reader_RegisterGlobalDefCallbacks(reader, definitions, callbacks, &locations);
  std::uint64_t count = 0;
  must(OTF2_Reader_ReadAllGlobalDefinitions(reader, definitions, &count) == OTF2_SUCCESS);
  OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
  OTF2_Reader_Close(reader);
  return locations;
}

std::uint64_t count_events(const char* anchor, std::span<const OTF2_LocationRef> locations) {
  OTF2_Reader* reader = open_archive(anchor);
  for (const OTF2_LocationRef location : locations) OTF2_Reader_SelectLocation(reader, location);
  OTF2_Reader_OpenDefFiles(reader);
  OTF2_Reader_OpenEvtFiles(reader);
  std::uint64_t total = 0;
  for (const OTF2_LocationRef location : locations) {
    std::uint64_t count = 0;
    OTF2_EvtReader* events = must(OTF2_Reader_GetEvtReader(reader, location));
    if (OTF2_DefReader* local = OTF2_Reader_GetDefReader(reader, location)) {
      OTF2_Reader_ReadAllLocalDefinitions(reader, local, &count);
      OTF2_Reader_CloseDefReader(reader, local);
    }
    must(OTF2_Reader_ReadAllLocalEvents(reader, events, &count) == OTF2_SUCCESS);
    OTF2_Reader_CloseEvtReader(reader, events);
    total += count;
  }
  OTF2_Reader_Close(reader);
  return total;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return std::fputs("usage: scout-floor ANCHOR\n", stderr), 2;
  const std::vector<OTF2_LocationRef> locations = list_locations(argv[1]);
  const std::size_t batch = std::clamp<std::size_t>(locations.size() / 256, 1, 64);
  std::atomic<std::size_t> next = 0;
  std::atomic<std::uint64_t> events = 0;
  const auto work = [&] {
    for (std::size_t first = 0; (first = next.fetch_add(batch)) < locations.size();) {
      events += count_events(argv[1], std::span(locations).subspan(first, std::min(batch, locations.size() - first)));
    }
  };
  std::vector<std::jthread> threads(std::thread::hardware_concurrency());
  for (std::jthread& thread : threads) thread = std::jthread(work);
  threads.clear();
  std::printf("%llu\n", static_cast<unsigned long long>(events));
}
