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

/// Readies a job's ad for one attempt. A folder image that the slot can reach is taken off the inputs, since
/// a transfer would not keep its links. Throws input_error if the slot would run the job bare, where the
/// job's requirements have let it come there.
void fit_container_to_slot(classad::ad& job, const classad::ad& slot);

}  // namespace troupe::submit
