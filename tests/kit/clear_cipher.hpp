#pragma once

#include <memory>

#include "actors/link/cipher.hpp"

namespace troupe::testing {

/// In place of TLS: a handshake with the same three flights, in which each end just says who it is, and then
/// clear text. It costs microseconds where TLS takes milliseconds.
std::unique_ptr<actors::link::cipher> open_clear_cipher(const net::credentials& own,
                                                        actors::link::cipher::side which);

}  // namespace troupe::testing
