#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace troupe::cli {

/// Nobody reads standard output any more, as after `| head`. `main` then exits with 0.
struct output_closed {};

/// Writes to standard output at once. Throws output_closed.
void write_output(std::string_view text);

/// The columns of the terminal on standard output, or 0 if that is no terminal.
std::size_t terminal_width();

/// `text` with a space for each character that could move the cursor or start a line.
std::string printable(std::string_view text);

/// The characters in UTF-8 text.
std::size_t character_count(std::string_view text);

/// The first `count` of them.
std::string_view first_characters(std::string_view text, std::size_t count);

}  // namespace troupe::cli
