// Where the columns of the large tables lie in their rows.
#pragma once

#include <cstddef>
#include <span>

#include "io/hdf5/writer.hpp"

namespace scout::hdf5 {

/// A column of 4 bytes holds integers, and one of 8 doubles. An id that names nothing reads as -1.
struct ColumnLayout {
  const char* name;
  std::size_t offset;
  std::size_t width;
};

struct TableLayout {
  const char* name;
  std::size_t row_size;
  std::span<const ColumnLayout> columns;
};

TableLayout layout_of(Hdf5Table table);

}  // namespace scout::hdf5
