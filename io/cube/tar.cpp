#include "io/cube/tar.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <ctime>

namespace scout::cube {
namespace {

constexpr std::uint64_t ustar_size_limit = std::uint64_t{8} << 30;

constexpr std::size_t checksum_offset = 148;
constexpr std::size_t checksum_size = 8;
constexpr std::size_t magic_offset = 257;

/// The checksum counts itself as spaces.
unsigned checksum_of(std::span<const char> header) {
  unsigned sum = 0;
  for (std::size_t i = 0; i < tar_block; ++i) {
    sum += static_cast<unsigned char>(i >= checksum_offset && i < checksum_offset + checksum_size ? ' ' : header[i]);
  }
  return sum;
}

void put_checksum(std::span<char> header) {
  std::ranges::copy(fmt::format("{:06o}{} ", checksum_of(header), '\0'), &header[checksum_offset]);
}

std::string ustar_header(std::string_view name, std::uint64_t size, char type) {
  std::string block(tar_block, '\0');
  const auto put = [&](std::size_t offset, std::string_view field) { block.replace(offset, field.size(), field); };
  put(0, name);
  put(100, "0000644");  // mode
  put(108, "0000000");  // owner
  put(116, "0000000");  // group
  put(124, fmt::format("{:011o}", size));
  put(136, fmt::format("{:011o}", std::time(nullptr)));
  block[156] = type;
  put(magic_offset, "ustar");
  put(263, "00");
  put_checksum(block);
  return block;
}

}  // namespace

std::string tar_header(std::string_view name, std::uint64_t size) {
  if (size < ustar_size_limit) return ustar_header(name, size, '0');
  std::string record = fmt::format("29 size={:020}\n", size);  // a record starts with its own length
  const std::string pax_header = ustar_header("pax", record.size(), 'x');
  record.resize(tar_block);
  return pax_header + record + ustar_header(name, 0, '0');
}

void mend_tar_checksums(std::span<char> blocks) {
  for (; blocks.size() >= tar_block; blocks = blocks.subspan(tar_block)) {
    if (std::string_view(&blocks[magic_offset], 5) != "ustar") continue;
    unsigned stored = 0;
    std::from_chars(&blocks[checksum_offset], &blocks[checksum_offset + checksum_size], stored, 8);
    if (stored + ' ' == checksum_of(blocks)) put_checksum(blocks);
  }
}

}  // namespace scout::cube
