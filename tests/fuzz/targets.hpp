#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/system/error.hpp"

// A target takes any bytes, and throws if a parser breaks a promise. No input can run a command, or reach a
// file outside a scratch folder.
namespace troupe::fuzz {

void try_classad(std::string_view input);
void try_config(std::string_view input);
void try_submit(std::string_view input);
void try_transform(std::string_view input);
void try_dag(std::string_view input);
void try_eventlog(std::string_view input);
void try_link(std::string_view input);
void try_gateway(std::string_view input);

std::vector<std::string> classad_seeds();
std::vector<std::string> config_seeds();
std::vector<std::string> submit_seeds();
std::vector<std::string> link_seeds();

struct target {
  /// Also that of its folder in seeds/.
  std::string_view name;
  void (*run)(std::string_view input);
  /// Seeds that the product's code makes: binary ones, and one for each entry of a table.
  std::vector<std::string> (*made_seeds)() = nullptr;
};

inline constexpr target targets[] = {{"classad", try_classad, classad_seeds},
                                     {"config", try_config, config_seeds},
                                     {"submit", try_submit, submit_seeds},
                                     {"transform", try_transform},
                                     {"dag", try_dag},
                                     {"eventlog", try_eventlog},
                                     {"link", try_link, link_seeds},
                                     {"gateway", try_gateway}};

inline void require(bool holds, std::string_view promise, std::string_view evidence = "") {
  if (!holds) throw std::logic_error(std::string(promise).append(": ").append(evidence));
}

/// Whether `action` took its input. A `Refusal` is the only other way out that is no fault.
template <class Refusal = input_error, class Action>
bool is_accepted(const Action& action) {
  try {
    action();
    return true;
  } catch (const Refusal& refusal) {
    require(*refusal.what() != '\0', "a refusal has a cause");
    return false;
  }
}

/// Takes the text up to the next form feed off `input`, which so can hold several files.
inline std::string_view take_page(std::string_view& input) {
  const std::string_view page = input.substr(0, input.find('\f'));
  input.remove_prefix(page.size() < input.size() ? page.size() + 1 : page.size());
  return page;
}

/// Far below the product's limit, so that a slow input shows work that nothing counts.
inline constexpr int steps_for_an_input = 20'000;

}  // namespace troupe::fuzz
