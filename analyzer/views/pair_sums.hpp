// Adds up the communication matrix. Its size follows the pairs that communicate, up to a limit.
#pragma once

#include "model/sparse_sums.hpp"
#include "model/views.hpp"

namespace scout::views {

class PairAdder {
 public:
  explicit PairAdder(std::size_t ranks, int rank_shift = 0) : ranks_(ranks), sums_{rank_shift, {}}, row_(ranks) {}

  /// In ascending order.
  void turn_to(std::uint32_t rank) {
    if (rank >> sums_.rank_shift != row_number_) end_row(rank);
  }
  void add(std::uint32_t partner, std::uint64_t amount, std::uint64_t count = 1) {
    row_.add(partner >> sums_.rank_shift, {amount, count});
  }
  PairSums finish() &&;

  /// `later` has no earlier ranks. The result has the finest ranges that fit, however the ranks were split.
  static void merge(PairSums& all, const PairSums& later, std::size_t ranks);

 private:
  struct Sum {
    Sum& operator+=(Sum other) { return amount += other.amount, count += other.count, *this; }
    bool operator==(const Sum&) const = default;

    std::uint64_t amount;
    std::uint64_t count;
  };

  void end_row(std::uint32_t next_rank);
  void add_all(const PairSums& finer);

  std::size_t ranks_;
  PairSums sums_;
  std::uint32_t row_number_ = 0;
  SparseSums<Sum> row_;
};

}  // namespace scout::views
