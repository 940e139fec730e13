#pragma once

#include <optional>
#include <span>
#include <string>

#include "runtime/classad/ad.hpp"

// How a job's ad asks for a container, and how a machine's offers one.
namespace troupe::submit {

/// True in a machine's ad until its trial of containers is over.
inline constexpr const char* container_trial_pending = "SingularityTrialPending";

/// The attributes that can name a job's image. The first that does so counts.
std::span<const classad::name> image_attributes();
/// An expression does, whatever it may come to.
bool names_an_image(const classad::expr& given);

bool asks_for_container(const classad::ad& job);

/// Whether this attribute of a machine says what containers it runs.
bool is_container_ability(const classad::name& attribute);

/// Why the job's container cannot be given, on any machine.
std::optional<std::string> lack_in_container(const classad::ad& job);

/// Throws input_error for a job whose requirements have let it come to a slot that would run it bare.
void check_container_support(const classad::ad& job, const classad::ad& slot);

}  // namespace troupe::submit
