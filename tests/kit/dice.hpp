#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>

#include "actors/protocol/actor.hpp"

namespace troupe::testing {

/// Seeded chance. Unlike the standard distributions, it gives the same with every compiler and library.
class dice {
public:
  explicit dice(std::uint64_t seed) : state_(seed) {}

  /// SplitMix64.
  std::uint64_t roll() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
  }

  std::size_t below(std::size_t bound) { return roll() % bound; }
  bool one_in(std::size_t odds) { return below(odds) == 0; }
  /// Both ends are included.
  int between(int least, int most) {
    return least + static_cast<int>(below(static_cast<std::size_t>(most - least) + 1));
  }
  actors::duration up_to(actors::duration most) {
    return actors::duration(static_cast<std::int64_t>(below(static_cast<std::size_t>(most.count()) + 1)));
  }

  template <class Range>
  auto& among(Range& choices) {
    return *std::next(std::begin(choices), static_cast<std::ptrdiff_t>(below(std::size(choices))));
  }
  template <class Value>
  Value one_of(std::initializer_list<Value> choices) {
    return among(choices);
  }

private:
  std::uint64_t state_;
};

}  // namespace troupe::testing
