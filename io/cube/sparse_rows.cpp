#include "io/cube/sparse_rows.hpp"

#include <zlib.h>

#include <boost/endian/conversion.hpp>
#include <memory>
#include <new>
#include <vector>

namespace scout::cube {

void SparseRowCompressor::append(std::string& out, std::span<const Value> values, std::uint64_t width) {
  using namespace std::string_view_literals;
  constexpr std::string_view header = "\x78\x01";
  constexpr std::string_view block_of_one_word = "\x00\x08\x00\xf7\xff"sv;
  constexpr std::string_view last_block = "\x03\x00"sv;

  out += header;
  checksum_ = adler32(0, nullptr, 0);
  std::uint64_t next = 0;
  for (const auto [column, word] : values) {
    append_zeros(out, column - std::exchange(next, column + 1));
    out.append(block_of_one_word).append(reinterpret_cast<const char*>(&word), sizeof word);
    checksum_ = adler32(checksum_, reinterpret_cast<const Bytef*>(&word), sizeof word);
  }
  append_zeros(out, width - next);
  const std::uint32_t trailer = boost::endian::native_to_big(static_cast<std::uint32_t>(checksum_));
  out.append(last_block).append(reinterpret_cast<const char*>(&trailer), sizeof trailer);
}

// One run for each digit of their number, so that few runs serve for all.
void SparseRowCompressor::append_zeros(std::string& out, std::uint64_t words) {
  constexpr std::uint64_t base = 64;
  for (std::uint64_t unit = 1; words > 0; unit *= base) {
    const std::uint64_t run = words % (unit * base);
    if (run == 0) continue;
    const Blocks& blocks = zeros(run);
    out += blocks.bytes;
    checksum_ = adler32_combine(checksum_, blocks.checksum, static_cast<z_off_t>(run * sizeof run));
    words -= run;
  }
}

const SparseRowCompressor::Blocks& SparseRowCompressor::zeros(std::uint64_t words) {
  Blocks& blocks = zeros_[words];
  if (!blocks.bytes.empty()) return blocks;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL, Z_RLE) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> guard(&stream, deflateEnd);
  std::vector<Bytef> zeros(words * sizeof words);
  std::vector<Bytef> room(deflateBound(&stream, zeros.size()) + 16);  // the bound does not count a flush
  stream.next_in = zeros.data();
  stream.avail_in = static_cast<uInt>(zeros.size());
  stream.next_out = room.data();
  stream.avail_out = static_cast<uInt>(room.size());
  deflate(&stream, Z_SYNC_FLUSH);
  return blocks = {{room.data(), stream.next_out},
                   adler32(adler32(0, nullptr, 0), zeros.data(), static_cast<uInt>(zeros.size()))};
}

}  // namespace scout::cube
