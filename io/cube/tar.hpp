// Just enough of the tar format to know the offset of every byte before any is written, which no library offers.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace scout::cube {

inline constexpr std::uint64_t tar_block = 512;
inline constexpr std::uint64_t tar_trailer = 2 * tar_block;

constexpr std::uint64_t tar_padded(std::uint64_t size) { return (size + tar_block - 1) / tar_block * tar_block; }

/// What precedes the content of a member: a ustar header, and before it a pax header if the size needs one.
std::string tar_header(std::string_view name, std::uint64_t size);

/// CubeW 4.8 leaves one space out of the checksum of each header. Corrects those, and no other wrong one.
void mend_tar_checksums(std::span<char> blocks);

}  // namespace scout::cube
