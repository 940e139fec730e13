#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <span>

#include "runtime/system/file.hpp"
#include "tests/fuzz/targets.hpp"

namespace {

const troupe::fuzz::target* chosen = nullptr;

}  // namespace

/// libFuzzer passes over flags with two dashes. Its first other word is the corpus.
extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  std::filesystem::path corpus;
  for (const std::string_view word : std::span(*words + 1, *words + *count)) {
    if (corpus.empty() && !word.starts_with('-')) corpus = word;
    for (const auto& each : troupe::fuzz::targets) {
      if (word == fmt::format("--target={}", each.name)) chosen = &each;
    }
  }
  if (chosen == nullptr) {
    fmt::print(stderr, "Usage: troupe_fuzz --target=NAME [LIBFUZZER_FLAG...] FOLDER... | FILE...\n");
    for (const auto& each : troupe::fuzz::targets) fmt::print("{}\n", each.name);
    std::exit(1);
  }
  if (chosen->made_seeds != nullptr && std::filesystem::is_directory(corpus)) {
    for (int number = 0; const std::string& seed : chosen->made_seeds())
      troupe::replace_file(corpus / fmt::format("made-{}", number++), seed);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  chosen->run({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
