#include "runtime/classad/internal/pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <string>

namespace troupe::classad {

namespace {

PCRE2_SPTR code_units(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.data());
}

/// Counts a search's work. PCRE2's own match limit will not do: it starts afresh at each place in the
/// subject.
struct search_meter {
  std::size_t allowed;
  std::size_t spent = 0;
  std::size_t position = 0;

  static int on_item(pcre2_callout_block* at, void* data) {
    auto& meter = *static_cast<search_meter*>(data);
    const auto moved =
        std::max(at->current_position, meter.position) - std::min(at->current_position, meter.position);
    // An item that fails may have read far without moving.
    meter.spent += 1 + moved / bytes_per_step + at->subject_length / 8192;
    meter.position = at->current_position;
    return meter.spent > meter.allowed ? PCRE2_ERROR_CALLOUT : 0;
  }
};

/// What a thread's searches share, so that a search allocates nothing.
struct search_space {
  static constexpr auto groups = static_cast<std::uint32_t>(pattern_match().groups.size());
  static constexpr std::uint32_t backtracking_kibibytes = 32 * 1024;

  search_space() {
    if (!match || !context) throw std::bad_alloc();
    pcre2_set_heap_limit(context.get(), backtracking_kibibytes);
  }

  std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match{
      pcre2_match_data_create(groups, nullptr), pcre2_match_data_free};
  std::unique_ptr<pcre2_match_context, void (*)(pcre2_match_context*)> context{
      pcre2_match_context_create(nullptr), pcre2_match_context_free};
};

std::uint32_t pcre_flags(std::string_view options) {
  std::uint32_t flags = PCRE2_AUTO_CALLOUT;
  for (const char letter : options) {
    if (letter == 'i') flags |= PCRE2_CASELESS;
    if (letter == 'm') flags |= PCRE2_MULTILINE;
    if (letter == 's') flags |= PCRE2_DOTALL;
    if (letter == 'x') flags |= PCRE2_EXTENDED;
  }
  return flags;
}

}  // namespace

pattern::pattern(evaluator& machine, std::string_view text, std::string_view options) : machine_(machine) {
  struct remembered {
    std::string text;
    std::uint32_t flags = 0;
    std::shared_ptr<pcre2_code> code;
  };
  thread_local std::array<remembered, 64> recent;

  // The price is the same when it is remembered, so that a result never depends on what ran before.
  machine.spend(4 * steps_per_allocation + text.size());
  const auto flags = pcre_flags(options);
  auto& slot = recent[(std::hash<std::string_view>()(text) + flags) % recent.size()];
  if (slot.flags != flags || slot.text != text) {
    int fault = 0;
    PCRE2_SIZE fault_offset = 0;
    pcre2_code* code = pcre2_compile(code_units(text), text.size(), flags, &fault, &fault_offset, nullptr);
    if (code == nullptr) return;
    slot = {std::string(text), flags, {code, pcre2_code_free}};
  }
  code_ = slot.code;
}

std::optional<pattern_match> pattern::search(std::string_view subject, std::size_t start,
                                             bool must_advance) const {
  thread_local const search_space space;
  search_meter meter{static_cast<std::size_t>(machine_.steps_left()), steps_per_allocation, start};
  pcre2_set_callout(space.context.get(), search_meter::on_item, &meter);
  const std::uint32_t flags = must_advance ? PCRE2_NOTEMPTY_ATSTART | PCRE2_ANCHORED : 0;
  const int outcome = pcre2_match(code_.get(), code_units(subject), subject.size(), start, flags,
                                  space.match.get(), space.context.get());
  machine_.spend(meter.spent);
  if (outcome == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (outcome < 0) throw limit_exceeded();

  pattern_match found;
  // Zero means more groups than there is room for.
  found.count = outcome == 0 ? found.groups.size() : static_cast<std::size_t>(outcome);
  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(space.match.get());
  for (std::size_t i = 0; i < found.count; ++i, bounds += 2) {
    if (bounds[0] != PCRE2_UNSET) found.groups[i] = subject.substr(bounds[0], bounds[1] - bounds[0]);
  }
  return found;
}

}  // namespace troupe::classad
