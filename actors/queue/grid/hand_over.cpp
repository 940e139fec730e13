#include "actors/queue/grid/hand_over.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "runtime/classad/words.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::queue {

namespace {

const classad::name hand_over_attribute{"GridHandOver"};

/// In the order of `grid_ending::kind`.
constexpr std::array<std::string_view, 5> ending_words{"exited", "signalled", "held", "interrupted",
                                                       "withdrawn"};

}  // namespace

classad::ad grid_hand_over::as_attribute() const {
  std::vector<std::string> words{ticket, resource, folder, remote_id};
  if (ending) {
    words.insert(words.end(), {std::string(ending_words.at(static_cast<std::size_t>(ending->how))),
                               std::to_string(ending->number), ending->reason});
  }
  return {{hand_over_attribute, classad::join_words(words)}};
}

std::optional<grid_hand_over> grid_hand_over::read(const classad::ad& job) {
  std::vector<std::string> words;
  try {
    words = classad::split_words(job.string(hand_over_attribute).value_or(""));
  } catch (const input_error&) {
    return std::nullopt;
  }
  if (words.size() != 4 && words.size() != 7) return std::nullopt;
  grid_hand_over found{words[0], words[1], words[2], words[3]};
  if (words.size() == 4) return found;
  const auto* how = std::ranges::find(ending_words, words[4]);
  if (how == ending_words.end()) return std::nullopt;
  found.ending = {static_cast<grid_ending::kind>(how - ending_words.begin()),
                  static_cast<int>(to_integer(words[5]).value_or(0)), words[6]};
  return found;
}

}  // namespace troupe::actors::queue
