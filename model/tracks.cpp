#include "model/tracks.hpp"

#include "model/leb128.hpp"

namespace scout {
namespace {

Bytes copy_of(const leb128::Writer& writer) { return {writer.bytes().begin(), writer.bytes().end()}; }

/// Expects the row that followed the last four the time before, going by their first two fields.
template <std::size_t Width>
class RowPredictor {
 public:
  using Row = std::array<std::int64_t, Width>;

  Row& expected() { return rows_[context_]; }
  void advance(const Row& row) {
    const std::uint32_t hash =
        static_cast<std::uint32_t>(row[0]) * 0x9e3779b1U + static_cast<std::uint32_t>(row[1]) * 0x85ebca6bU;
    context_ = (context_ << 3 ^ hash >> 20) & 4095;
  }

 private:
  std::vector<Row> rows_ = std::vector<Row>(4096);
  std::uint32_t context_ = 0;
};

/// For each row that is not as expected: how many before it were, a bit for each field that differs, and those fields.
template <std::size_t Width>
class RowWriter {
 public:
  [[gnu::always_inline]] void put(const typename RowPredictor<Width>::Row& row) {
    auto& expected = predictor_.expected();
    std::int64_t differs = 0;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Width; ++i) differs |= std::int64_t{row[i] != expected[i]} << i;
    if (differs == 0) {
      ++hits_;
    } else {
      out_.put(std::exchange(hits_, 0) << Width | differs);
      for (std::size_t i = 0; i < Width; ++i) {
        if (row[i] != expected[i]) out_.put_signed(expected[i] = row[i]);
      }
    }
    predictor_.advance(row);
  }

  Bytes finish() {
    out_.put(hits_ << Width);
    return copy_of(out_);
  }

 private:
  RowPredictor<Width> predictor_;
  leb128::Writer out_;
  std::int64_t hits_ = 0;
};

template <std::size_t Width>
class RowReader {
 public:
  explicit RowReader(const Bytes& bytes) : in_(bytes), head_(in_.get()) {}

  typename RowPredictor<Width>::Row get() {
    auto& row = predictor_.expected();
    if (head_ >> Width > 0) {
      head_ -= 1U << Width;
    } else {
      for (std::size_t i = 0; i < Width; ++i) {
        if ((head_ >> i & 1) != 0) row[i] = in_.get_signed();
      }
      head_ = in_.get();
    }
    predictor_.advance(row);
    return row;
  }

 private:
  RowPredictor<Width> predictor_;
  leb128::Reader in_;
  std::uint64_t head_;
};

/// The position of the last send that was received from each location, as far as a small table can tell.
class LastSends {
 public:
  std::int64_t& from(std::int64_t location) {
    return positions_[static_cast<std::size_t>(location) % positions_.size()];
  }

 private:
  std::array<std::int64_t, 64> positions_{};
};

/// From `last` to `value`, which becomes the last.
std::int64_t step_to(std::int64_t value, std::int64_t& last) { return value - std::exchange(last, value); }

// Partners are stored by their distance, which is the same on many ranks.
class TrackWriter {
 public:
  explicit TrackWriter(int time_shift) : shift_(time_shift) {}

  [[gnu::flatten]] void add(const Track& track) {
    ++count_;
    rows_ = {rows_[0] + track.bars.size(), rows_[1] + track.waits.size(), rows_[2] + track.sends.size(),
             rows_[3] + track.receives.size()};
    for (const std::size_t number :
         {std::size_t{track.location}, std::size_t{track.rank}, track.bars.size(), track.waits.size(),
          track.sends.size(), track.receives.size(), track.critical.size()})
      numbers_.put(number);
    numbers_.put_signed(track.begin >> shift_);
    add_bars(track);
    add_waits(track);
    add_messages(track);
    for (std::int64_t time = track.begin >> shift_; const auto [begin, end] : track.critical) {
      numbers_.put_signed(step_to(begin >> shift_, time));
      numbers_.put(step_to(end >> shift_, time));
    }
  }

  PackedTracks finish() {
    return {count_,
            rows_,
            shift_,
            {copy_of(numbers_), bars_.finish(), waits_.finish(), sends_.finish(), receives_.finish()}};
  }

 private:
  void add_bars(const Track& track) {
    for (std::int64_t time = track.begin >> shift_; const Track::Bar& bar : track.bars) {
      numbers_.put(step_to(bar.end >> shift_, time));
      bars_.put({static_cast<std::int32_t>(bar.path.index()), static_cast<int>(bar.state) * 2 + int{bar.is_gap},
                 bar.share + 16 * bar.mpi_share});
    }
  }

  // Most calls end soon after their wait, so the rest of the bar is the shorter number.
  void add_waits(const Track& track) {
    for (std::int64_t bar = 0; const Track::Wait& wait : track.waits) {
      const Ticks begin = track.begin_of(wait.bar);
      numbers_.put((track.bars[wait.bar].end >> shift_) - ((begin + wait.ticks) >> shift_));
      waits_.put({step_to(wait.bar, bar), std::int64_t{wait.cause} - track.location,
                  static_cast<int>(wait.kind) * 2 + int{wait.continues}});
    }
  }

  void add_messages(const Track& track) {
    for (std::int64_t bar = 0, position = 0; const Track::Send& send : track.sends) {
      sends_.put({step_to(send.bar, bar), std::int64_t{send.receiver} - track.rank, step_to(send.position, position),
                  send.tag, send.size});
    }
    LastSends last;
    for (std::int64_t bar = 0; const auto [own, send] : track.receives) {
      receives_.put({step_to(own, bar), std::int64_t{send.location} - track.location,
                     step_to(send.position, last.from(send.location))});
    }
  }

  int shift_;
  std::uint32_t count_ = 0;
  std::array<std::uint64_t, 4> rows_{};
  leb128::Writer numbers_;
  RowWriter<3> bars_;
  RowWriter<3> waits_;
  RowWriter<5> sends_;
  RowWriter<3> receives_;
};

class TrackReader {
 public:
  explicit TrackReader(const PackedTracks& packed)
      : shift_(packed.time_shift),
        numbers_(packed.streams[PackedTracks::numbers]),
        bars_(packed.streams[PackedTracks::bars]),
        waits_(packed.streams[PackedTracks::waits]),
        sends_(packed.streams[PackedTracks::sends]),
        receives_(packed.streams[PackedTracks::receives]) {}

  void read(Track& track) {
    track.location = LocationId{numbers_.get()};
    track.rank = Rank{numbers_.get()};
    track.clear();
    [&](auto&... tables) { (tables.extend(numbers_.get()), ...); }(track.bars, track.waits, track.sends, track.receives,
                                                                   track.critical);
    track.begin = signed_time();
    read_bars(track);
    read_waits(track);
    read_messages(track);
    for (Ticks last = track.begin; auto& part : track.critical) {
      part.begin = last + signed_time();
      last = part.end = part.begin + time();
    }
  }

 private:
  Ticks time() { return static_cast<Ticks>(numbers_.get()) << shift_; }
  Ticks signed_time() { return numbers_.get_signed() << shift_; }

  void read_bars(Track& track) {
    for (Ticks end = track.begin; auto& bar : track.bars) {
      const auto [path, state, shares] = bars_.get();
      bar = {end += time(),
             PathId{path},
             static_cast<Track::State>(state / 2),
             state % 2 == 1,
             static_cast<std::uint8_t>(shares % 16),
             static_cast<std::uint8_t>(shares / 16)};
    }
  }

  void read_waits(Track& track) {
    for (std::uint32_t bar = 0; auto& wait : track.waits) {
      const auto [bars, cause, kind] = waits_.get();
      bar += static_cast<std::uint32_t>(bars);
      wait = {bar, static_cast<WaitKind>(kind / 2), kind % 2 == 1, LocationId{track.location + cause},
              track.bars[bar].end - time() - track.begin_of(bar)};
    }
  }

  void read_messages(Track& track) {
    for (std::uint32_t bar = 0, position = 0; auto& send : track.sends) {
      const auto [bars, receiver, positions, tag, size] = sends_.get();
      send = {bar += static_cast<std::uint32_t>(bars), position += static_cast<Position>(positions),
              Rank{track.rank + receiver}, static_cast<std::uint32_t>(tag), size};
    }
    LastSends last;
    for (std::uint32_t bar = 0; auto& receive : track.receives) {
      const auto [bars, sender, positions] = receives_.get();
      const LocationId location{track.location + sender};
      receive = {bar += static_cast<std::uint32_t>(bars),
                 {location, static_cast<Position>(last.from(location) += positions)}};
    }
  }

  int shift_;
  leb128::Reader numbers_;
  RowReader<3> bars_;
  RowReader<3> waits_;
  RowReader<5> sends_;
  RowReader<3> receives_;
};

}  // namespace

void Track::clear() {
  [](auto&... tables) { (tables.clear(), ...); }(bars, waits, sends, receives, critical);
}

void PackedTracks::for_each(const std::function<void(Track&)>& visit) const {
  TrackReader reader(*this);
  Track track;
  for (std::uint32_t i = 0; i < count; ++i) {
    reader.read(track);
    visit(track);
  }
}

PackedTracks pack_tracks(int time_shift, const std::function<void(const std::function<void(const Track&)>&)>& fill) {
  TrackWriter writer(time_shift);
  fill([&](const Track& track) { writer.add(track); });
  return writer.finish();
}

}  // namespace scout
