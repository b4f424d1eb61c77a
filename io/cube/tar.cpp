#include "io/cube/tar.hpp"

#include <fmt/core.h>

#include <ctime>

namespace scout::cube {
namespace {

constexpr std::uint64_t ustar_size_limit = std::uint64_t{8} << 30;

std::string ustar_header(std::string_view name, std::uint64_t size, char type) {
  std::string block(tar_block, '\0');
  const auto put = [&](std::size_t offset, std::string_view field) { block.replace(offset, field.size(), field); };
  put(0, name);
  put(100, "0000644");  // mode
  put(108, "0000000");  // owner
  put(116, "0000000");  // group
  put(124, fmt::format("{:011o}", size));
  put(136, fmt::format("{:011o}", std::time(nullptr)));
  put(148, "        ");  // the checksum counts itself as spaces
  block[156] = type;
  put(257, "ustar");
  put(263, "00");
  unsigned checksum = 0;
  for (const char byte : block) checksum += static_cast<unsigned char>(byte);
  put(148, fmt::format("{:06o}{}", checksum, '\0'));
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

}  // namespace scout::cube
