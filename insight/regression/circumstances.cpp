#include "insight/regression/circumstances.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>

namespace scout {
namespace {

/// Of a long text, only the words that the other lacks, with two on each side.
std::string differing_words(const std::string& text, const std::string& other) {
  constexpr std::size_t short_enough = 40;
  constexpr std::ptrdiff_t context = 2;
  if (std::max(text.size(), other.size()) <= short_enough) return text;
  const auto words_of = [](const std::string& line) {
    std::vector<std::string> words;
    return boost::split(words, line, [](char letter) { return letter == ' '; });
  };
  const std::vector<std::string> words = words_of(text);
  const std::vector<std::string> others = words_of(other);
  const auto [begin, others_begin] = std::ranges::mismatch(words, others);
  const auto end =
      std::mismatch(words.rbegin(), std::reverse_iterator(begin), others.rbegin(), std::reverse_iterator(others_begin))
          .first.base();
  const auto first = std::ranges::prev(begin, context, words.begin());
  const auto last = std::ranges::next(end, context, words.end());
  return fmt::format("{}{}{}", first == words.begin() ? "" : "... ", fmt::join(first, last, " "),
                     last == words.end() ? "" : " ...");
}

}  // namespace

std::vector<std::string> differing_circumstances(std::span<const NamedProvenance> runs) {
  constexpr std::array compared{std::pair{"commands", &Provenance::command}, std::pair{"hosts", &Provenance::hosts},
                                std::pair{"MPI libraries", &Provenance::mpi}};
  std::vector<std::string> sentences;
  for (const auto& [plural, part] : compared) {
    const NamedProvenance* first = nullptr;
    const NamedProvenance* last = nullptr;
    for (const NamedProvenance& run : runs) {
      if ((run.*part).empty()) continue;
      if (first == nullptr) first = &run;
      if (run.*part != first->*part) last = &run;
    }
    if (last == nullptr) continue;
    sentences.push_back(fmt::format("The {} differ: {} has `{}`, and {} has `{}`.", plural, first->name,
                                    differing_words(first->*part, last->*part), last->name,
                                    differing_words(last->*part, first->*part)));
  }
  return sentences;
}

}  // namespace scout
