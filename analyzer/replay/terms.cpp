#include "analyzer/replay/terms.hpp"

#include "analyzer/replay/replayed.hpp"
#include "model/limits.hpp"
#include "model/sort.hpp"

namespace scout {

void add_terms(Thread& thread, Column<Term>& terms, Column<timeline::Word>& timeline) {
  sort_by(terms, [](const Term& term) { return term.row; });
  for (const Term& term : terms) thread.totals[term.path] += term.ticks;
  timeline.room(thread.timeline.size() + (terms.size() + 1) * timeline::longest_term);
  timeline::Word* out = timeline.end();
  Term* next = terms.begin();
  for (std::uint32_t row = 0; row < thread.last_row(); ++row) {
    Term* first = next;
    while (next != terms.end() && next->row == row) ++next;
    const auto anchor = static_cast<std::uint32_t>(out - timeline.begin());
    thread.for_each_term({row, row + 1}, [&](LocalPath path, Ticks ticks) {
      for (Term& term : std::span(first, next)) ticks += term.path == path ? Ticks{std::exchange(term.ticks, 0)} : 0;
      timeline::put(out, path, ticks);
    });
    for (const Term& term : std::span(first, next)) timeline::put(out, term.path, term.ticks);
    thread.timeline.consumed(thread.calls[row].anchor);
    thread.calls[row].anchor = anchor;
  }
  timeline.truncate_at(out);
  limits::timeline_words.check(timeline.size());
  thread.calls.back().anchor = next_row(timeline);
  thread.timeline = timeline.cut();
}

}  // namespace scout
