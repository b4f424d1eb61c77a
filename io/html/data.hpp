// The page's data: JSON, with its long columns of numbers beside it in binary. page/schema.d.ts describes it.
#pragma once

#include <cstring>
#include <nlohmann/json.hpp>

#include "io/html/shown_paths.hpp"
#include "io/html/writer.hpp"

namespace scout::html {

using Json = nlohmann::json;

class Block {
 public:
  /// Stores `project(row)` for each row, and returns what stands for that column in the JSON. An id that is not valid
  /// reads as -1.
  template <class T, class Project = std::identity>
  Json column(const auto& rows, Project project = {}) {
    const std::size_t offset = (bytes_.size() + sizeof(T) - 1) / sizeof(T) * sizeof(T);
    bytes_.resize(offset + std::size(rows) * sizeof(T));
    for (char* out = bytes_.data() + offset; const auto& row : rows) {
      const auto value = static_cast<T>(std::invoke(project, row));
      std::memcpy(out, &value, sizeof value);
      out += sizeof value;
    }
    return reference(std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u', sizeof(T), offset);
  }

  /// Bytes as they are.
  Json bytes(std::span<const std::byte> bytes);

  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  void reserve(std::size_t more) { bytes_.reserve(bytes_.size() + more); }

  /// The columns and `data` as an element. All of it is base64, so no text of a trace can end the element.
  void append_element(std::string& page, const Json& data) &&;

 private:
  [[nodiscard]] Json reference(char kind, std::size_t size, std::size_t offset) const;

  std::string bytes_;
};

/// At most about `length` bytes of a text.
std::string shortened(std::string_view text, std::size_t length = 600);

/// The texts, with the longest ones shortened until all fit into `room` bytes.
Json fitted(const std::vector<std::string_view>& texts, std::size_t room);

// Each adds its keys of the schema.
void add_explorer(Json& page, Block& block, const PageContent& content, const ShownPaths& shown);
void add_overview(Json& page, Block& block, const PageContent& content, const ShownPaths& shown);
void add_matrix(Json& page, Block& block, const Views& views);
/// It comes last, and fills what is left of `room` bytes of columns and JSON.
void add_timeline(Json& page, Block& block, const PageContent& content, const ShownPaths& shown, std::size_t room);

/// The values of the explorer that add up to the loss of a finding.
Json finding_cells(Block& block, const Finding& finding, const PageContent& content, const ShownPaths& shown);

/// The sources in page/, joined by the build: what comes before the data, and after it.
extern const std::string_view page_head;
extern const std::string_view page_tail;

}  // namespace scout::html
